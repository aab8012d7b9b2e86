import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { displayName, name, publisher } from '../../../package.json';
import { Disposables, type Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { setContext } from '../context-keys';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { EXAMPLE_TEAM, isExampleCopy, requestFor } from './scratch-copy';

/** The steps of the walkthrough. Each is ticked by the context key `cadre.done.<step>`. */
type Step = 'agent' | 'example' | 'goal' | 'review';

const REGISTRATION_MS = 500;

let wasOpened = false;

export function tick(step: Step): void {
  setContext(`cadre.done.${step}`, true);
}

export async function openWalkthrough(step?: Step): Promise<void> {
  const category = `${publisher}.${name}#start`;
  const show = () =>
    vscode.commands.executeCommand('workbench.action.openWalkthrough', step ? { category, step } : category);
  await show();
  if (wasOpened) return;
  wasOpened = true;
  // VS Code 1.114 may learn of an extension's walkthrough only as it first opens one. A new profile then shows its own.
  await sleep(REGISTRATION_MS);
  const { input, label } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
  if (input === undefined && !label?.includes(displayName)) await show();
}

/** Ticks steps as their work is done, and runs the example's team in the window that opens a new copy of it. */
export function guideFirstRun(folders: Folders, log: vscode.LogOutputChannel): Disposable {
  const owned = new Disposables();
  const start = (): void => void startExample().catch((error: unknown) => log.error(messageOf(error)));
  owned.add(vscode.workspace.onDidGrantWorkspaceTrust(start));
  owned.add(folders.onDidUpdate(tickProgress));
  start();
  return owned;
}

function tickProgress(folder: Folder): void {
  if (folder.chatEas.some(({ health }) => health === 'running')) {
    tick('agent');
    tick('goal');
  }
  if (isExampleCopy(folder.uri.fsPath) && folder.overview?.goals.some(({ status }) => status === 'ready'))
    tick('example');
}

async function startExample(): Promise<void> {
  const uri = vscode.workspace.workspaceFolders?.[0]?.uri;
  if (!uri || !isExampleCopy(uri.fsPath) || !fs.existsSync(requestFor(uri.fsPath))) return;
  // Without trust, the view says that it is needed.
  await vscode.commands.executeCommand('workbench.view.extension.cadre');
  if (!vscode.workspace.isTrusted) return;
  fs.rmSync(requestFor(uri.fsPath));
  await openWalkthrough('goal');
  await vscode.commands.executeCommand('cadre.runTeam', vscode.Uri.joinPath(uri, EXAMPLE_TEAM));
}
