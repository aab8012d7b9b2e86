import { Refusal } from '../operations/refusal';
import { draftMessage } from './commits/message';
import { finalCommit } from './commits/signing';
import { replay } from './merge';
import { branchName } from './repository';
import type { Watcher } from './verifier';
import { listed, reasonFor } from './wording';
import type { ChangeWorkspace } from './workspace';

/** Takes a landing back with a new commit, which goes through the queue as any other. Gives that commit. */
export async function undo(workspace: ChangeWorkspace, landed: string, watcher: Watcher): Promise<string> {
  const { change, shared, rules } = workspace;
  const { git } = shared.repository;
  const verdict = await shared.queue.enter({
    ...{ ...watcher, ref: change.ref, rules },
    async build(tip) {
      if (!shared.state.landings.some(({ commit }) => commit === landed))
        throw new Refusal('That landing was undone already.');
      const { tree, conflicts } = await replay(git, { from: landed, to: `${landed}^1`, onto: tip });
      if (conflicts.length > 0) return { kind: 'conflict', files: conflicts };
      if (tree === (await git.treeOf(tip))) return { kind: 'empty' };
      const subject = await git.text('log', '-1', '--no-show-signature', '--format=%s', landed, '--');
      const message = draftMessage(change, `Revert "${subject}"\n\nThis reverts commit ${landed}.`);
      return { tip, commit: await finalCommit(git, tree, tip, message) };
    },
    isCurrent: () => Promise.resolve(true),
    intend: ({ tip, commit }) =>
      shared.record({ kind: 'intended', id: change.id, move: { tip, commit, head: change.head, undoes: landed } }),
    onBaseChecked: (tip, failure) => shared.onBaseChecked(change, tip, failure),
  });
  const branch = branchName(change.ref);
  const byHand = `"git revert ${landed.slice(0, 8)}" undoes it by hand.`;
  switch (verdict.kind) {
    case 'landed':
      await shared.record({ kind: 'moved', id: change.id, commit: verdict.commit, verified: verdict.verified });
      return verdict.commit;
    case 'conflict':
      throw new Refusal(`Later commits on ${branch} changed the same lines of ${listed(verdict.files)}. ${byHand}`);
    case 'failed':
      throw new Refusal(
        `Without ${change.id}, ${branch} would fail \`verify\`, so it stays. ${byHand} ${verdict.advice ?? ''} ${verdict.evidence}`,
      );
    case 'blocked':
      throw new Refusal(`${change.id} cannot be undone now. ${reasonFor(change, verdict)}`);
    default:
      throw new Refusal(`${branch} no longer has the work of ${change.id}.`);
  }
}
