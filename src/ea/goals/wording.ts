import { dollars, tokensIn } from '../../agents/goal-budget';
import { withCommas } from '../../system/numbers';
import type { GoalStatus, GoalView } from './view';

export const STATUS_WORDS: Record<GoalStatus, string> = {
  working: 'is at work',
  'needs-you': 'needs you',
  ready: 'is ready',
  'in-review': 'is in review',
  landed: 'has landed',
  answered: 'has ended with no change',
  failed: 'has failed',
  discarded: 'was discarded',
};

type Spent = Pick<GoalView, 'spend' | 'limits' | 'costIsPartial'>;

/** "$1.20 of $25", or its tokens where no agent reports a cost. Absent while nothing is reported. */
export function spentText({ spend, limits, costIsPartial }: Spent, partial = 'partial'): string | undefined {
  if (spend.costUsd !== undefined) {
    const limit = limits.costUsd === undefined ? '' : ` of ${dollars(limits.costUsd, { isLimit: true })}`;
    return `${dollars(spend.costUsd)}${limit}${costIsPartial ? ` (${partial})` : ''}`;
  }
  // The first figure in a locale loads that locale's data, which a team of plain commands should not pay for.
  if (tokensIn(spend) === 0) return undefined;
  const figures = [tokensIn(spend), limits.tokens].flatMap((figure) =>
    figure === undefined ? [] : withCommas(figure),
  );
  return `${figures.join(' of ')} tokens`;
}
