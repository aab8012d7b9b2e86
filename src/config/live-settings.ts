import fs from 'node:fs';
import path from 'node:path';
import { Disposables, type Disposable } from '../system/disposable';
import { Emitter } from '../system/emitter';
import { codeOf, messageOf } from '../system/errors';
import { locate, WrittenDocument } from './document';
import type { Problem } from './problem';
import { readDocumentSync } from './read-document';
import { applyLayer, DEFAULT_SETTINGS, settingsLayer, type Settings, type SettingsLayer } from './settings';
import { withoutPrivileges } from './untrusted';

/** Settings that the host supplies: the editor's, or flags. They win over the files, later over earlier. */
export interface Override {
  /** For messages: "VS Code settings". */
  source: string;
  value: unknown;
}

export interface SettingsSources {
  home: string;
  folder: string;
  overrides(): Override[];
  trusted(): boolean;
  /** The `landing` settings that the user has approved, which apply even though the folder is not trusted. */
  approved?(): SettingsLayer['landing'];
}

/** The settings whose meaning depends on whether the user has set them. */
export type Chosen = Pick<SettingsLayer, 'limits' | 'landing'>;

/** A turn reads the settings several times, and a graph of quick tasks has thousands of turns a second. */
const FRESH_MS = 5;

/** A folder's settings as they are now. A source that turns invalid keeps its last valid values. */
export class LiveSettings implements Disposable {
  readonly onChange = new Emitter();
  readonly userFile: string;
  readonly folderFile: string;
  private readonly disposables = new Disposables();
  private readonly lastValid = new Map<string, SettingsLayer>();
  private chosenValues: Chosen = {};
  private ignoredVerify = '';
  private checkedAt = -Infinity;
  private loaded = { stamp: '', settings: DEFAULT_SETTINGS, problems: new Array<Problem>(), confines: true };

  constructor(private readonly sources: SettingsSources) {
    this.userFile = path.join(sources.home, 'config.yaml');
    this.folderFile = path.join(sources.folder, '.cadre', 'config.yaml');
    const listener = (): void => this.refresh();
    // Polled, since neither the file nor its folder need exist.
    for (const file of [this.userFile, this.folderFile]) {
      fs.watchFile(file, { persistent: false, interval: 1000 }, listener);
      this.disposables.add({ dispose: () => fs.unwatchFile(file, listener) });
    }
    this.reload();
  }

  /** At most a few milliseconds old. Call `refresh` first where even that is too stale. */
  get current(): Settings {
    this.refreshIfDue();
    return this.loaded.settings;
  }

  get problems(): Problem[] {
    this.refreshIfDue();
    return this.loaded.problems;
  }

  /**
   * Whether the default mode uses the sandbox. An untrusted folder can make agents ask more, but cannot turn the
   * sandbox off.
   */
  get confines(): boolean {
    this.refreshIfDue();
    return this.loaded.confines;
  }

  /** What the user has set, as opposed to the defaults and to what an untrusted folder sets. */
  get chosen(): Chosen {
    this.refreshIfDue();
    return this.chosenValues;
  }

  /** The folder's `landing.verify`, if that is ignored until the user approves it. Otherwise it is empty. */
  get unapprovedVerify(): string {
    this.refreshIfDue();
    return this.ignoredVerify;
  }

  get trusted(): boolean {
    return this.sources.trusted();
  }

  /** Reads the files again if they have changed. */
  refresh(): void {
    this.checkedAt = performance.now();
    if (this.stamp() !== this.loaded.stamp) this.reload();
  }

  /** Call this when an override or the folder's trust has changed. */
  reload(): void {
    const stamp = this.stamp();
    const problems: Problem[] = [];
    let settings = DEFAULT_SETTINGS;
    let usersMode = settings.permissions.default;
    const chosen: Chosen = (this.chosenValues = {});
    const apply = (layer: SettingsLayer, isChosen = true): void => {
      settings = applyLayer(settings, layer);
      if (!isChosen) return;
      chosen.limits = { ...chosen.limits, ...layer.limits };
      chosen.landing = { ...chosen.landing, ...layer.landing };
      usersMode = layer.permissions?.default ?? usersMode;
    };
    apply(this.readFile(this.userFile, problems));
    // In the home folder, the user's file is the folder's file too.
    if (this.folderFile !== this.userFile) apply(this.folderLayer(settings, problems), this.trusted);
    for (const { source, value } of this.sources.overrides()) {
      apply(this.check({ source }, WrittenDocument.of(value), problems));
    }
    this.loaded = {
      stamp,
      settings,
      problems,
      confines: [usersMode, settings.permissions.default].includes('sandbox'),
    };
    queueMicrotask(() => this.onChange.emit());
  }

  dispose(): void {
    this.disposables.dispose();
  }

  private refreshIfDue(): void {
    if (performance.now() - this.checkedAt > FRESH_MS) this.refresh();
  }

  private stamp(): string {
    return [this.userFile, this.folderFile]
      .map((file) => (fs.existsSync(file) ? fs.statSync(file, { throwIfNoEntry: false }) : undefined))
      .map((stat) => `${String(stat?.ctimeMs)}/${String(stat?.size)}`)
      .join();
  }

  private folderLayer(base: Settings, problems: Problem[]): SettingsLayer {
    const whole = this.readFile(this.folderFile, problems);
    this.ignoredVerify = '';
    if (this.sources.trusted()) return whole;
    const { layer, ignored } = withoutPrivileges(base, whole, this.sources.approved?.());
    if (ignored.includes('landing.verify')) this.ignoredVerify = whole.landing?.verify?.trim() ?? '';
    if (ignored.length > 0) {
      const hasLines = ignored.includes('landing.setup') || ignored.includes('landing.verify');
      const narrower = hasLines ? ' To approve only its setup and verify commands, run "cadre init".' : '';
      const message = `${this.folderFile}: ignoring ${ignored.join(', ')} until you trust this folder with "cadre trust".${narrower}`;
      problems.push({ severity: 'warning', message, file: this.folderFile });
    }
    return layer;
  }

  private readFile(file: string, problems: Problem[]): SettingsLayer {
    let text = '';
    try {
      text = readDocumentSync(file);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') {
        problems.push({ severity: 'error', message: `Cannot read settings: ${messageOf(error)}`, file });
        return this.lastValid.get(file) ?? {};
      }
      const misnamed = ['.yml', '.json'].map((end) => file.replace(/\.yaml$/, end)).find((name) => fs.existsSync(name));
      if (misnamed)
        problems.push({
          severity: 'warning',
          message: `${misnamed} is not read. Name it config.yaml.`,
          file: misnamed,
        });
    }
    return this.check({ source: file, file }, WrittenDocument.parse(text), problems);
  }

  private check(
    { source, file }: { source: string; file?: string },
    document: WrittenDocument,
    problems: Problem[],
  ): SettingsLayer {
    const { value, complaints } = document.check(settingsLayer);
    for (const complaint of complaints) {
      problems.push({ severity: complaint.unknownKey ? 'warning' : 'error', message: locate(source, complaint), file });
    }
    if (value) this.lastValid.set(source, value);
    return this.lastValid.get(source) ?? {};
  }
}
