import * as vscode from 'vscode';
import { onceRead } from './reading-time';

/** The user dismissed a question, which ends the command without a message. */
export class Dismissed extends Error {}

export async function answered<T>(question: Thenable<T | undefined>): Promise<T> {
  const answer = await question;
  if (answer === undefined) throw new Dismissed();
  return answer;
}

/** For a list or dialog whose answer runs, lands or ends something. A double click or a held Enter cannot give that answer. */
export function consented<T>(ask: () => Thenable<T | undefined>): Promise<T> {
  return answered(onceRead(ask));
}

/** Asks for one line, which may not be empty. `complaint` says what else is wrong with it. */
export async function askLine(
  box: Pick<vscode.InputBoxOptions, 'title' | 'prompt' | 'placeHolder'>,
  complaint: (text: string) => string | undefined = () => undefined,
): Promise<string> {
  const validateInput = (text: string) => (text.trim() === '' ? 'This cannot be empty.' : complaint(text.trim()));
  return (await answered(vscode.window.showInputBox({ ...box, ignoreFocusOut: true, validateInput }))).trim();
}
