import * as vscode from 'vscode';
import { SLACK_SECRETS, slackSecretName } from '../bridges/slack/host';
import type { WindowSettings } from '../controller/window-settings';
import { Disposables, type Disposable } from '../system/disposable';
import { messageOf } from '../system/errors';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { secretIn } from './github-account';
import { WINDOW } from './host';
import { editorProxy, editorSettings } from './settings';

/** The window's settings for `folder`, and its secrets: all that concern the folder, or those that `names` lists. */
export async function windowSettingsFor(
  folder: Folder,
  storage: vscode.SecretStorage,
  names?: string[],
): Promise<WindowSettings> {
  const secrets: WindowSettings['secrets'] = {};
  for (const name of names ?? (await storage.keys())) {
    if (name.startsWith(SLACK_SECRETS) && name !== slackSecretName(folder.path)) continue;
    secrets[name] = (await secretIn(storage, name)) ?? null;
  }
  return { overrides: editorSettings(folder.uri), proxy: editorProxy(), secrets };
}

/** Shows which folders outlast this window, and keeps their background controllers' settings and secrets current. */
export class Background implements Disposable {
  private readonly disposables = new Disposables();
  private readonly item = this.disposables.add(
    vscode.window.createStatusBarItem('cadre.background', vscode.StatusBarAlignment.Left, -1),
  );
  /** Who held each folder at the last check. */
  private readonly hosts = new WeakMap<Folder, string | undefined>();

  constructor(
    private readonly folders: Folders,
    private readonly secrets: vscode.SecretStorage,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const { disposables, item } = this;
    item.name = 'Cadre in the Background';
    item.text = '$(server-process) In background';
    item.command = 'cadre.stopBackground';
    disposables.add(folders.onDidChange(() => this.show()));
    disposables.add(folders.onDidUpdate((folder) => this.follow(folder)));
    disposables.add(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (['cadre', 'http'].some((section) => change.affectsConfiguration(section)))
          for (const folder of folders.all) this.useWindowSettings(folder, []);
      }),
    );
    disposables.add(
      secrets.onDidChange(({ key }) => {
        for (const folder of folders.all) {
          folder.reloadSettings();
          this.useWindowSettings(folder, [key]);
        }
      }),
    );
  }

  dispose(): void {
    this.disposables.dispose();
  }

  private follow(folder: Folder): void {
    if (this.hosts.get(folder) === folder.otherHost) return;
    this.hosts.set(folder, folder.otherHost);
    this.useWindowSettings(folder);
    this.show();
  }

  private useWindowSettings(folder: Folder, names?: string[]): void {
    // Another window may have lost its connection, and with it its own settings and secrets.
    const isOtherWindow = folder.otherHost === WINDOW;
    // A worktree's settings are not passed on, because an agent may have edited them.
    if ((folder.hostKind !== 'background' && !isOtherWindow) || folder.isWorktree) return;
    windowSettingsFor(folder, this.secrets, names)
      .then((windowSettings) => folder.client.call('furnish_host', windowSettings))
      .catch((error: unknown) => this.log.error(`The folder's controller was not updated: ${messageOf(error)}`));
  }

  private show(): void {
    const served = this.folders.all.filter(({ isInBackground }) => isInBackground);
    const lines = served.map(({ name, otherHost = '' }) => `${name}: its agents run in ${otherHost}.`);
    this.item.tooltip = [...lines, 'They go on when this window closes. Click to stop that.'].join('\n');
    if (served.length > 0) this.item.show();
    else this.item.hide();
  }
}
