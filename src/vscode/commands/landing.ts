import * as vscode from 'vscode';
import { inOrderOfLanding } from '../../changes/landing-order';
import { CANCELLED } from '../../changes/verdict';
import type { ChangeView } from '../../changes/view';
import { keptText } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { messageOf } from '../../system/errors';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import { reportDone, unlessCancelled } from '../progress';
import { Dismissed } from '../questions';
import { chooseChange } from '../review/choices';
import { confirm } from '../review/confirm';
import { awaitsDecision, changeIn } from '../review/details';
import { saveEdits } from '../review/documents';
import { lacksFiles, openReview } from '../review/tabs';
import { count, inert, isAtRest, isLanding } from '../wording';
import { NothingToDo, type Command, type Views } from './command';
import { chooseFolder } from './targets';

const ONLY_ACCEPTED = 'Land Only Accepted';

export const landChange: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: awaitsDecision,
    question: 'Which change should land?',
    none: 'No change waits to land.',
    isConsent: true,
  });
  const hasMoved = folder.changeRows.hasJustMoved(change.id);
  const subject = { folder: folder.uri.toString(), kind: 'change', id: change.id } as const;
  if ((await saveEdits(folder, subject)) && change.goal !== undefined)
    await unlessCancelled('Verifying your edits', folder.client.call('await_goal', { goal: change.goal }));
  const shown = shownTree(views, folder, change.id);
  const look = async () => {
    const { tree, files } = await folder.client.call('get_change', { change: change.id });
    return { tree, hunks: files.flatMap((file) => file.hunks) };
  };
  const { tree: current, hunks } = await look();
  let tree = shown ?? current;
  const undecided = hunks.filter(({ accepted }) => !accepted).map(({ id }) => id);
  const isPartly = undecided.length > 0 && undecided.length < hunks.length;
  const doubts = [
    ...(hasMoved ? ['The list of changes has just moved, so you may have meant another.'] : []),
    ...doubtsAbout(change),
    ...(isPartly ? [`You have accepted ${hunks.length - undecided.length} of its ${hunks.length} hunks.`] : []),
  ];
  const choice = await confirm(
    `Land the change of "${change.agent}" on ${change.target}?`,
    doubts,
    isPartly ? ['Land All', ONLY_ACCEPTED] : ['Land'],
  );
  if (choice === ONLY_ACCEPTED) {
    await folder.client.call('revert_hunks', { change: change.id, hunks: undecided });
    const left = await look();
    if (left.hunks.every(({ accepted }) => accepted)) tree = left.tree;
  }
  await land(views, folder, [{ ...change, tree }], false);
};

export const landAll: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const waiting = inOrderOfLanding(folder.overview?.changes.filter(({ waits }) => waits) ?? []);
  const held = waiting.flatMap(({ agent, held: why }) => (why === undefined ? [] : `${agent} is left out. ${why}`));
  const chosen = [];
  for (const change of waiting.filter((each) => each.held === undefined)) {
    const shown = shownTree(views, folder, change.id);
    chosen.push({ ...change, tree: shown ?? (await folder.client.call('get_change', { change: change.id })).tree });
  }
  if (chosen.length === 0)
    throw new NothingToDo(
      held.length > 0
        ? 'Every waiting change is held. Review and land them one by one.'
        : 'No change waits for review.',
    );
  const lines = chosen.map((change) =>
    [`${change.agent}${change.verified ? '' : ' (unverified)'}: ${change.title}`, ...doubtsAbout(change)].join(' '),
  );
  await confirm(`Land ${count(chosen.length, 'change')}?`, [...lines, ...held], ['Land']);
  await land(views, folder, chosen, true);
};

export const cancelLanding: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: isLanding,
    question: 'Which landing should be cancelled?',
    none: 'No change is being verified, or waits to land.',
  });
  await folder.client.call('cancel_landing', { change: change.id });
  reportDone(`The landing is cancelled, and ${change.target} has not moved.`);
};

export const undoLanding: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const change = changeIn(folder, folder.overview?.lastLanded ?? '');
  if (!change) throw new NothingToDo('There is no landing to undo.');
  await undo(folder, change);
};

export const undoChange: Command = async (views, argument) => {
  const { folder, change } = await chooseChange(views, argument, {
    fits: ({ status }) => status === 'landed',
    question: 'Which landing should be undone?',
    none: 'There is no landing to undo.',
  });
  await undo(folder, change);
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

async function undo(folder: Folder, change: ChangeView): Promise<void> {
  const { id, agent, title, target } = change;
  const detail = [title, `A new commit on ${target} takes it back, once that has passed verify.`];
  await confirm(`Undo the landing of "${agent}"?`, detail, ['Undo']);
  const { kept } = await withProgress(folder, id, `Undoing the change of ${agent}`, () =>
    folder.client.call('undo_landing', { change: id }),
  );
  reportDone(`The change of ${agent} is undone.`);
  if (kept.length > 0) void vscode.window.showInformationMessage(keptText(kept));
}

function doubtsAbout({ comments, flags, status, waits, review, rival, choice }: ChangeView): string[] {
  return [
    ...(review && !(review.isCurrent && review.verdict === 'approved')
      ? [`Its reviewer, ${review.reviewer}, has not approved it as it is now.`]
      : []),
    ...(rival && !choice ? ['The other attempts at its task will be given up.'] : []),
    ...(status === 'stopped' && !waits ? ['Its author has not finished it.'] : []),
    ...(comments.length > 0 ? [`${count(comments.length, 'comment')} of yours will not be sent.`] : []),
    ...flags,
  ];
}

/** The files of a change as the user has been shown them. Its open review may lack some that were added since. */
function shownTree({ details, reading }: Views, folder: Folder, id: string): string | undefined {
  return (lacksFiles(id) ? reading.lastLook({ id })?.tree : undefined) ?? details.shownTree(folder, id);
}

/** Shows in the status bar while `verify` runs, where a click offers to cancel it. That ends the command. */
async function withProgress<T>(
  folder: Folder,
  change: string | undefined,
  title: string,
  work: () => Promise<T>,
): Promise<T> {
  const item = vscode.window.createStatusBarItem('cadre.landing', vscode.StatusBarAlignment.Left, -2);
  const argument = { folder: folder.uri.toString(), change };
  item.name = 'Cadre Landing';
  item.text = `$(loading~spin) ${inert(title)}`;
  item.tooltip = 'Click to cancel';
  item.command = {
    command: change === undefined ? 'cadre.cancelVerify' : 'cadre.cancelLanding',
    title: 'Cancel',
    arguments: [argument],
  };
  item.show();
  try {
    return await work();
  } catch (error) {
    throw messageOf(error) === CANCELLED ? new Dismissed() : error;
  } finally {
    item.dispose();
  }
}

/** One that is blocked or has failed announces itself, as whatever needs the user does. */
async function land(
  views: Views,
  folder: Folder,
  changes: (ChangeView & { tree: string })[],
  isAll: boolean,
): Promise<void> {
  const [first] = changes;
  if (!first) return;
  const title = changes.length > 1 ? `Landing ${changes.length} changes` : `Landing the change of ${first.agent}`;
  const approvals = changes.map(({ id, tree }) => ({ change: id, tree, unless_held: isAll }));
  const results = await withProgress(folder, changes.length > 1 ? undefined : first.id, title, () =>
    folder.client.call('land_changes', { changes: approvals }),
  );
  for (const [at, { id, status, landed, message, unseen }] of results.changes.entries()) {
    const { agent, target } = changes[at] ?? first;
    if (landed) reportDone(`The change of ${agent} has landed on ${target}.`);
    else if (unseen !== undefined) {
      views.details.forget(folder, id);
      if (lacksFiles(id)) await openReview(views, folder, { folder: folder.uri.toString(), kind: 'change', id });
      void vscode.window.showWarningMessage(inert(`The change of ${agent} has not landed. ${oneLine(unseen, 300)}`));
    } else if (status === 'returned' || status === 'working' || status === 'empty')
      void vscode.window.showInformationMessage(
        inert(`${agent}: ${oneLine(message, 300)}${status === 'empty' ? '' : ' It has gone back to its author.'}`),
      );
  }
}
