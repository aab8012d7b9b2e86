import type { Problem } from '../config/problem';
import type { Spend } from './view';

const WARN_AT = 0.8;
const FIGURES = ['inputTokens', 'outputTokens', 'costUsd'] as const;

/** Absent or 0: no limit. */
export interface Budget {
  maxTokenBudget?: number;
  maxCostBudget?: number;
}

export interface BudgetAlarm {
  exceeded: boolean;
  /** "820 of 1,000 tokens (maxTokenBudget)" */
  standing: string;
}

/** A figure that no part reports stays unknown. */
export function sumSpend(spends: Spend[]): Spend {
  const sum: Spend = {};
  for (const spend of spends) {
    for (const figure of FIGURES) if (spend[figure] !== undefined) sum[figure] = (sum[figure] ?? 0) + spend[figure];
  }
  return sum;
}

export function spendSince(before: Spend, after: Spend): Spend {
  const growth: Spend = {};
  for (const figure of FIGURES) if (after[figure] !== undefined) growth[figure] = after[figure] - (before[figure] ?? 0);
  return growth;
}

/** From 80% of a limit on. Exactly at the limit it is not yet exceeded. */
export function budgetAlarm(
  { inputTokens = 0, outputTokens = 0, costUsd = 0 }: Spend,
  budget: Budget,
): BudgetAlarm | undefined {
  const { maxTokenBudget = 0, maxCostBudget = 0 } = budget;
  const tokens = inputTokens + outputTokens;
  const tokenShare = maxTokenBudget > 0 ? tokens / maxTokenBudget : 0;
  // Rounded, so that 0.1 + 0.2 does not exceed 0.3.
  const costShare = maxCostBudget > 0 ? Number((costUsd / maxCostBudget).toFixed(9)) : 0;
  const share = Math.max(tokenShare, costShare);
  if (share < WARN_AT) return undefined;
  const standing =
    tokenShare >= costShare
      ? `${tokens.toLocaleString('en-US')} of ${maxTokenBudget.toLocaleString('en-US')} tokens (maxTokenBudget)`
      : `$${Number(costUsd.toFixed(4))} of $${maxCostBudget} (maxCostBudget)`;
  return { exceeded: share > 1, standing };
}

/** The budget over all of a folder's agents, as something for the user to see. */
export function budgetProblems(spent: Spend, limits: Budget): Problem[] {
  const alarm = budgetAlarm(spent, limits);
  if (!alarm) return [];
  const advice =
    'Raise it under "limits", or start again from 0 with "Cadre: Reset Budget" or "cadre call reset_budget".';
  return alarm.exceeded
    ? [
        {
          severity: 'error',
          budget: true,
          message: `The budget is spent: ${alarm.standing}. No turn starts. ${advice}`,
        },
      ]
    : [{ severity: 'warning', budget: true, message: `The agents have used ${alarm.standing}.` }];
}
