import * as vscode from 'vscode';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folders } from '../folders';
import { addressOf, liveAddressOf } from './addresses';
import { linesOf, type Details } from './details';

/** Says in the diff editor which hunks are accepted. */
export function registerMarks(folders: Folders, details: Details, onError: (error: unknown) => void): Disposable {
  const owned = new Disposables();
  const after = {
    contentText: '✓ Accepted',
    color: new vscode.ThemeColor('editorCodeLens.foreground'),
    margin: '0 0 0 2em',
  };
  const mark = owned.add(vscode.window.createTextEditorDecorationType({ isWholeLine: true, after }));
  let drawn = new WeakMap<vscode.TextEditor, unknown>();

  async function decorate(editor: vscode.TextEditor): Promise<void> {
    const address = liveAddressOf(editor.document.uri);
    const folder = folders.get(address?.folder ?? '');
    if (address?.side !== 'new' || !folder) return;
    const { look } = details.of(folder, address);
    if (drawn.get(editor) === look) return;
    drawn.set(editor, look);
    const hunks = (await look).files.find(({ path }) => path === address.path)?.hunks ?? [];
    const lines = hunks.filter(({ accepted }) => accepted).map((hunk) => linesOf(hunk, 'new').first);
    editor.setDecorations(
      mark,
      lines.map((line) => new vscode.Range(line, 0, line, 0)),
    );
  }

  function decorateAll(): void {
    for (const editor of vscode.window.visibleTextEditors) decorate(editor).catch(onError);
  }
  owned.add(folders.onDidUpdate(decorateAll));
  owned.add(vscode.window.onDidChangeVisibleTextEditors(decorateAll));
  owned.add(
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (!addressOf(document.uri)) return;
      drawn = new WeakMap();
      decorateAll();
    }),
  );
  return owned;
}
