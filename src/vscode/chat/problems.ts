import * as vscode from 'vscode';
import { Refusal } from '../../operations/refusal';
import { headAndTail } from '../../system/excerpt';
import type { Draft } from './protocol';

const MOST_LINES = 40;
const MOST_CHARACTERS = 8000;

export class Problems {
  constructor(
    readonly document: vscode.TextDocument,
    readonly diagnostics: readonly vscode.Diagnostic[],
  ) {}
}

/** Those on the lines of the selection, or of the cursor. */
export function problemsAt(editor: vscode.TextEditor | undefined): Problems {
  if (editor?.document.uri.scheme !== 'file') throw new Refusal('Open a file, and put the cursor on a problem.');
  const { document, selection } = editor;
  const diagnostics = vscode.languages
    .getDiagnostics(document.uri)
    .filter(({ range }) => range.start.line <= selection.end.line && range.end.line >= selection.start.line);
  if (diagnostics.length === 0) throw new Refusal('There is no problem on this line. F8 goes to the next one.');
  return new Problems(document, diagnostics);
}

/** Asks for a fix, with each problem's lines as they are in the editor, saved or not. */
export function draftFor({ document, diagnostics }: Problems): Draft {
  const file = vscode.workspace.asRelativePath(document.uri, false);
  const described = diagnostics.map(({ range, message, source, code }) => {
    const origin = [source, typeof code === 'object' ? code.value : code].filter(Boolean).join(' ');
    return `${file}:${range.start.line + 1}: ${headAndTail(message, MOST_CHARACTERS)}${origin && ` (${origin})`}`;
  });
  const attachments = diagnostics.map(({ range: { start, end } }) => {
    const lines = document.validateRange(
      new vscode.Range(start.line, 0, Math.min(end.line, start.line + MOST_LINES - 1), Number.MAX_SAFE_INTEGER),
    );
    const text = headAndTail(document.getText(lines), MOST_CHARACTERS);
    return { path: document.uri.fsPath, startLine: lines.start.line + 1, endLine: lines.end.line + 1, text };
  });
  return {
    text: [`Fix ${described.length > 1 ? 'these problems' : 'this problem'}:`, ...described].join('\n'),
    attachments,
  };
}
