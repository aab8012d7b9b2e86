import fs from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { YAMLException } from 'js-yaml';
import type { Org } from '../../agents/org';
import type { OrgServices } from '../../agents/services';
import { PRESET_FOR, readRegistry, REGISTRY_URL, sourceOf, type RegistryAgent } from '../../backends/acp/registry';
import { install } from '../../backends/acp/registry/install';
import type { BackendDefinition } from '../../config/backends';
import { WrittenDocument } from '../../config/document';
import { readDocumentSync } from '../../config/read-document';
import { settingsLayer, type SettingsLayer } from '../../config/settings';
import { withSetting } from '../../config/yaml-edit';
import { Refusal } from '../../operations/refusal';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../store/layout';
import { codeOf, messageOf } from '../../system/errors';
import { quoteCommand } from '../../system/shell-line';
import { didYouMean } from '../../system/suggest';
import { writeText } from '../../system/text';

export interface Listed extends Omit<RegistryAgent, 'distribution'> {
  /** What adding it downloads. Absent if there is nothing for this machine. */
  source: string | undefined;
  /** The backend that Cadre has for it without adding it. */
  preset: string | undefined;
  is_added: boolean;
}

export type Added = Record<'backend' | 'name' | 'version' | 'command' | 'file', string>;

function registry(signal: AbortSignal): Promise<RegistryAgent[]> {
  // Not the folder's environment, which a repository can add to.
  return readRegistry(process.env.CADRE_ACP_REGISTRY || REGISTRY_URL, signal);
}

export async function listAgents({ backends }: Org, signal: AbortSignal): Promise<Listed[]> {
  return (await registry(signal)).map((agent) => {
    const { id, name, version, description, repository, license } = agent;
    const source = sourceOf(agent);
    return {
      ...{ id, name, version, description, repository, license },
      source: source && (source.kind === 'binary' ? source.archive : `${source.package} (${source.kind})`),
      preset: PRESET_FOR.get(id),
      is_added: !PRESET_FOR.has(id) && backends.find(id) !== undefined,
    };
  });
}

export async function addAgent(
  org: Org,
  { id, replace }: { id: string; replace?: boolean },
  signal: AbortSignal,
): Promise<Added> {
  const { services } = org;
  const preset = PRESET_FOR.get(id);
  if (preset) throw new Refusal(`Cadre has "${id}" already, as the backend "${preset}".`);
  const agents = await registry(signal);
  const agent = agents.find((each) => each.id === id);
  if (!agent) {
    const hint = didYouMean(
      id,
      agents.map((each) => each.id),
    );
    throw new Refusal(`The ACP registry has no agent "${id}".${hint} "cadre backends search" lists them.`);
  }
  const source = sourceOf(agent);
  if (!source) throw new Refusal(`${agent.name} has no download for ${process.platform} on ${process.arch}.`);
  if (org.backends.find(id) && !(replace && readUserFile(services).layer.backends?.[id]?.kind === 'acp'))
    throw new Refusal(`There is a backend "${id}" already. To update one that was added before, pass --replace.`);

  const folder = path.join(path.dirname(services.settings.userFile), 'agents', id, agent.version);
  const means = { processes: services.processes, env: await services.environment(true), signal };
  const {
    command,
    args = [],
    env,
  } = await install(source, folder, means).catch((cause: unknown) => {
    throw new Error(`${agent.name} was not added. ${messageOf(cause)}`, { cause });
  });
  await saveBackend(services, id, (before) => {
    // What the user has set beside the command stays.
    const own = before?.kind === 'acp' ? before : undefined;
    return { ...own, kind: 'acp', command, args, ...(env && { env: { ...env, ...own?.env } }) };
  });
  const { name, version } = agent;
  return { backend: id, name, version, command: quoteCommand([command, ...args]), file: services.settings.userFile };
}

function readUserFile({ settings: { userFile } }: OrgServices): { text: string; layer: SettingsLayer } {
  let text = '';
  try {
    text = readDocumentSync(userFile);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw new Refusal(`Cannot read settings: ${messageOf(error)}`);
  }
  const { value } = WrittenDocument.parse(text).check(settingsLayer);
  if (!value) throw new Refusal(`Correct ${userFile} first. "cadre doctor" says what is wrong with it.`);
  return { text, layer: value };
}

async function saveBackend(
  services: OrgServices,
  name: string,
  define: (before: BackendDefinition | undefined) => BackendDefinition,
): Promise<void> {
  const { settings, buffers } = services;
  const file = settings.userFile;
  if (buffers?.unsavedText(file) !== undefined) throw new Refusal(`${file} has unsaved changes. Save it first.`);
  const { text, layer } = readUserFile(services);
  const definition = define(layer.backends?.[name]);
  let edited = '';
  try {
    edited = withSetting(text, 'backends', name, definition);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
  }
  const expected = { ...layer, backends: { ...layer.backends, [name]: definition } };
  if (!isDeepStrictEqual(WrittenDocument.parse(edited).check(settingsLayer).value, expected)) {
    throw new Refusal(
      `Cadre cannot edit ${file} without changing something else in it. Add this under "backends" by hand:\n${name}: ${JSON.stringify(definition)}`,
    );
  }
  await fs.mkdir(path.dirname(file), PRIVATE_DIR);
  await fs.appendFile(file, '', { mode: PRIVATE_FILE });
  await writeText(file, edited);
  settings.reload();
}
