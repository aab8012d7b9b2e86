import { createHash } from 'node:crypto';
import type { Changes } from './changes';
import { isOnBranch } from './goals/membership';
import { currentReview, hasLost } from './opinions/state';
import { branchName } from './repository';
import { allFlags, branchOf, holdOf, isClosed, type Change } from './state';
import type { ChangeView } from './view';

/** How many closed changes the views are given. */
const RECENT = 10;

export function changeViewOf(changes: Changes, change: Change): ChangeView {
  const { id, title, agent, ea, run, task, status, at, reason, verified, parent, commit } = change;
  const sight = isClosed(change) ? undefined : changes.conflictDetector.sightOf(change);
  const conflicts = isClosed(change) ? [] : changes.conflictDetector.conflictsOf(id);
  const seen = [
    change.base,
    change.head,
    commit,
    sight?.revision,
    ...change.reviews.map(({ head, verdict }) => head + verdict),
    ...change.accepted,
    ...change.comments.map((each) => each.id),
  ];
  return {
    ...{ id, title, agent, ea, run, task, status, at, reason, verified, parent, commit },
    goal: change.goal,
    isOnGoalBranch: isOnBranch(change, changes.goals.find(change.goal)),
    changedTests: change.oldTests !== undefined,
    held: isClosed(change) ? undefined : holdOf(change),
    waits: status === 'pending' || status === 'blocked' || (status === 'stopped' && change.isFinished),
    kept: change.kept,
    branch: branchOf(change),
    target: branchName(change.ref),
    after: change.after.flatMap(({ id: other, isStacked }) => {
      const { status: now } = changes.get(other);
      return now === 'landed' || (isStacked && isClosed({ status: now })) ? [] : other;
    }),
    worktree: change.hasWorktree ? changes.rootOf(change) : undefined,
    files: sight?.files ?? change.files,
    revision: createHash('sha256').update(seen.join()).digest('hex').slice(0, 12),
    flags: allFlags(change),
    conflicts: conflicts.map((conflict) => ({ ...conflict, agent: changes.get(conflict.change).agent })),
    comments: [...change.comments],
    review: reviewViewOf(change),
    rival: change.rival,
    choice: change.choice,
  };
}

function reviewViewOf(change: Change): ChangeView['review'] {
  const review = change.reviews.at(-1);
  const round = change.reviews.filter((each) => each === review || each.verdict !== 'none').length;
  return review && { ...review, round, isCurrent: review === currentReview(change) };
}

/** Oldest first: all that are open, the attempts that could take their place, and the latest that landed or were undone. */
export function shownChanges(changes: Changes): ChangeView[] {
  const { all } = changes;
  const past = all.filter(({ status, parent }) => (status === 'landed' || status === 'undone') && parent === undefined);
  const last = changes.state.landings.at(-1)?.change;
  const recent = new Set(past.sort((a, b) => a.at - b.at).slice(-RECENT));
  const isSpare = (change: Change): boolean =>
    hasLost(change) && change.status === 'discarded' && !isClosed(changes.get(change.choice?.winner ?? ''));
  return all
    .filter((change) => !isClosed(change) || isSpare(change) || recent.has(change) || change.id === last)
    .map((change) => changeViewOf(changes, change));
}
