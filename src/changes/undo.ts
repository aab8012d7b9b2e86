import { Refusal } from '../operations/refusal';
import { replay } from './merge';
import { branchName } from './repository';
import type { Verdict } from './verdict';
import type { Watcher } from './verifier';
import { commitMessage, listed, reasonFor } from './wording';
import type { ChangeWorkspace } from './workspace';

/** Takes a landing back with a new commit, which goes through the queue as any other. Gives that commit. */
export async function undo(workspace: ChangeWorkspace, landed: string, watcher: Watcher): Promise<string> {
  const { change, shared, rules } = workspace;
  const { git } = shared.repository;
  const verdict = await shared.queue.enter({
    ...{ ...watcher, ref: change.ref, rules },
    async build(tip): Promise<string | Verdict> {
      if (!shared.state.landings.some(({ commit }) => commit === landed))
        throw new Refusal('That landing was undone already.');
      const { tree, conflicts } = await replay(git, { from: landed, to: `${landed}^1`, onto: tip });
      if (conflicts.length > 0) return { kind: 'conflict', files: conflicts };
      if (tree === (await git.treeOf(tip))) return { kind: 'empty' };
      const message = commitMessage(change, `Revert: ${change.title}`);
      return git.commit(tree, [tip], message.replace('\n\n', `\n\nThis reverts commit ${landed}.\n\n`));
    },
    isCurrent: () => Promise.resolve(true),
    intend: ({ tip, commit }) =>
      shared.record({ kind: 'intended', id: change.id, move: { tip, commit, head: change.head, undoes: landed } }),
    onBaseChecked: (tip, failure) => shared.onBaseChecked(change, tip, failure),
  });
  const branch = branchName(change.ref);
  const byHand = `"git revert -m 1 ${landed.slice(0, 8)}" undoes it by hand.`;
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
