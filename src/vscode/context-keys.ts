import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../system/disposable';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { isActive } from './wording';

const values = new Map<string, boolean>();

/** Sets a key that the manifest's `when` clauses test. The editor is told only of a change. */
export function setContext(key: `cadre.${string}`, value: boolean): void {
  if (values.get(key) === value) return;
  values.set(key, value);
  void vscode.commands.executeCommand('setContext', key, value);
}

function isAtWork({ agents, runs }: Folder): boolean {
  return (
    [...agents.values()].some(({ busy, hold }) => busy || hold?.kind === 'limited') || [...runs.values()].some(isActive)
  );
}

/** Keeps buttons out of sight while no folder has anything for them to act on. */
export function followContextKeys(folders: Folders): Disposable {
  function update(): void {
    const { all } = folders;
    setContext('cadre.working', all.some(isAtWork));
    setContext(
      'cadre.inBackground',
      all.some(({ isInBackground }) => isInBackground),
    );
    setContext(
      'cadre.canLand',
      all.some(({ overview }) => overview?.changes.some(({ status }) => status === 'pending')),
    );
    setContext(
      'cadre.canUndo',
      all.some(({ overview }) => overview?.lastLanded !== undefined),
    );
  }
  const owned = new Disposables();
  owned.add(folders.onDidChange(update));
  owned.add(folders.onDidUpdate(update));
  return owned;
}
