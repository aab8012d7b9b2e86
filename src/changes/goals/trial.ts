import path from 'node:path';
import { Refusal } from '../../operations/refusal';
import { worktreesIn } from '../owner';
import { isInReview } from '../pulls/state';
import { Worktree } from '../worktree';
import type { GoalBranch } from './branch';

/** The checkout in which the user tries a goal. No change's id begins like its name. */
function trialOf({ goal, shared }: GoalBranch): Worktree {
  return new Worktree(shared.repository, path.join(worktreesIn(shared.services.stateDir), `_try-${goal.id}`));
}

/** Checks the goal's branch out, and gives the folder. It runs nothing there, and moves with the branch as any checkout does. */
export async function openTrial(branch: GoalBranch, signal: AbortSignal): Promise<string> {
  const worktree = trialOf(branch);
  if (worktree.exists) return worktree.folder;
  const { pull } = branch.goal;
  const name = isInReview(pull) ? pull.route.branch : branch.target.branch;
  if ((await branch.shared.repository.git.resolve(`refs/heads/${name}`)) === undefined)
    throw new Refusal(`The goal ${branch.goal.id} has no branch to try. It has one while a change is ready to land.`);
  await worktree.create(name, branch.rulesFor(branch.changesIn()).copy, signal);
  return worktree.folder;
}

/** Removes that checkout, unless it has uncommitted work of the user's. */
export async function closeTrial(branch: GoalBranch): Promise<void> {
  const worktree = trialOf(branch);
  if (worktree.exists && (await worktree.treeId()) === (await worktree.git.treeOf('HEAD'))) await worktree.remove();
}
