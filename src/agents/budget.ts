import type { Problem } from '../config/problem';
import type { Allowance } from '../remote/protocol';
import { withCommas } from '../system/numbers';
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
  usage: string;
}

/** A figure that no part reports stays unknown. */
export function sumSpend(spends: Spend[]): Spend {
  const sum: Spend = {};
  for (const spend of spends) {
    for (const figure of FIGURES) if (spend[figure] !== undefined) sum[figure] = (sum[figure] ?? 0) + spend[figure];
  }
  return sum;
}

export function withTokens(spend: Spend, inputTokens: number): Spend {
  return inputTokens === 0 ? spend : { ...spend, inputTokens: (spend.inputTokens ?? 0) + inputTokens };
}

export function spendSince(before: Spend, after: Spend): Spend {
  const growth: Spend = {};
  for (const figure of FIGURES) if (after[figure] !== undefined) growth[figure] = after[figure] - (before[figure] ?? 0);
  return growth;
}

export function allowanceLeft({ inputTokens = 0, outputTokens = 0, costUsd = 0 }: Spend, budget: Budget): Allowance {
  const { maxTokenBudget, maxCostBudget } = budget;
  return {
    tokens: maxTokenBudget ? maxTokenBudget - inputTokens - outputTokens : undefined,
    costUsd: maxCostBudget ? maxCostBudget - costUsd : undefined,
  };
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
  const usage =
    tokenShare >= costShare
      ? `${withCommas(tokens)} of ${withCommas(maxTokenBudget)} tokens (maxTokenBudget)`
      : `$${Number(costUsd.toFixed(4))} of $${maxCostBudget} (maxCostBudget)`;
  return { exceeded: share > 1, usage };
}

/** The budget over one EA's tree, as something for the user to see. `name` is given where there are several EAs. */
export function budgetProblems(
  { id: ea, spent }: { id: number; spent: Spend },
  limits: Budget,
  name?: string,
): Problem[] {
  const alarm = budgetAlarm(spent, limits);
  if (!alarm) return [];
  const whose = name === undefined ? '' : ` of "${name}"`;
  const advice =
    'Raise it under "limits", or start again from 0 with "Cadre: Reset Budget" or "cadre call reset_budget".';
  const message = alarm.exceeded
    ? `The budget${whose} is spent: ${alarm.usage}. No turn starts. ${advice}`
    : `The agents${whose} have used ${alarm.usage}.`;
  return [{ severity: alarm.exceeded ? 'error' : 'warning', budget: true, ea, message }];
}
