import { branchOfGoal } from './goals/branch';
import { branchOf } from './state';
import type { ChangeWorkspace } from './workspace';
import { registry } from './worktree';

/**
 * Removes the worktrees of sealed changes, and the branches whose work is all somewhere else. The caller holds each one's
 * turn. One that fails keeps no other from going.
 */
export async function clear(workspaces: ChangeWorkspace[]): Promise<void> {
  const shared = workspaces[0]?.shared;
  if (!shared) return;
  const [cleared, branches]: [ChangeWorkspace[], string[]] = [[], []];
  for (const workspace of workspaces) {
    const result = await workspace.removeWorktree().catch((error: unknown) => shared.services.onError(error));
    if (result) cleared.push(workspace);
    if (result?.isBranchSpare) branches.push(branchOf(workspace.change));
  }
  // `branch -D` refuses one that the user has checked out, and goes on with the others.
  if (branches.length > 0)
    await registry.run(() => shared.repository.git.run(['branch', '-q', '-D', ...branches], { accept: [1] }));
  for (const goal of new Set(cleared.map(({ change }) => change.goal)))
    await branchOfGoal(shared.goals.find(goal), shared)?.retire();
  await Promise.all(cleared.map(({ change: { id } }) => shared.record({ kind: 'worktree', id, present: false })));
}
