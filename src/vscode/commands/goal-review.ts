import * as vscode from 'vscode';
import { chooseGoal } from '../review/choices';
import { during, reportDone } from '../progress';
import { consented } from '../questions';
import { inert } from '../wording';
import { NothingToDo, type Command } from './command';

function onEachChange(command: string, question: string): Command {
  return async (views, argument) => {
    const { folder, goal } = await chooseGoal(views, argument, question);
    if (goal.changes.length === 0) throw new NothingToDo('That goal has changed no file yet.');
    for (const { id } of goal.changes)
      await vscode.commands.executeCommand(command, { folder: folder.uri.toString(), change: id });
  };
}

export const reviewGoal = onEachChange('cadre.reviewChange', 'Which goal?');
export const reviewGoalCommits = reviewGoal;
export const tryGoal = onEachChange('cadre.openWorktree', 'Which goal do you want to try?');

export const landGoal: Command = async (views, argument) => {
  const { folder, goal } = await chooseGoal(views, argument, 'Which goal should land?');
  await consented(() => vscode.window.showWarningMessage(inert(`Land "${goal.title}"?`), { modal: true }, 'Land'));
  const { landed, message } = await during('Landing the goal', () =>
    folder.client.call('land_goal', { goal: goal.id, tip: goal.tip }),
  );
  if (landed) reportDone(message);
  else void vscode.window.showWarningMessage(inert(message));
};

export const discardGoal: Command = async (views, argument) => {
  const { folder, goal } = await chooseGoal(views, argument, 'Which goal should be given up?');
  await consented(() =>
    vscode.window.showWarningMessage(inert(`Discard "${goal.title}"?`), { modal: true }, 'Discard'),
  );
  await folder.client.call('discard_goal', { goal: goal.id });
};
