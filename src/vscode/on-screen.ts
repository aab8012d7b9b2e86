import * as vscode from 'vscode';
import type { Views } from './commands/command';
import { isInChatOf, isReview, type Need } from './needs';
import { subjectInActiveTab } from './review/addresses';
import { changesIn } from './review/details';

/** Whether the user can see a need already, so that it takes no notification. */
export function isOnScreen(need: Need, { folders, chats, teams, dashboard }: Views): boolean {
  if (dashboard.shows(need) || isInChatOf(chats.active, need)) return true;
  if (need.kind === 'plan') return teams.runs.isOnScreen(need.run.id);
  if (need.kind === 'change' || need.kind === 'goal') {
    const shown = isReview(need) ? subjectInActiveTab(folders) : undefined;
    const changes = shown ? changesIn(need.folder, shown) : [];
    return changes.some(({ id, goal }) => (need.kind === 'goal' ? goal === need.goal : id === need.change));
  }
  if (need.kind !== 'problem' || need.problem.missedRun) return false;
  // Settings are often saved while they are half typed, so their errors get no notification.
  const edited = vscode.window.activeTextEditor?.document.uri.fsPath;
  return edited !== undefined && edited === need.problem.file;
}
