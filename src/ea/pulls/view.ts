import { isInReview, isPushed, type Pull, type PullView } from '../../changes/pulls/state';
import type { Goal } from '../../changes/goals/state';
import { listed } from '../../changes/wording';
import type { Check } from '../../forges/forge';

const CHECK_WORDS: Record<Check['state'], string> = {
  failed: 'failed',
  stopped: 'stopped',
  pending: 'running',
  passed: 'passed',
};

export function pullViewOf(pull: Pull | undefined): PullView | undefined {
  if (!isPushed(pull)) return undefined;
  const { number, seen, route, ending, left, trouble } = pull;
  const { reviews = [], comments = [] } = seen ?? {};
  const { checks = [], hasConflicts = false } = (seen?.head === pull.head ? seen : undefined) ?? {};
  const counts = Object.entries(CHECK_WORDS).flatMap(([state, word]) => {
    const names = checks.flatMap((check) => (check.state === state ? check.name : []));
    return names.length === 0 ? [] : `${names.length} ${word}${state === 'failed' ? ` (${listed(names)})` : ''}`;
  });
  const by = (verdict: string): string =>
    listed(reviews.flatMap((review) => (review.verdict === verdict ? review.author : [])));
  const sentences = ending
    ? [
        { merged: 'It was merged.', closed: 'It was closed.', 'given-up': 'Cadre no longer follows it.' }[ending],
        ending !== 'merged' && `Its work stays on ${route.branch}.`,
        left.length > 0 && `Work that was never pushed is kept on ${listed(left)}.`,
      ]
    : [
        !route.forge &&
          `${route.branch} is pushed to ${route.pushRemote}, where you can open a pull request for ${route.base}.`,
        number !== undefined && (counts.length > 0 ? `Checks: ${counts.join(', ')}.` : 'No check has reported yet.'),
        hasConflicts && 'It conflicts with its base.',
        by('changes-requested') && `Changes requested by ${by('changes-requested')}.`,
        by('approved') && `Approved by ${by('approved')}.`,
        trouble?.isMild && trouble.message,
      ];
  return {
    number,
    state: ending ?? 'open',
    checks,
    reviews,
    comments,
    hasConflicts,
    summary: sentences.filter(Boolean).join(' '),
  };
}

/** The problems that only the user can fix, once the goal has stopped working. */
export function pullProblems({ id, pull }: Goal, maxRetries: number): string[] {
  const trouble = pull?.trouble && !pull.trouble.isMild ? [pull.trouble.message] : [];
  if (!isInReview(pull) || pull.repairs.length > 0) return trouble;
  const { checks = [], hasConflicts } = (pull.seen?.head === pull.head ? pull.seen : undefined) ?? {};
  const again = `"cadre resume ${id}" gives it to an agent again.`;
  const failing = checks.flatMap(({ id: run, name, state }) => {
    const tries = pull.tries.get(name) ?? 0;
    if (state !== 'failed' || (!pull.handled.has(run) && tries < maxRetries)) return [];
    const why = pull.handled.has(run) ? 'its repair has changed nothing' : 'no retry is left (landing.maxRetries)';
    return `The check "${name}" fails, and ${why}. ${again}`;
  });
  const isMergeGivenUp = hasConflicts && [...pull.handled].some((key) => key.startsWith(`merge-${pull.head}`));
  return [
    ...trouble,
    ...failing,
    ...(isMergeGivenUp ? [`Its pull request still conflicts with its base. ${again}`] : []),
    ...(pull.unanswered.length > 0 ? [`An agent has left a review comment unanswered. ${again}`] : []),
  ];
}
