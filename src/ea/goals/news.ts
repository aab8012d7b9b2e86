import { createHash } from 'node:crypto';
import { hasFault } from '../../agents/hierarchy';
import { revisionOf } from '../../changes/goals/membership';
import type { Goal, GoalNews } from '../../changes/goals/state';
import { oneLine } from '../../system/excerpt';
import type { GoalProgress } from './progress';
import type { GoalView } from './view';
import { spentText, STATUS_WORDS } from './wording';

/** What the user should hear of a goal that is at rest, if anything. */
export function newsOf(goal: Goal, view: GoalView, progress: GoalProgress): GoalNews | undefined {
  const { status, title, verified, problems, isOutOfBudget, pull, pullRequest } = view;
  const { changes, members, run } = progress;
  const isPullNews = status === 'in-review' || pull?.state === 'merged' || pull?.state === 'closed';
  const isGreen = pull !== undefined && pull.checks.length > 0 && pull.checks.every(({ state }) => state === 'passed');
  // A goal with a branch of its own lands only because a person lands it.
  const isDone = status === 'ready' || (status === 'landed' && !goal.stack) || isPullNews;
  const isStuck = status === 'needs-you' || status === 'failed';
  const wasCalledOff =
    run?.phase === 'cancelled' ||
    run?.phase === 'interrupted' ||
    members.some(({ agent }) => agent.hold?.kind === 'interrupted');
  if (!isDone && !isOutOfBudget && (!isStuck || wasCalledOff)) return undefined;

  const isHeld = isStuck && members.some(({ agent }) => hasFault(agent) || agent.hold?.kind === 'paused');
  const cause = isOutOfBudget ? 'budget' : run?.phase === 'failed' ? 'run' : isHeld ? 'agent' : undefined;
  // Each key identifies the work, so that a new question about a goal that is ready does not announce the goal again.
  const facts = isOutOfBudget
    ? [view.limits]
    : isPullNews
      ? [pull?.reviews, isGreen && goal.pull?.head]
      : isDone
        ? changes.map(revisionOf)
        : [problems, changes.length > 0 ? changes.map(({ at }) => at) : [goal.askedAt, run?.endedAt]];
  const id = createHash('sha256')
    .update(JSON.stringify([status, facts]))
    .digest('hex')
    .slice(0, 12);
  const spent = spentText(view);
  const detail = isOutOfBudget
    ? 'Its budget is spent, and its work is kept.'
    : isPullNews
      ? pull?.summary
      : isDone
        ? `It is ${verified ? 'verified' : 'unverified'}.`
        : oneLine(problems[0] ?? goal.answer?.error ?? '', 200);
  const text = [`The goal "${title}" ${STATUS_WORDS[status]}.`, detail, spent && `It has used ${spent}.`, pullRequest];
  return { id, at: Date.now(), status, cause, text: text.filter(Boolean).join(' ') };
}
