import { replay } from '../merge';
import type { Change } from '../state';
import type { GoalBranch } from './branch';
import { revisionOf } from './membership';
import { entriesOf, type Entry } from './restack';

/**
 * Takes what the user has amended in Cadre's commits on a goal's branch into their changes, or into `only` that one. Those
 * commits are made again from the changes, so an amendment that stayed on the branch alone would be lost.
 */
export async function takeAmendments(branch: GoalBranch, only?: Change): Promise<void> {
  const { goal, shared } = branch;
  const { git } = shared.repository;
  const { stack } = goal;
  const changes = branch.changesIn().filter((change) => change === (only ?? change));
  const tip = changes.length > 0 ? await git.resolve(branch.ref) : undefined;
  if (!stack || tip === undefined) return;
  if (tip === stack.commits.at(-1)?.commit && stack.commits.every(({ amended }) => amended === undefined)) return;
  for (const entry of await entriesOf(git, tip, [stack.base, branch.target.ref])) {
    const change = changes.find(({ id }) => id === entry.change);
    const known = stack.commits.find((each) => each.change === entry.change);
    if (!change || !known || entry.commit === (known.amended ?? known.commit)) continue;
    const wasCurrent = known.revision === revisionOf(change);
    if (!(await takeIn(branch, change, known.amended ?? known.commit, entry))) {
      const warning = `It does not include your amendment of its commit. Your version is kept on ${await branch.keep(tip)}.`;
      await shared.record({ kind: 'warned', id: change.id, warning });
    }
    const taken = { ...known, amended: entry.commit, revision: wasCurrent ? revisionOf(change) : known.revision };
    const now = goal.stack ?? stack;
    const commits = now.commits.map((each) => (each.commit === known.commit ? taken : each));
    await shared.goals.record({ kind: 'stacked', id: goal.id, stack: { ...now, commits } });
  }
}

/**
 * Applies to a change the difference between the commit `before` and `entry`, apart from a rebase. Returns whether it
 * applied.
 */
async function takeIn({ shared }: GoalBranch, change: Change, before: string, entry: Entry): Promise<boolean> {
  const { git } = shared.repository;
  const message = await git.text('log', '-1', '--no-show-signature', '--format=%B', before, '--');
  if (message.trim() !== entry.message.trim())
    await shared.record({ kind: 'described', id: change.id, message: entry.message, byUser: true });
  const rebased = await replay(git, { from: `${before}^`, to: before, onto: entry.parent });
  if (rebased.conflicts.length > 0) return false;
  if (rebased.tree === (await git.treeOf(entry.commit))) return true;
  const workspace = await shared.workspaceOf(change);
  const { unresolved, failure } = await workspace.trySeal();
  if (unresolved || failure !== undefined) return false;
  const { head } = change;
  const { tree, conflicts } = await replay(git, { from: rebased.tree, to: entry.commit, onto: head });
  return conflicts.length === 0 && (await workspace.amend(head, tree, "Take in the user's amendment")) === change.head;
}
