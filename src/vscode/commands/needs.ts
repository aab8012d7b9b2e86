import * as vscode from 'vscode';
import type { Problem } from '../../config/problem';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import { allNeeds } from '../needs';
import { answered } from '../questions';
import { problemCommand } from '../tree/folder-row';
import { inert } from '../wording';
import { NothingToDo, type Command } from './command';

/** A chat has the button that resets a budget. */
async function showProblem({ uri }: Folder, problem: Problem): Promise<void> {
  const folder = uri.toString();
  const { command, arguments: args } = problem.budget
    ? { command: 'cadre.openChat', arguments: [{ folder }] }
    : problemCommand({ kind: 'problem', folder, problem });
  await vscode.commands.executeCommand(command, args?.[0]);
}

/** `argument` may be the id of a need, which may have been met since. */
export const showNeeds: Command = async ({ folders, chats, teams }, argument) => {
  const items = allNeeds(folders).map((need) => ({
    label: need.subject,
    description: need.summary,
    detail: need.detail && inert(oneLine(need.detail, 200)),
    need,
  }));
  if (items.length === 0) throw new NothingToDo('Nothing needs you.');
  const only = items.length === 1 ? items[0] : items.find(({ need }) => need.id === argument);
  const options = { placeHolder: 'What needs you', matchOnDescription: true, matchOnDetail: true };
  const { need } = only ?? (await answered(vscode.window.showQuickPick(items, options)));
  if (need.kind === 'plan') await teams.runs.open(need.folder, need.run.id);
  else if (need.kind === 'problem') await showProblem(need.folder, need.problem);
  else if ('agent' in need) await chats.open(need.folder, need.agent.key);
  else if (need.kind === 'goal') {
    const goal = { kind: 'goal', folder: need.folder.uri.toString(), id: need.of.id };
    await vscode.commands.executeCommand(need.isReady ? 'cadre.reviewGoal' : 'cadre.openGoal', goal);
  } else {
    await vscode.commands.executeCommand('cadre.changes.focus');
    const change = { folder: need.folder.uri.toString(), change: need.change };
    if (need.isReady) await vscode.commands.executeCommand('cadre.reviewChange', change);
  }
};
