import { createHash } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import type { FileDiff } from '../../permissions/action';
import { Disposables, type Disposable } from '../../system/disposable';
import { fileUri } from '../pages/files';
import { wholeFile } from './whole-file';

const SCHEME = 'cadre-diff';

/** Shows an agent's edit in the diff editor, as two read-only documents. */
export class DiffDocuments implements Disposable {
  private readonly owned = new Disposables();
  private readonly texts = new Map<string, string>();

  constructor() {
    const provideTextDocumentContent = (uri: vscode.Uri) => {
      const text = this.texts.get(uri.toString());
      if (text === undefined) throw new Error('Open this change again from the chat.');
      return text;
    };
    this.owned.add(vscode.workspace.registerTextDocumentContentProvider(SCHEME, { provideTextDocumentContent }));
    this.owned.add(vscode.workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())));
  }

  async open(workdir: string, diff: FileDiff, applied: boolean, viewColumn: vscode.ViewColumn): Promise<void> {
    const file = fileUri(workdir, diff.path);
    const { before, after } = wholeFile(diff, await savedText(file), applied);
    const title = `${path.basename(file.fsPath)} (${applied ? 'Changed' : 'Proposed'})`;
    const sides = [this.document(file, 'before', before), this.document(file, 'after', after)];
    await vscode.commands.executeCommand('vscode.diff', ...sides, title, { viewColumn });
  }

  dispose(): void {
    this.owned.dispose();
  }

  /** The file's path gives the document its language. The hash makes a second click find the first one's tab. */
  private document(file: vscode.Uri, side: string, text: string): vscode.Uri {
    const uri = file.with({ scheme: SCHEME, query: `${side}-${createHash('sha256').update(text).digest('hex')}` });
    this.texts.set(uri.toString(), text);
    return uri;
  }
}

/** Empty for a file that is not there yet, or no longer. */
async function savedText(file: vscode.Uri): Promise<string> {
  const { decodeForDisplay } = await import('../../system/text');
  try {
    return decodeForDisplay(await vscode.workspace.fs.readFile(file));
  } catch (error) {
    if (error instanceof vscode.FileSystemError) return '';
    throw error;
  }
}
