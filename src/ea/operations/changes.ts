import { z } from 'zod';
import { changeViewOf } from '../../changes/describe';
import { branchOf, isClosed } from '../../changes/state';
import { verdictText } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { changeId, findChange, objectId, operation } from './context';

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

export const landChange = operation({
  name: 'land_change',
  description: 'Merge a change with the branch that it began from, verify the result, and move that branch to it.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({
    change: changeId,
    tree: objectId.optional().describe('From get_change. If its files are no longer those, it does not land.'),
    unless_held: z.boolean().optional().describe('Leave it if it turns out to be held for a person.'),
  }),
  async run(input, { org, landings }) {
    const change = findChange(org, input.change);
    const verdict = await landings.land(change, { tree: input.tree, unlessHeld: input.unless_held });
    const { id, status, commit } = change;
    const { unseen = verdict.kind === 'pending' && change.lapsedApproval ? verdict.reason : undefined } = verdict;
    return { id, status, landed: verdict.kind === 'landed', commit, message: verdictText(change, verdict), unseen };
  },
});

export const cancelLanding = operation({
  name: 'cancel_landing',
  description: 'End the verification of a change, its wait to land, or the undoing of its landing. Its work stays.',
  for: 'people',
  input: z.strictObject({ change: changeId }),
  async run(input, { org, landings }) {
    const change = findChange(org, input.change);
    await landings.cancel(change);
    return { id: change.id, status: change.status };
  },
});

export const undoLanding = operation({
  name: 'undo_landing',
  description: 'Take back the last landing with a new commit, which is verified as any other.',
  for: 'people',
  needsHost: true,
  input: z.strictObject({ change: changeId.optional().describe('Its last landing, rather than the last of all.') }),
  async run(input, { org, landings }) {
    const { changes } = org;
    const wanted = input.change === undefined ? undefined : findChange(org, input.change).id;
    const landing = changes.state.landings.findLast(({ change }) => change === (wanted ?? change));
    if (!landing) throw new Refusal(`${wanted ?? 'This folder'} has no landing to undo.`);
    const change = changes.get(landing.change);
    return {
      id: change.id,
      title: change.title,
      undone: landing.commit,
      commit: await landings.undo(change, landing.commit),
    };
  },
});

export const discardChange = operation({
  name: 'discard_change',
  description: 'Give a change up, and end its author. Its worktree is removed, and its branch stays.',
  for: 'people',
  input: z.strictObject({ change: changeId }),
  async run(input, { org, landings, cleaner }) {
    const change = findChange(org, input.change);
    if (isClosed(change)) throw new Refusal(`Nothing of ${change.id} is left to discard: it is ${change.status}.`);
    landings.requireRest(change);
    const workspace = await org.changes.workspaceOf(change);
    await workspace.turn.run(() => workspace.discard());
    const author = change.run === undefined ? org.authorOf(change) : undefined;
    if (author) await org.kill(author.agent, undefined);
    await cleaner.sweep();
    return { id: change.id, status: change.status, branch: branchOf(change) };
  },
});

export const noteUnsaved = operation({
  name: 'note_unsaved',
  description: 'Say which files an editor has unsaved changes in. For 30 seconds, no landing or restore changes them.',
  for: 'people',
  input: z.strictObject({
    window: z.string().describe('Any name. It replaces what was said under that name.'),
    files: z.array(z.string()),
  }),
  run({ window, files }, { org }) {
    org.changes.unsaved.note(window, files);
    return { status: 'noted' };
  },
});
