import type { Org } from '../../agents/org';
import { refOf } from '../../changes/checkout';
import type { Git } from '../../changes/git';
import { takeAmendments } from '../../changes/goals/amendments';
import type { GoalBranch } from '../../changes/goals/branch';
import { bringUpToDate, landTogether } from '../../changes/goals/land';
import { lookAtGoal } from '../../changes/goals/look';
import { isOnBranch } from '../../changes/goals/membership';
import type { Goal } from '../../changes/goals/state';
import { isInReview } from '../../changes/pulls/state';
import { branchName } from '../../changes/repository';
import { isClosed, type Change } from '../../changes/state';
import type { Verdict } from '../../changes/verdict';
import { listed } from '../../changes/wording';
import { Refusal } from '../../operations/refusal';
import { StoreError } from '../../store/journal';
import type { GoalWork } from './goal-work';

export interface GoalLanding {
  /** The user's branch has moved. */
  landed: boolean;
  commit?: string;
  message: string;
}

const HAS_CHANGED = 'It has changed since you looked. Look at it, and then land it again.';

interface Context {
  org: Pick<Org, 'changes'>;
  goals: GoalWork;
}

/**
 * Lands what a goal's branch has, after bringing it up to date. What lands is what the user could have seen: if that adds
 * anything to the branch, they have to land it again. `seen` has the tip of that branch as they saw it, or the tree of
 * all the goal's work, which may be ahead of the branch.
 */
export function landGoal(
  { org: { changes }, goals: work }: Context,
  goal: Goal,
  seen: { tip?: string; tree?: string },
): Promise<GoalLanding> {
  const notLanded = (why: string): GoalLanding => ({ landed: false, message: `It has not landed. ${why}` });
  const open = (): Change[] => changes.goals.changesOf(goal).filter((change) => !isClosed(change));

  async function land(signal: AbortSignal): Promise<GoalLanding> {
    if (isInReview(goal.pull))
      throw new Refusal(
        `The goal ${goal.id} lands when its pull request is merged. Cadre never merges one, so merge it yourself. ${goal.pull.url ?? ''}`.trim(),
      );
    const branch = await work.branchOf(goal);
    const reopened = await work.reopen(goal);
    if (!branch || open().length === 0) throw new Refusal(`Nothing of the goal ${goal.id} is left to land.`);
    const { git } = branch.shared.repository;
    if ((await git.resolve(branch.target.ref)) === undefined) return notLanded(await retarget(branch, open()));
    if (seen.tip !== undefined && seen.tip !== (await git.resolve(branch.ref))) return notLanded(HAS_CHANGED);
    await takeAmendments(branch);
    const shown = await branch.shownHeads();
    // The user has landed exactly this work before, so it counts as seen.
    for (const change of reopened) if (await isAsLanded(git, change)) shown.set(change, change.head);
    for (const change of open()) await (await changes.workspaceOf(change)).trySeal();
    const wasReady = branch.changesIn();
    const heads = new Map(open().map((change) => [change, change.head]));
    const look = seen.tree === undefined ? undefined : await lookAtGoal(branch);
    if (seen.tree !== undefined) {
      if (look?.tree !== seen.tree) return notLanded(HAS_CHANGED);
      for (const [change, head] of heads) if (look.changes.includes(change)) shown.set(change, head);
    }

    const obstacle = await work.busyWith(goal, async () => {
      const verdict = await bringUpToDate(branch, { signal });
      if (!verdict)
        await work.offerMissing(
          goal,
          signal,
          ({ status, isFinished }) => status !== 'failed' && !isClosed({ status }) && isFinished,
        );
      return verdict;
    });
    if (obstacle) return notLanded(reasonOf(obstacle));
    await work.awaitRest(goal, signal);

    const ready = branch.changesIn().filter((change) => isOnBranch(change, goal));
    const lost = wasReady.filter((change) => !isClosed(change) && !ready.includes(change));
    const repaired = ready.filter((change) => heads.get(change) !== change.head);
    const target = branchName(branch.target.ref);
    if (lost.length > 0) return notLanded(`${idsOf(lost)} cannot be applied to the latest ${target}.`);
    if (repaired.length > 0)
      return notLanded(
        `${idsOf(repaired)} had to be repaired to fit the latest ${target}. Look at the goal, and then land it again.`,
      );
    const unseen = ready.filter((change) => shown.get(change) !== change.head);
    if (unseen.length > 0)
      return notLanded(
        `The goal's branch has only now gained the latest work of ${idsOf(unseen)}. Look at the goal, and then land it again. "cadre land CHANGE --discard" leaves a change out.`,
      );
    // A change that stays out may have hidden lines of one that lands.
    const lands = (id: string): boolean => ready.some((change) => change.id === id);
    const mixed = [...(look?.authors ?? [])].flatMap(([path, ids]) =>
      ids.some(lands) && !ids.every(lands) ? path : [],
    );
    if (mixed.length > 0)
      return notLanded(
        `A change that is not ready also edits ${listed(mixed)}, so what would land is not what you saw. Fix or discard that change first.`,
      );
    if (open().length === 0) return { landed: true, message: `${target} has all of it already.` };
    if (ready.length === 0) return notLanded('None of its changes is ready.');
    const workspaces = await Promise.all(ready.map((change) => changes.workspaceOf(change)));
    const verdict = await work.busyWith(goal, () => landTogether(branch, workspaces, { signal }));
    if (verdict.kind !== 'landed') return notLanded(reasonOf(verdict));
    const checked = verdict.verified ? 'passed `verify`' : 'is unverified (no `verify` is set)';
    return {
      landed: true,
      commit: verdict.commit,
      message: `It ${checked} and has landed on ${target}, which is now at ${verdict.commit.slice(0, 8)}.`,
    };
  }

  return work.attend(goal, () =>
    changes.track((signal) =>
      land(signal).catch((error: unknown) => {
        if (!signal.aborted || error instanceof StoreError) throw error;
        return notLanded(`It was stopped. "cadre resume ${goal.id}" goes on with what is unfinished.`);
      }),
    ),
  );
}

/** The user has not said that it may land on the branch that they are on now, so this only moves it there. */
async function retarget({ goal, target, shared }: GoalBranch, changes: Change[]): Promise<string> {
  const ref = await refOf(shared.repository.git);
  await shared.goals.record({ kind: 'aimed', id: goal.id, target: { ...target, ref } });
  for (const { id } of changes) await shared.record({ kind: 'retargeted', id, ref });
  return `${branchName(target.ref)} no longer exists. Land the goal again to put it on ${branchName(ref)}.`;
}

/** Whether a reopened change is still exactly what had landed. */
async function isAsLanded(git: Git, { head, onto }: Change): Promise<boolean> {
  return (await git.resolve(`${head}^`)) === onto;
}

function idsOf(changes: Change[]): string {
  return listed(changes.map(({ id }) => id));
}

function reasonOf(verdict: Verdict): string {
  if (verdict.kind === 'failed') return `It fails \`verify\`. ${verdict.advice ?? ''} ${verdict.evidence}`;
  return ('reason' in verdict && verdict.reason) || '';
}
