import type { LandingSettings } from '../../config/landing';
import type { Choice, Review } from '../events';
import type { Change, LandingState } from '../state';

/** The reviews that are kept of one change. */
const REVIEWS_KEPT = 10;

/** A backend, or with `isInTeam` an agent of the change's team. */
export interface Referee {
  name: string;
  isInTeam: boolean;
}

/** A team that an agent has started cannot replace the user's reviewer. A worker's worker is reviewed with its parent. */
export function reviewerOf(
  { parent, reviewer, byAgent }: Change,
  settings: Pick<LandingSettings, 'reviewer'>,
): Referee | undefined {
  if (parent !== undefined) return undefined;
  if (reviewer !== undefined && !(byAgent && settings.reviewer !== '')) return { name: reviewer, isInTeam: true };
  return settings.reviewer === '' ? undefined : { name: settings.reviewer, isInTeam: false };
}

/** The review of the change as it is now. One that its author has had a turn on is no longer the last word. */
export function currentReview({ reviews, head, isReviewAnswered }: Change): Review | undefined {
  const last = reviews.at(-1);
  return last?.head === head && (last.verdict === 'approved' || !isReviewAnswered) ? last : undefined;
}

export function awaitsReview(change: Change, settings: Pick<LandingSettings, 'reviewer'>): boolean {
  return reviewerOf(change, settings) !== undefined && currentReview(change)?.verdict !== 'approved';
}

/** Whether it is one of several attempts at a task, of which none has been chosen yet. */
export function awaitsChoice({ rival, choice }: Change): boolean {
  return rival !== undefined && choice === undefined;
}

/** Whether another attempt at its task was chosen. */
export function hasLost({ id, choice }: Pick<Change, 'id' | 'choice'>): boolean {
  return choice !== undefined && choice.winner !== id;
}

/** All attempts at the same task, oldest first. None for a change that is the only one. */
export function rivalsOf({ byGoal }: LandingState, { rival, goal = '' }: Pick<Change, 'rival' | 'goal'>): Change[] {
  return rival ? (byGoal.get(goal) ?? []).filter((each) => each.rival?.contest === rival.contest) : [];
}

/** Whether it has failed because its author and its reviewer do not agree. */
export function isDisputed(change: Change): boolean {
  return change.status === 'failed' && currentReview(change)?.verdict === 'objected';
}

/** Why a change that is at rest waits for a person, for want of a reviewer's approval or of a choice. */
export function opinionHold(change: Change): string | undefined {
  const { status, isFinished } = change;
  const review = currentReview(change);
  if (review && isDisputed(change)) return `Its author and its reviewer, ${review.reviewer}, do not agree.`;
  if (!isFinished || (status !== 'blocked' && status !== 'stopped')) return undefined;
  if (awaitsChoice(change)) return 'It is one of several attempts at its task, and none has been chosen yet.';
  return review && review.verdict !== 'approved' ? `Its reviewer, ${review.reviewer}, has not approved it.` : undefined;
}

export function addReview(change: Change, review: Review): void {
  Object.assign(change, { reviews: [...change.reviews, review].slice(-REVIEWS_KEPT), isReviewAnswered: false });
}

/** One event gives up all the others, so that there is never a moment when two attempts could land. */
export function choose(winner: Change, choice: Choice, state: LandingState): void {
  const replaced = winner.choice?.winner;
  const { id, head, timesLanded } = winner;
  // What builds on the attempt that it replaces would fail, if that were verified before this one has joined.
  for (const change of replaced === undefined ? [] : state.active) {
    const others = change.after.filter((work) => work.id !== id || !work.isStacked);
    if (change.after.some((work) => work.id === replaced))
      change.after = [...others, { id, head, timesLanded, isStacked: true }];
  }
  for (const change of rivalsOf(state, winner)) {
    const undecided = { approval: undefined, lapsedApproval: undefined, feedback: undefined, isCutOff: false };
    change.choice = choice;
    if (change !== winner && change.status !== 'empty')
      Object.assign(change, undecided, { status: 'discarded', reason: `The attempt ${winner.id} was chosen instead.` });
    if (change === winner && change.status === 'discarded')
      Object.assign(change, undecided, { status: 'stopped', isFinished: true, returns: 0, reason: undefined });
  }
}
