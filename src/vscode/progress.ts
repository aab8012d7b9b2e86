import * as vscode from 'vscode';
import { Dismissed } from './questions';
import { inert } from './wording';

const DONE_MS = 10_000;

/** For work that cannot be stopped half way. */
export function during<T>(title: string, work: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}

/** For work that changes nothing, so that cancelling only has to end the command. */
export function unlessCancelled<T>(title: string, work: Promise<T>): Thenable<T> {
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_progress, token) =>
      new Promise<T>((resolve, reject) => {
        token.onCancellationRequested(() => reject(new Dismissed()));
        work.then(resolve, reject);
      }),
  );
}

/** Success needs no action from the user, so it gets no notification. */
export function reportDone(text: string): void {
  vscode.window.setStatusBarMessage(inert(text), DONE_MS);
}
