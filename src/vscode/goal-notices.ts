import * as vscode from 'vscode';
import type { GoalSummary } from '../agents/overview';
import type { GoalNews } from '../changes/goals/state';
import type { Disposable } from '../system/disposable';
import type { Folder } from './folder';
import type { Folders } from './folders';
import { allNeeds, isReview, type Need } from './needs';
import { inert } from './wording';

const TOLD_KEPT = 200;
const SIGN_IN = { label: 'Sign In', command: 'cadre.signInToGitHub' };
const OPEN = { label: 'Open Pull Request', command: 'cadre.openPullRequest' };

/** Gives one notification for each piece of news of a goal. What was told is kept with the workspace, so a reload repeats none. */
export function announceGoals(
  folders: Folders,
  state: vscode.Memento,
  isOnScreen: (need: Need) => boolean,
): Disposable {
  const told = new Set(state.get<string[]>('toldGoals'));
  const needsOf = ({ id }: GoalSummary): Need[] =>
    allNeeds(folders).filter(({ goal, isGoalNews }) => goal === id && isGoalNews);

  async function announce(folder: Folder, goal: GoalSummary, { text, status, cause }: GoalNews): Promise<void> {
    // An agent that cannot go on and a run that has failed have their own notifications, which lead to a fix.
    if (cause === 'agent' || cause === 'run' || needsOf(goal).some(isOnScreen)) return;
    const node = { kind: 'goal', folder: folder.uri.toString(), id: goal.id };
    const step = goal.lacksSignIn
      ? SIGN_IN
      : goal.pullRequest !== undefined && status !== 'needs-you'
        ? OPEN
        : undefined;
    const isCalm = status !== 'needs-you' && status !== 'failed';
    const show = isCalm ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    if (!(await show(inert(text), step?.label ?? (status === 'ready' ? 'Review' : 'Show')))) return;
    const needs = needsOf(goal);
    const need = needs.find((each) => !isReview(each)) ?? needs[0];
    if (step) await vscode.commands.executeCommand(step.command, node);
    else if (need) await vscode.commands.executeCommand('cadre.showNeeds', need.id);
    else if (status === 'landed') await vscode.commands.executeCommand('cadre.changes.focus');
    else await vscode.commands.executeCommand('cadre.openGoal', node);
  }

  return folders.onDidUpdate((folder) => {
    // A window in which a goal is tried would repeat what the folder's own window has told.
    if (folder.isWorktree) return;
    for (const goal of folder.overview?.goals ?? []) {
      const { id, news } = goal;
      if (!news || told.has(`${id} ${news.id}`)) continue;
      told.add(`${id} ${news.id}`);
      void state.update('toldGoals', [...told].slice(-TOLD_KEPT));
      void announce(folder, goal, news);
    }
  });
}
