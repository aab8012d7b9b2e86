import type { ReactNode } from 'react';
import type { EaView, Overview } from '../../src/agents/overview';
import type { Card } from '../../src/vscode/dashboard/protocol';
import { BudgetMeter } from '../shared/meter';
import { compact, dollars, spendText, tokensOf } from '../shared/wording/figures';

export function Spent({
  ea: { spent },
  cards,
  limits,
}: {
  ea: EaView;
  cards: Card[];
  limits: Overview['settings']['limits'];
}): ReactNode {
  const partial = spent.costUsd !== undefined && spendText(cards.map(({ spend }) => spend))?.endsWith('+');
  const cost = (amount: number) => dollars(amount) + (partial ? '+' : '');
  const budgets = [
    {
      name: 'Cost',
      used: spent.costUsd,
      limit: limits.maxCostBudget,
      word: cost,
      whole: dollars(limits.maxCostBudget),
    },
    {
      name: 'Tokens',
      used: tokensOf(spent),
      limit: limits.maxTokenBudget,
      word: compact,
      whole: compact(limits.maxTokenBudget),
    },
  ].filter(({ used, limit }) => used !== undefined || limit > 0);
  if (budgets.length === 0) return 'No spend reported';
  return budgets.map(({ name, used, limit, word, whole }) => (
    <span
      key={name}
      className="budget"
      title={partial && name === 'Cost' ? 'Some agents report no cost, so the real total is higher.' : undefined}
    >
      {name} <strong>{used === undefined ? 'unknown' : word(used)}</strong>
      {limit > 0 && ` of ${whole}`}
      {limit > 0 && used !== undefined && <BudgetMeter {...{ used, limit }} />}
    </span>
  ));
}
