import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';

const SCHEME = 'cadre-mark';
const WARNING = new vscode.ThemeColor('list.warningForeground');
const MARKS = new Map([
  ['/need', new vscode.FileDecoration('!', 'Needs you', WARNING)],
  ['/conflict', new vscode.FileDecoration('⚠', "Conflicts with another agent's work", WARNING)],
]);

/** The `resourceUri` that gives a row this mark. */
export function markOf(kind: 'need' | 'conflict'): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${kind}` });
}

export function registerRowMarks(): Disposable {
  return vscode.window.registerFileDecorationProvider({
    provideFileDecoration: ({ scheme, path }) => (scheme === SCHEME ? MARKS.get(path) : undefined),
  });
}
