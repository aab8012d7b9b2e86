import * as vscode from 'vscode';
import type { Attachment } from '../../chat/mail';
import { Disposables, type Disposable } from '../../system/disposable';
import { Emitter } from '../../system/emitter';

const LONGEST_SELECTION = 200_000;

/** The selection of the file last worked in. The editor's own `activeTextEditor` is gone once the chat has the focus. */
export class EditorSelection implements Disposable {
  readonly onChange = new Emitter();
  private readonly owned = new Disposables();
  private editor: vscode.TextEditor | undefined;

  constructor() {
    const { window } = vscode;
    this.owned.add(window.onDidChangeActiveTextEditor(() => this.follow()));
    this.owned.add(window.onDidChangeVisibleTextEditors(() => this.follow()));
    this.owned.add(window.onDidChangeTextEditorSelection(() => this.follow()));
    this.follow();
  }

  /** Where the selection is, if there is one. */
  get place(): Attachment | undefined {
    if (!this.editor || this.editor.selection.isEmpty) return undefined;
    const { start, end } = this.editor.selection;
    // Whole lines are selected up to the start of the next one.
    const endLine = end.character === 0 ? end.line : end.line + 1;
    return { path: this.editor.document.uri.fsPath, startLine: start.line + 1, endLine };
  }

  /** The selected text, or else the whole file. */
  read(): Attachment {
    if (!this.editor) throw new Error('Open a file and select the lines to attach.');
    const { document, selection } = this.editor;
    if (!this.place) return { path: document.uri.fsPath };
    const text = document.getText(selection);
    if (text.length > LONGEST_SELECTION)
      throw new Error('The selection is too long to attach. Attach the file with @.');
    return { ...this.place, text };
  }

  dispose(): void {
    this.owned.dispose();
  }

  private follow(): void {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    if (activeTextEditor?.document.uri.scheme === 'file') this.editor = activeTextEditor;
    else if (this.editor && !visibleTextEditors.includes(this.editor)) this.editor = undefined;
    this.onChange.emit();
  }
}
