import { createHash } from 'node:crypto';
import type { Changes } from './changes';
import { isOnBranch } from './goals/membership';
import { currentReview, hasLost, rivalsOf } from './opinions/state';
import { isPushed } from './pulls/state';
import { branchName } from './repository';
import { allFlags, branchOf, holdOf, isClosed, type Change } from './state';
import type { ChangeView } from './view';

export function changeViewOf(changes: Changes, change: Change): ChangeView {
  const { id, title, agent, ea, run, task, status, at, reason, verified, parent, commit } = change;
  const sight = isClosed(change) ? undefined : changes.conflictDetector.sightOf(change);
  const conflicts = isClosed(change) ? [] : changes.conflictDetector.conflictsOf(id);
  const goal = changes.goals.find(change.goal);
  const isOnGoalBranch = isOnBranch(change, goal);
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
    isOnGoalBranch,
    isForPull: (isPushed(goal?.pull) && goal.pull.ending !== 'merged') || undefined,
    placeOnGoalBranch: isOnGoalBranch ? goal?.stack?.commits.findIndex((each) => each.change === id) : undefined,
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
  const { active, recent, landings } = changes.state;
  const past = recent.filter(({ status }) => status === 'landed' || status === 'undone');
  const last = changes.state.changes.get(landings.at(-1)?.change ?? '');
  const open = [...active].filter((change) => !isClosed(change));
  const spare = open
    .flatMap((change) => rivalsOf(changes.state, change))
    .filter((rival) => hasLost(rival) && rival.status === 'discarded');
  return [...new Set([...open, ...spare, ...past, ...(last ? [last] : [])])]
    .sort((a, b) => a.number - b.number)
    .map((change) => changeViewOf(changes, change));
}
