import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import type { RunSummary } from '../../teams/view';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { inert } from '../wording';
import type { RunPanels } from './panels';

/** A run can fail before the command that started it has opened its view. */
const OPENING_MS = 1000;

/** Gives one notification for a run that fails out of sight. One that an agent started is reported to that agent. */
export function announceFailedRuns(folders: Folders, panels: RunPanels): Disposable {
  const since = Date.now();
  /** When each run last failed. One that is resumed can fail again. */
  const known = new Map<string, number>();

  async function announce(folder: Folder, { id, name }: RunSummary): Promise<void> {
    await sleep(OPENING_MS);
    if (panels.isOnScreen(id)) return;
    if (await vscode.window.showWarningMessage(`The run of ${inert(name)} has failed.`, 'Show'))
      await panels.open(folder, id);
  }

  return folders.onDidUpdate((folder) => {
    for (const run of folder.runs.values()) {
      const { id, phase, byPerson, endedAt = 0 } = run;
      if (phase !== 'failed' || !byPerson || endedAt <= (known.get(id) ?? since)) continue;
      known.set(id, endedAt);
      if (!panels.isOnScreen(id)) void announce(folder, run);
    }
  });
}
