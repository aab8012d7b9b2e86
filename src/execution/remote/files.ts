import { replay } from '../../changes/merge';
import { withTemporaryIndex } from '../../changes/temporary-index';
import { listed } from '../../changes/wording';
import type { Worktree } from '../../changes/worktree';
import { JobEnded } from '../../remote/server';

/**
 * Does to a worktree's files what a runner has done between two commits. What was changed here meanwhile stays, and so do the
 * index and any open merge, as if the agent had edited the files here.
 */
export async function takeFiles(worktree: Worktree, { from, to }: { from: string; to: string }): Promise<void> {
  const { aside } = worktree.repository;
  const [here, before] = await Promise.all([worktree.tree({ isLikelyClean: true }), aside.treeOf(from)]);
  const { tree, conflicts } =
    here === before ? { tree: to, conflicts: [] } : await replay(aside, { from, to, onto: here });
  worktree.isPristine = false;
  await withTemporaryIndex(worktree.aside, async (index) => {
    await index.text('read-tree', '--reset', here);
    await index.text('read-tree', '--reset', '-u', tree);
  });
  if (conflicts.length > 0)
    throw new JobEnded(
      `${listed(conflicts)} changed in its worktree here while its runner changed the same lines. The file has both versions, between conflict markers.`,
    );
}
