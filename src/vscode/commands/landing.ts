import * as vscode from 'vscode';
import type { ChangeView } from '../../landing/view';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import { chooseChange } from '../review/choices';
import { count, inert, isAtRest } from '../wording';
import { answered, chooseFolder, type Command } from './targets';

const ONLY_ACCEPTED = 'Land Only Accepted';

export const landChange: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: isAtRest,
    question: 'Which change should land?',
    none: 'No change waits to land.',
  });
  const hunks = (await folder.client.call('get_change', { change: change.id })).files.flatMap((file) => file.hunks);
  const undecided = hunks.filter(({ accepted }) => !accepted).map(({ id }) => id);
  const isPartly = undecided.length > 0 && undecided.length < hunks.length;
  const doubts = [
    ...doubtsAbout(change),
    ...(isPartly ? [`You have accepted ${hunks.length - undecided.length} of its ${hunks.length} hunks.`] : []),
  ];
  const choice = await confirm(
    `Land the change of "${change.agent}" on ${change.target}?`,
    doubts,
    isPartly ? ['Land All', ONLY_ACCEPTED] : ['Land'],
  );
  if (choice === ONLY_ACCEPTED) await folder.client.call('revert_hunks', { change: change.id, hunks: undecided });
  await land(folder, [change]);
};

export const landAll: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const waiting = folder.standing?.changes.filter(({ status }) => status === 'pending') ?? [];
  if (waiting.length === 0) throw new Refusal('No change waits for review.');
  const lines = waiting.map((change) => [`${change.agent}: ${change.title}`, ...doubtsAbout(change)].join(' '));
  await confirm(`Land ${count(waiting.length, 'change')}?`, lines, ['Land']);
  await land(folder, waiting);
};

export const undoLanding: Command = async (views, argument) => {
  const isRow = typeof argument === 'object' && argument !== null && 'change' in argument;
  const folder = await chooseFolder(views, argument);
  const landed =
    folder.standing?.changes.filter(({ status, commit }) => commit !== undefined && status !== 'undone') ?? [];
  const change = isRow
    ? landed.find(({ id }) => id === argument.change)
    : landed.find(({ id }) => id === folder.standing?.lastLanded);
  if (!change) throw new Refusal('There is no landing to undo.');
  const detail = [change.title, `A new commit on ${change.target} takes it back, once that has passed verify.`];
  await confirm(`Undo the landing of "${change.agent}"?`, detail, ['Undo']);
  await withProgress(`Undoing ${change.id}`, () => folder.client.call('undo_landing', { change: change.id }));
};

export const discardChange: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: isAtRest,
    question: 'Which change should be given up?',
    none: 'No change waits for you.',
  });
  const detail = `Its author ends and its worktree is removed. The work stays on the branch ${change.branch}.`;
  await confirm(`Discard the change of "${change.agent}"?`, [detail], ['Discard']);
  await folder.client.call('discard_change', { change: change.id });
};

export const openWorktree: Command = async (views, argument) => {
  const { change } = await chooseChange(views, argument, {
    fits: ({ worktree }) => worktree !== undefined,
    question: 'Whose worktree?',
    none: 'No agent has a worktree.',
  });
  if (change.worktree === undefined) throw new Refusal(`${change.id} has no worktree any more.`);
  vscode.window.createTerminal({ name: change.id, cwd: change.worktree }).show();
};

function doubtsAbout({ comments, flags, status }: ChangeView): string[] {
  return [
    ...(status === 'stopped' ? ['Its author has not finished it.'] : []),
    ...(comments.length > 0 ? [`${count(comments.length, 'comment')} of yours will not be sent.`] : []),
    ...flags,
  ];
}

/** Asks only if there is something to say. */
async function confirm(question: string, lines: string[], choices: string[]): Promise<string | undefined> {
  if (lines.length === 0) return undefined;
  return answered(
    vscode.window.showWarningMessage(inert(question), { modal: true, detail: lines.join('\n') }, ...choices),
  );
}

function withProgress<T>(title: string, work: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, work);
}

/** One that is blocked or has failed announces itself, as whatever needs the user does. */
async function land({ client }: Folder, changes: ChangeView[]): Promise<void> {
  for (const { id, agent } of changes) {
    const { status, landed, message } = await withProgress(`Landing ${id}`, () =>
      client.call('land_change', { change: id }),
    );
    if (landed) vscode.window.setStatusBarMessage(inert(`Landed the change of ${agent}`), 5000);
    else if (status === 'returned' || status === 'working' || status === 'empty')
      void vscode.window.showInformationMessage(
        inert(`${agent}: ${oneLine(message, 300)}${status === 'empty' ? '' : ' It has gone back to its author.'}`),
      );
  }
}
