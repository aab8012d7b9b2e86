import { isDeepStrictEqual } from 'node:util';
import { YAMLException } from 'js-yaml';
import type { OrgServices } from '../../agents/services';
import { locate, WrittenDocument } from '../../config/document';
import { readDocumentSync } from '../../config/read-document';
import { settingsLayer, type SettingsLayer } from '../../config/settings';
import { withSetting } from '../../config/yaml-edit';
import { Refusal } from '../../operations/refusal';
import { codeOf, messageOf } from '../../system/errors';
import { isInside, realPath } from '../../system/paths';

export interface LandingLines {
  setup: string;
  verify: string;
}

type Services = Pick<OrgServices, 'folder' | 'settings' | 'buffers'>;

/** The folder's own settings, whether or not it is trusted. Refuses a file that is not Cadre's to write to. */
export function readFolderFile({ folder, settings }: Services): { text: string; layer: SettingsLayer } {
  const file = settings.folderFile;
  // A repository may commit a link to any file of the user's.
  if (!isInside(realPath(folder), realPath(file)) || realPath(file) === realPath(settings.userFile))
    throw new Refusal(
      `${file} is also used outside this folder, so Cadre will not write to it. Set landing.verify by hand.`,
    );
  let text = '';
  try {
    text = readDocumentSync(file);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw new Refusal(`Cannot read settings: ${messageOf(error)}`);
  }
  const { value, complaints } = WrittenDocument.parse(text).check(settingsLayer);
  if (value) return { text, layer: value };
  const faults = complaints.filter(({ unknownKey }) => unknownKey === undefined).map((each) => locate(file, each));
  throw new Refusal([...faults, 'Correct the file first. It was left as it is.'].join('\n'));
}

/** The text of the folder's settings with these lines, or nothing if it has them already. */
export function folderFileWith(
  services: Services,
  lines: LandingLines & { setupInputs: string[] },
): string | undefined {
  const { settings, buffers } = services;
  const { text, layer } = readFolderFile(services);
  // An empty line is written only to override another. New keys go on top, so `setup` ends up first.
  const changes = (['verify', 'setupInputs', 'setup'] as const)
    .filter(
      (key) =>
        !isDeepStrictEqual(
          lines[key],
          layer.landing?.[key] ?? (lines[key].length === 0 ? settings.current.landing[key] : ''),
        ),
    )
    .map((key) => [key, lines[key]] as const);
  if (changes.length === 0) return undefined;
  if (buffers?.unsavedText(settings.folderFile) !== undefined)
    throw new Refusal(`${settings.folderFile} has unsaved changes. Save it first.`);

  const expected = { ...layer, landing: { ...layer.landing, ...Object.fromEntries(changes) } };
  try {
    const edited = changes.reduce((before, [key, line]) => withSetting(before, 'landing', key, line), text);
    if (isDeepStrictEqual(WrittenDocument.parse(edited).check(settingsLayer).value, expected)) return edited;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
  }
  throw new Refusal(
    `Cadre cannot edit ${settings.folderFile} without changing something else in it. Set landing.setup and landing.verify there by hand, and run "cadre init" again.`,
  );
}
