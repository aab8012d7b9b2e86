import type { Goal } from '../changes/goals/state';
import type { Chosen } from '../config/live-settings';
import type { Problem } from '../config/problem';
import { DEFAULT_SETTINGS, type Settings } from '../config/settings';
import { withCommas } from '../system/numbers';
import type { Spend } from './view';

/** A figure that is absent has no limit. */
export interface GoalLimits {
  costUsd?: number;
  tokens?: number;
}

interface LimitSettings {
  current: Pick<Settings, 'limits'>;
  chosen: Chosen;
}

type Budgeted = Pick<Goal, 'id' | 'run' | 'budget' | 'renewal' | 'spend'>;

export function tokensIn({ inputTokens = 0, outputTokens = 0 }: Spend): number {
  return inputTokens + outputTokens;
}

/** "$1.20". Whole dollars of a limit are shown as such. */
export function dollars(amount: number, { isLimit = false } = {}): string {
  return `$${isLimit && Number.isInteger(amount) ? amount : amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

/** The size of one budget of a goal's. */
function budgetOf({ run, budget }: Budgeted, { current, chosen: { limits: chosen = {} } }: LimitSettings): GoalLimits {
  const hasDefaults = run === undefined && !chosen.maxCostBudget && !chosen.maxTokenBudget;
  const limit = (key: 'goalCost' | 'goalTokens'): number | undefined => {
    const value = current.limits[key];
    // An untrusted folder can only have lowered it.
    const isSet = chosen[key] !== undefined || value !== DEFAULT_SETTINGS.limits[key];
    return value > 0 && (isSet || hasDefaults) ? value : undefined;
  };
  return { costUsd: budget ?? limit('goalCost'), tokens: limit('goalTokens') };
}

/** The totals past which a goal stops. */
export function limitsOf(goal: Budgeted, settings: LimitSettings): GoalLimits {
  const { costUsd, tokens } = budgetOf(goal, settings);
  const before = goal.renewal?.spend ?? {};
  return { costUsd: costUsd && costUsd + (before.costUsd ?? 0), tokens: tokens && tokens + tokensIn(before) };
}

/** In words, which limit a goal has passed, or would with `moreTokens`, and what going on would add. */
export function overrunOf(
  goal: Budgeted,
  settings: LimitSettings,
  moreTokens = 0,
): { used: string; more: string } | undefined {
  const limits = limitsOf(goal, settings);
  const [cost, tokens] = [goal.spend.costUsd ?? 0, tokensIn(goal.spend) + moreTokens];
  // With a margin, so that 0.1 + 0.2 does not exceed 0.3.
  if (limits.costUsd !== undefined && cost > limits.costUsd + 1e-9) {
    const more = dollars(budgetOf(goal, settings).costUsd ?? 0, { isLimit: true });
    return { used: `${dollars(cost)} of ${dollars(limits.costUsd, { isLimit: true })}`, more };
  }
  if (limits.tokens === undefined || tokens <= limits.tokens) return undefined;
  const inTokens = (amount = 0): string => `${withCommas(amount)} tokens`;
  return {
    used: `${withCommas(tokens)} of ${inTokens(limits.tokens)}`,
    more: inTokens(budgetOf(goal, settings).tokens),
  };
}

export function spentGoalBudget(
  goal: Budgeted | undefined,
  settings: LimitSettings,
  moreTokens = 0,
): Problem | undefined {
  const overrun = goal && overrunOf(goal, settings, moreTokens);
  if (!overrun) return undefined;
  const message = `The goal's budget is spent: ${overrun.used}. Its work is kept. To go on with another ${overrun.more}, run "cadre resume ${goal.id}".`;
  return { severity: 'error', budget: true, message };
}
