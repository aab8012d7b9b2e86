import { z } from 'zod';
import { goalOf } from '../../agents/goal-of';
import { blockedFor } from '../../changes/conditions';
import { changeViewOf } from '../../changes/describe';
import { branchOf, isClosed, type Change } from '../../changes/state';
import { usersCommitsAmong } from '../../changes/undo';
import type { Verdict } from '../../changes/verdict';
import { verdictText } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { oneLine } from '../../system/excerpt';
import { changeId, findChange, goalNamed, objectId, operation, prose, type EaContext } from './context';

export const listChanges = operation({
  name: 'list_changes',
  description: 'List the changes that workers and tasks have made in worktrees, and that have not landed.',
  for: 'anyone',
  readOnly: true,
  input: z.strictObject({ all: z.boolean().optional().describe('Also those that have landed or were discarded.') }),
  run: ({ all }, { org, scope }) => ({
    changes: org.changes.all
      .filter((change) => (all === true || !isClosed(change)) && (!scope.self || change.ea === scope.eaState.id))
      .map((change) => changeViewOf(org.changes, change)),
  }),
});

const approval = z.strictObject({
  change: changeId,
  tree: objectId.optional().describe('The tree that get_change gave. If the files have changed since, nothing lands.'),
  unless_held: z.boolean().optional().describe('Skip the change if it is held for a person.'),
});

export const landChange = operation({
  name: 'land_change',
  description: 'Merge a change with the branch that it began from, verify the result, and move that branch to it.',
  for: 'people',
  needsHost: true,
  input: approval,
  async run(input, { org, landings }) {
    const change = findChange(org, input.change);
    return landingResult(change, await landings.land(change, { tree: input.tree, unlessHeld: input.unless_held }));
  },
});

export const landChanges = operation({
  name: 'land_changes',
  description: 'Land several changes in this order, as land_change does, and verify them together.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ changes: z.array(approval) }),
  async run(input, { org, landings }) {
    const chosen = new Map(
      input.changes.map(({ change, tree, unless_held }) => [
        findChange(org, change),
        { tree, unlessHeld: unless_held },
      ]),
    );
    const endings = await landings.landAll([...chosen]);
    const results = [...chosen.keys()].map((change, at) => {
      const ending = endings[at];
      if (ending?.status === 'fulfilled') return landingResult(change, ending.value);
      // One that is refused or cancelled must not hide what became of the others.
      if (chosen.size === 1 || !(ending?.reason instanceof Refusal)) throw ending?.reason;
      return landingResult(change, blockedFor(ending.reason.message));
    });
    return { changes: results };
  },
});

function landingResult(change: Change, verdict: Verdict & { unseen?: string }) {
  const { id, status, commit } = change;
  const { unseen = verdict.kind === 'pending' && change.lapsedApproval ? verdict.reason : undefined } = verdict;
  return { id, status, landed: verdict.kind === 'landed', commit, message: verdictText(change, verdict), unseen };
}

export const cancelLanding = operation({
  name: 'cancel_landing',
  description: 'Cancel the verification, the landing or the undoing of a change. Its work stays.',
  for: 'people',
  input: z.strictObject({ change: changeId }),
  async run(input, { org, landings }) {
    const change = findChange(org, input.change);
    await landings.cancel(change);
    return { id: change.id, status: change.status };
  },
});

export const cancelVerify = operation({
  name: 'cancel_verify',
  description:
    'End the `setup`, `verify` or hook that runs in the merge queue. The changes that it was for leave the queue, and their work stays.',
  for: 'people',
  input: z.strictObject({}),
  async run(_input, { org }) {
    const changes = await org.changes.turns.cancel();
    if (changes.length === 0) throw new Refusal('Nothing is being verified.');
    return { changes };
  },
});

export const undoLanding = operation({
  name: 'undo_landing',
  description: 'Revert the last landing, with one new commit for each of its changes. The result must pass `verify`.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({
    change: changeId
      .optional()
      .describe('Revert the last landing of this change or goal. Default: the last landing of all.'),
  }),
  async run(input, { org, landings }) {
    const { changes } = org;
    const goal = input.change === undefined ? undefined : goalNamed(org, input.change);
    const wanted = input.change === undefined || goal ? undefined : findChange(org, input.change).id;
    const all = changes.state.landings.filter((landing) =>
      goal ? landing.goal === goal.id : landing.change === (wanted ?? landing.change),
    );
    const last = all.at(-1);
    if (!last) throw new Refusal(`${input.change ?? 'This folder'} has no landing to undo.`);
    const { pull } = changes.goals.find(last.goal) ?? {};
    if (pull?.ending === 'merged')
      throw new Refusal(
        `${last.change} was merged as part of a pull request, so revert that. ${pull.url ?? ''}`.trim(),
      );
    const together = all.filter(
      (landing) =>
        landing.ref === last.ref &&
        (goal ?? (landing === last || (last.upTo !== undefined && landing.upTo === last.upTo))),
    );
    const kept = await usersCommitsAmong((await changes.shared()).repository.git, together);
    const commit = await landings.undo(last.ref, together);
    const { id, title } = changes.get(last.change);
    return { id, title, undone: last.commit, commit, changes: together.map(({ change }) => change), kept };
  },
});

export const discardChange = operation({
  name: 'discard_change',
  description:
    "Give a change up, and end its author. It leaves its goal's branch, its worktree is removed, and its own branch stays.",
  for: 'people',
  input: z.strictObject({ change: changeId }),
  run: (input, context) => giveUp(findChange(context.org, input.change), context),
});

export const supersedeChange = operation({
  name: 'supersede_change',
  description:
    "Give up one of your workers' changes that is replaced or no longer needed, and end that worker. The change leaves the goal's branch, and no longer fails the goal.",
  for: 'anyone',
  offeredWith: 'delegation',
  input: z.strictObject({ change: changeId, reason: prose.describe('For the user.') }),
  run(input, context) {
    const { org, scope } = context;
    const change = findChange(org, input.change);
    const { seat, self = seat } = scope;
    const isOwn =
      change.parent === org.member(seat).workplace?.id &&
      change.goal !== undefined &&
      change.goal === goalOf(org, self)?.id;
    const isParent =
      change.parent !== undefined || seat.parent === undefined || org.authorOf(change)?.agent.parent === seat.key;
    if (!isOwn || !isParent) throw new Refusal(`${change.id} is not the change of one of your workers for this goal.`);
    return giveUp(change, context, `Superseded: ${oneLine(input.reason, 500)}`);
  },
});

async function giveUp(change: Change, { org, scope, landings, cleaner, goals }: EaContext, reason?: string) {
  await landings.discard(change, scope.self, reason);
  await cleaner.sweep();
  const goal = org.changes.goals.find(change.goal);
  if (goal && change.parent === undefined) await goals.restack(goal);
  return { id: change.id, status: change.status, branch: branchOf(change) };
}

export const setCommitMessage = operation({
  name: 'set_commit_message',
  description: 'Write the message that a change lands with.',
  for: 'people',
  input: z.strictObject({ change: changeId, message: prose }),
  async run({ change: name, message }, { org }) {
    const change = findChange(org, name);
    if (isClosed(change)) throw new Refusal(`${change.id} is ${change.status}.`);
    await org.changes.record({ kind: 'described', id: change.id, message, byUser: true });
    return { id: change.id };
  },
});

export const noteUnsaved = operation({
  name: 'note_unsaved',
  description: 'Say which files an editor has unsaved changes in. For 30 seconds, no landing or restore changes them.',
  for: 'people',
  input: z.strictObject({
    window: z.string().describe('A name for the window. Each call replaces the earlier list under that name.'),
    files: z.array(z.string()),
  }),
  run({ window, files }, { org }) {
    org.changes.unsaved.note(window, files);
    return { status: 'noted' };
  },
});
