import * as vscode from 'vscode';
import { oneLine } from '../../system/excerpt';
import { during, reportDone } from '../progress';
import { answered } from '../questions';
import { chooseGoal } from '../review/choices';
import { confirm } from '../review/confirm';
import { asReviewed } from '../review/decision';
import { openCommit, openReview } from '../review/tabs';
import { inert } from '../wording';
import { NothingToDo, type Command } from './command';

export const reviewGoal: Command = async (views, argument) => {
  const { folder, subject } = await chooseGoal(views, argument, 'Which goal?');
  if (!(await openReview(views, folder, subject))) throw new NothingToDo('That goal has changed no file yet.');
};

export const reviewGoalCommits: Command = async (views, argument) => {
  const { folder, goal, subject } = await chooseGoal(views, argument, 'Which goal?');
  const items = goal.commits.map(({ commit, subject: label, change }, at, { length }) => ({
    label: inert(label),
    description: inert(`${commit.slice(0, 8)} · ${goal.changes.find(({ id }) => id === change)?.agent ?? 'you'}`),
    commit,
    part: `${at + 1} of ${length}: ${oneLine(label, 50)}`,
  }));
  if (items.length === 0) throw new NothingToDo('That goal has no commit yet.');
  const { commit, part } = await answered(
    vscode.window.showQuickPick(items, { placeHolder: 'Which commit? The oldest is first.' }),
  );
  await openCommit(folder, subject, commit, part);
};

export const tryGoal: Command = async (views, argument) => {
  const { folder, goal } = await chooseGoal(views, argument, 'Which goal do you want to try?');
  const ways = [
    { label: '$(terminal) Open a Terminal', isWindow: false },
    { label: '$(empty-window) Open a New Window', isWindow: true },
  ];
  const placeHolder = "Try the goal's branch. What you run there is the agents' code, outside any sandbox.";
  const { isWindow } = await answered(vscode.window.showQuickPick(ways, { placeHolder }));
  const trial = await during("Checking out the goal's branch", () => folder.client.call('try_goal', { goal: goal.id }));
  const message =
    trial.setup === ''
      ? undefined
      : `The goal is in a fresh checkout. To set it up, run: ${oneLine(trial.setup.replace(/\p{Cc}/gu, ' '), 500)}`;
  if (isWindow) {
    if (message !== undefined) void vscode.window.showInformationMessage(inert(message));
    // The folder goes with the goal, so it has no place among the recent ones.
    const options = { forceNewWindow: true, noRecentEntry: true };
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(trial.folder), options);
  } else vscode.window.createTerminal({ name: goal.id, cwd: trial.folder, message }).show();
};

export const landGoal: Command = async (views, argument) => {
  const chosen = await chooseGoal(views, argument, 'Which goal should land?');
  const { folder } = chosen;
  const { goal, tree, doubts } = await asReviewed(views, chosen);
  await confirm(`Land "${goal.title}" on ${goal.target ?? 'your branch'}?`, doubts, ['Land']);
  const { landed, message } = await during('Landing the goal', () =>
    folder.client.call('land_goal', { goal: goal.id, ...(tree === undefined ? { tip: goal.tip } : { tree }) }),
  );
  if (landed) reportDone(message.replaceAll('`', ''));
  else void vscode.window.showWarningMessage(inert(oneLine(message, 500)));
};

export const discardGoal: Command = async (views, argument) => {
  const { folder, goal } = await chooseGoal(views, argument, 'Which goal should be given up?');
  const detail =
    goal.pull?.state === 'open'
      ? 'Cadre stops following its pull request, which stays open.'
      : 'Its workers end and their worktrees are removed. The work stays on the branch of each change.';
  await confirm(`Discard "${goal.title}"?`, [detail], ['Discard']);
  await during('Discarding the goal', () => folder.client.call('discard_goal', { goal: goal.id }));
};
