import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { UNSAVED_LEASE_MS } from '../../changes/unsaved';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import type { Folders } from '../folders';

/** Tells controllers in other processes which files have unsaved changes here, so that no landing changes one. */
export function reportUnsaved(folders: Folders, onError: (error: unknown) => void): Disposable {
  const owned = new Disposables();
  const window = randomUUID();
  const told = new WeakMap<Folder, string | undefined>();

  function report({ again = false } = {}): void {
    for (const folder of folders.all) {
      if (folder.otherHost === undefined) continue;
      const files = vscode.workspace.textDocuments.flatMap(({ isDirty, uri }) =>
        isDirty && uri.scheme === 'file' ? uri.fsPath : [],
      );
      const word = files.length > 0 ? JSON.stringify([folder.otherHost, files]) : undefined;
      if (word === told.get(folder) && !(again && word)) continue;
      told.set(folder, word);
      folder.client.call('note_unsaved', { window, files }).catch(onError);
    }
  }
  const renewal = setInterval(() => report({ again: true }), UNSAVED_LEASE_MS / 3);
  owned.add({ dispose: () => clearInterval(renewal) });
  const { onDidChangeTextDocument, onDidSaveTextDocument, onDidCloseTextDocument } = vscode.workspace;
  for (const on of [onDidChangeTextDocument, onDidSaveTextDocument, onDidCloseTextDocument, folders.onDidUpdate])
    owned.add(on(() => report()));
  return owned;
}
