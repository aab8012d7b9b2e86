import { branchFolder } from '../goals/target';
import { newId } from '../ids';
import type { Changes } from '../changes';
import { branchOf, type Change } from '../state';
import type { ChangeWorkspace } from '../workspace';
import { registry } from '../worktree';

// A reviewer or a judge works in a copy of a change. That is stored as a change too, so that it has a worktree, a port and a
// sandbox as any other has. But it is in no list and no goal, it is never offered, and it is forgotten afterwards.

/** The worktree, which is at `commit`, is yet to be made. */
export async function openCopy(changes: Changes, of: Change, commit: string): Promise<ChangeWorkspace> {
  const { title, agent, ea, ref, rules, byAgent } = of;
  const folder = await branchFolder((await changes.shared()).repository.git);
  const id = newId('review', (candidate) => changes.state.changes.has(candidate));
  const place = { id, ref, branch: `${folder}/${id}`, start: commit, onto: commit, after: [] };
  await changes.withPort((port) =>
    changes.record({
      kind: 'opened',
      id,
      change: { title, agent, ea, rules, byAgent, ...place, port, copyOf: of.id },
    }),
  );
  return changes.workspaceOf(changes.get(id));
}

/** With whatever was written there. */
export async function removeCopy({ change, worktree, shared }: ChangeWorkspace): Promise<void> {
  await worktree.remove();
  await registry.run(() => shared.repository.git.text('update-ref', '-d', `refs/heads/${branchOf(change)}`));
  await shared.record({ kind: 'forgotten', id: change.id });
}
