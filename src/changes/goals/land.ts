import { obstacleTo } from '../checkout';
import { branchName } from '../repository';
import type { Change } from '../state';
import { Obstacle, type Verdict } from '../verdict';
import type { Watcher } from '../verifier';
import { listed } from '../wording';
import type { ChangeWorkspace } from '../workspace';
import { tipOf, type GoalBranch } from './branch';
import { isOnBranch } from './membership';
import type { Stack } from './state';

/** Brings a goal's branch up to date with the user's, as the first step of a landing. Returns any obstacle. */
export function bringUpToDate(branch: GoalBranch, watcher: Watcher): Promise<Verdict | undefined> {
  return branch.inTurn(watcher, async (tip, turn) => {
    if (branch.start !== undefined) await leaveStart(branch, tip, turn);
    await branch.settle(tip, turn);
  });
}

/** A single change lands on the user's branch, so its author must repair it on that branch. Returns any obstacle. */
export async function prepareToLandAlone(
  { goalBranch: branch, change }: ChangeWorkspace,
  watcher: Watcher,
): Promise<Verdict | undefined> {
  if (branch?.start === undefined) return undefined;
  return branch.inTurn(watcher, (tip, turn) => leaveStart(branch, tip, turn, change));
}

/** Whether the goal, or `only` that change of it, needs work that the user has still not committed. */
async function needsUncommitted(branch: GoalBranch, tip: string, watcher: Watcher, only?: Change): Promise<boolean> {
  const { repository, verifier, isUnsaved } = branch.shared;
  const { git } = repository;
  const status = await git.list('status', '--porcelain', '-z', '--no-renames', '-uall', '--ignore-submodules=dirty');
  if (status.length === 0) return false;
  const uncommitted = new Set(status.map((line) => line.slice(3)));
  const changes = only ? [only] : branch.changesIn();
  const { commits } = await branch.plan(tip);
  const fitting = branch.changesIn(commits);
  for (const { base, head } of changes.filter((change) => !fitting.includes(change)))
    if ((await git.changedPaths(base, head)).some((file) => uncommitted.has(file))) return true;
  const commit = commits.findLast(({ change }) => !only || change === only.id)?.commit;
  if (commit === undefined) return false;
  if ((await obstacleTo(repository, { ref: branch.target.ref, tip, commit }, isUnsaved)) !== undefined) return true;
  return (await verifier.failureOf(commit, branch.rulesFor(changes), watcher)) !== undefined;
}

/** From now on the goal follows the user's branch. No agent should be paid to do without uncommitted work that it needs. */
async function leaveStart(branch: GoalBranch, tip: string, watcher: Watcher, only?: Change): Promise<void> {
  const { goal, target, shared } = branch;
  if (target.hasUncommitted && (await needsUncommitted(branch, tip, watcher, only)))
    throw new Obstacle('It builds on your uncommitted work, which does not land with it. Commit that first.');
  await shared.goals.record({
    kind: 'aimed',
    id: goal.id,
    target: { ref: target.ref, branch: target.branch, uncommitted: target.uncommitted },
  });
}

/** Moves the user's branch to the goal's in one step, if that has just these changes, as they are now. */
export function landTogether(branch: GoalBranch, workspaces: ChangeWorkspace[], watcher: Watcher): Promise<Verdict> {
  const { goal, target, shared } = branch;
  const changes = workspaces.map(({ change }) => change);
  const heads = changes.map(({ head }) => head);
  let stack: Stack | undefined;
  const commitOf = ({ id }: Change): string => stack?.commits.find(({ change }) => change === id)?.commit ?? '';

  async function land(): Promise<Verdict> {
    const verdict = await shared.queue.enter({
      ...{ ...watcher, changes, ref: target.ref, rules: branch.rulesFor(changes) },
      async build(tip, turn) {
        stack = await branch.settle(tip, turn);
        const present = branch.changesIn(stack.commits);
        const differing = [
          ...changes.filter((change, at) => !isOnBranch(change, goal) || change.head !== heads[at]),
          ...present.filter((change) => !changes.includes(change)),
        ];
        if (differing.length === 0) return { commit: tipOf(stack) };
        const ids = listed(differing.map(({ id }) => id));
        throw new Obstacle(`${ids} or ${branchName(target.ref)} has changed meanwhile. Land the goal again.`);
      },
      async isCurrent() {
        for (const workspace of workspaces) await workspace.seal({ again: true });
        return changes.every(({ head }, at) => head === heads[at]);
      },
      async intend({ tip, commit: upTo }) {
        const moves = changes.map((change) => ({
          id: change.id,
          move: { tip, commit: commitOf(change), head: change.head, upTo },
        }));
        await Promise.all(moves.map((move) => shared.record({ kind: 'intended', ...move })));
      },
    });
    if (verdict.kind !== 'landed') return verdict;
    const { verified } = verdict;
    await Promise.all(
      changes.map((change) => shared.record({ kind: 'moved', id: change.id, commit: commitOf(change), verified })),
    );
    await branch.retire();
    return verdict;
  }

  // No author takes a turn meanwhile.
  return workspaces.reduce(
    (inner, { turn }) =>
      () =>
        turn.run(inner, watcher.signal),
    land,
  )();
}
