import fs from 'node:fs';
import path from 'node:path';
import { Refusal } from '../operations/refusal';
import type { Dependency } from './events';
import type { Floor, GoalBranch } from './goals/branch';
import { isOnBranch } from './goals/membership';
import { hasLanded, independent } from './history';
import { join } from './merge';
import { branchName, type Repository } from './repository';
import type { Shared } from './shared';
import type { Change } from './state';
import { listed } from './wording';

export function stackedWork({ changes }: Floor): Dependency[] {
  return changes.map(({ id, head, timesLanded }) => ({ id, head, timesLanded, isStacked: true }));
}

/**
 * Where a change begins: on all that its goal has so far if it `seesGoal`, and otherwise on the tip of `ref`, with whatever
 * of the dependencies' work has not landed yet.
 */
export async function startingPoint(
  { repository: { git }, state }: Shared,
  { ref, after: dependencies, seesGoal }: { ref: string; after: Change[]; seesGoal: boolean },
  branch: GoalBranch | undefined,
): Promise<Pick<Change, 'start' | 'onto' | 'after'>> {
  const usersTip = await git.resolve(ref);
  if (usersTip === undefined)
    throw new Refusal(`The branch ${branchName(ref)}, which the work is for, no longer exists.`);
  const isInFloor = (work: Change): boolean =>
    isOnBranch(work, branch?.goal) || work.status === 'landed' || work.status === 'empty';
  if (branch && seesGoal && dependencies.every(isInFloor)) {
    const floor = await branch.floor(usersTip);
    return { start: floor.commit, onto: floor.commit, after: stackedWork(floor) };
  }
  const tip = branch?.start ?? usersTip;
  const after: Change['after'] = [];
  for (const { id, head, timesLanded, status, after: earlier } of dependencies) {
    if (status === 'discarded' || status === 'undone')
      throw new Refusal(`It builds on the change ${id}, which was ${status}.`);
    for (const work of [
      ...earlier,
      ...(status === 'empty' || status === 'landed' ? [] : [{ id, head, timesLanded }]),
    ]) {
      if (!after.some((known) => known.head === work.head) && !(await hasLanded(git, state, work))) after.push(work);
    }
  }
  const unstacked = after.filter(({ isStacked }) => !isStacked);
  const [first] = unstacked;
  if (!first) return { start: tip, onto: tip, after };

  const heads = await independent(
    git,
    unstacked.map(({ head }) => head),
  );
  let [start = first.head] = heads;
  for (const { id, head } of unstacked.filter((work) => heads.includes(work.head, 1))) {
    const joined = await join(git, start, head, `Build on ${id}`);
    if ('conflicts' in joined) {
      throw new Refusal(
        `The changes that it builds on (${after.map((work) => work.id).join(', ')}) conflict in ${listed(joined.conflicts)}. Land them first, then try again.`,
      );
    }
    start = joined.commit;
  }
  const onto = state.changes.get(first.id)?.onto ?? tip;
  const current = (await git.isAncestor(onto, tip))
    ? await join(git, start, tip, `Catch up with ${branchName(ref)}`)
    : undefined;
  // Otherwise the dependencies have to catch up first, which landing them sees to.
  return current && 'commit' in current ? { start: current.commit, onto: tip, after } : { start, onto, after };
}

/** What of the user's checkout a new worktree lacks, in sentences. */
export async function leftOut({ git, root }: Repository, setup: string): Promise<string[]> {
  const status = await git.listOnce('status', '--porcelain', '-z', '--no-renames', '--ignore-submodules=dirty');
  // Cadre reads its own settings from the checkout.
  const files = status.map((line) => line.slice(3)).filter((file) => !/(?:^|\/)\.cadre\//.test(file));
  const lacksSubmodules = fs.existsSync(path.join(root, '.gitmodules')) && !setup.includes('submodule');
  return [
    ...(files.length > 0
      ? [`Your uncommitted work in ${listed(files)} is left out: a worktree starts from the last commit.`]
      : []),
    ...(lacksSubmodules
      ? ['Submodules are empty in a worktree. If they are needed, add "git submodule update --init" to `setup`.']
      : []),
  ];
}
