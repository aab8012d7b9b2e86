import * as vscode from 'vscode';
import { consented } from '../questions';
import { inert } from '../wording';

/** Asks only if there is something to say. */
export async function confirm(question: string, lines: string[], choices: string[]): Promise<string | undefined> {
  if (lines.length === 0) return undefined;
  return consented(() =>
    vscode.window.showWarningMessage(inert(question), { modal: true, detail: lines.join('\n') }, ...choices),
  );
}
