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

/** Brings a goal's branch up to date with the user's, which a landing begins with. Gives what is in the way. */
export function bringUpToDate(branch: GoalBranch, watcher: Watcher): Promise<Verdict | undefined> {
  const { shared, target } = branch;
  return shared.queue.inTurn(target.ref, watcher.signal, async (tip) => {
    if (branch.start !== undefined) await leaveStart(branch, tip, watcher);
    await branch.settle(tip, watcher);
    return undefined;
  });
}

/** Work that was done on top of the user's uncommitted work may need that, and no agent should be paid to do without it. */
async function leaveStart(branch: GoalBranch, tip: string, watcher: Watcher): Promise<void> {
  const { goal, target, shared } = branch;
  const { repository, verifier, goals } = shared;
  if (
    target.hasUncommitted &&
    (await repository.git.text('status', '--porcelain', '--ignore-submodules=dirty')) !== ''
  ) {
    const changes = branch.changesIn();
    const stack = await branch.plan(tip);
    const commit = tipOf(stack);
    const fits =
      branch.changesIn(stack.commits).length === changes.length &&
      (await obstacleTo(repository, { ref: target.ref, tip, commit }, shared.isUnsaved)) === undefined &&
      !(await verifier.failureOf(commit, branch.rulesFor(changes), watcher));
    if (!fits)
      throw new Obstacle('It builds on your uncommitted work, which does not land with it. Commit that first.');
  }
  await goals.record({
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
      ...{ ...watcher, ref: target.ref, rules: branch.rulesFor(changes) },
      async build(tip) {
        stack = await branch.settle(tip, watcher);
        const present = branch.changesIn(stack.commits);
        const differing = [
          ...changes.filter((change, at) => !isOnBranch(change, goal) || change.head !== heads[at]),
          ...present.filter((change) => !changes.includes(change)),
        ];
        if (differing.length === 0) return { tip, commit: tipOf(stack) };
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
      onBaseChecked: (tip, failure) => changes[0] && shared.onBaseChecked(changes[0], tip, failure),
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
