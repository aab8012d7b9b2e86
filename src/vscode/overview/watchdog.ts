import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { inert } from '../wording';

/** Gives one notification for each new report of a watchdog. */
export function announceWatchdog(folders: Folders): Disposable {
  const announced = new WeakMap<Folder, string[]>();
  return folders.onDidUpdate((folder) => {
    const known = announced.get(folder) ?? [];
    const reports = folder.problems.flatMap(({ watchdog, message }) =>
      watchdog === undefined ? [] : { id: `${watchdog} ${message}`, watchdog, message },
    );
    announced.set(
      folder,
      reports.map(({ id }) => id),
    );
    for (const { id, watchdog, message } of reports) if (!known.includes(id)) void announce(folder, watchdog, message);
  });
}

async function announce(folder: Folder, agent: number, message: string): Promise<void> {
  if (await vscode.window.showWarningMessage(inert(oneLine(message, 300)), 'Open Chat')) {
    await vscode.commands.executeCommand('cadre.openChat', { folder: folder.uri.toString(), agent });
  }
}
