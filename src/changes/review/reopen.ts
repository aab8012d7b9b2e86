import { Refusal } from '../../operations/refusal';
import { replay } from '../merge';
import { clearResidue } from '../seal';
import { branchOf } from '../state';
import { listed } from '../wording';
import type { ChangeWorkspace } from '../workspace';

/**
 * Puts a change whose landing was undone up for review again. Its work is made anew on the commit that it landed on: a
 * branch that held the landing itself would merge as if it had nothing to add.
 */
export async function reopen(workspace: ChangeWorkspace): Promise<void> {
  const { change, worktree, shared } = workspace;
  const { git } = shared.repository;
  if (change.status !== 'undone') return;
  await workspace.refresh();
  const { id, status, undone: [first, ...later] = [] } = workspace.change;
  // It had been worked on since.
  if (status !== 'undone') return;
  if (first === undefined)
    throw new Refusal(`${id} was undone, and Cadre no longer knows what it contained when it landed.`);
  const onto = await git.text('rev-parse', `${first}^`);
  let tree = await git.treeOf(first);
  for (const commit of later) {
    const next = await replay(git, { from: `${commit}^`, to: commit, onto: tree });
    if (next.conflicts.length > 0)
      throw new Refusal(`The landings of ${id} cannot be joined again, in ${listed(next.conflicts)}.`);
    tree = next.tree;
  }
  const message = await git.text('log', '-1', '--no-show-signature', '--format=%B', first, '--');
  const head = await git.commit(tree, [onto], 'Bring back what was undone');
  if (worktree.isSetUp) {
    await clearResidue(worktree, head);
    await worktree.git.text('reset', '-q', '--keep', head);
  } else await git.text('update-ref', '-m', 'cadre: reopen', `refs/heads/${branchOf(change)}`, head);
  await shared.record({ kind: 'caught_up', id, onto });
  await shared.record({ kind: 'described', id, message });
  await workspace.refresh();
}
