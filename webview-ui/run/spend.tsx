import type { ReactNode } from 'react';
import type { Spend } from '../../src/agents/view';
import type { RunHead } from '../../src/teams/view';
import { Link } from '../shared/links';
import { BudgetMeter } from '../shared/meter';
import { Scrollable } from '../shared/scrollable';
import { compact, dollars, tokensOf } from '../shared/wording/figures';
import { useRun } from './run-context';

export function SpendSheet({ run }: { run: RunHead }): ReactNode {
  const actions = useRun();
  const { members, spend, budget, costIsPartial } = run;
  const partial = costIsPartial && spend.costUsd !== undefined;
  return (
    <Scrollable className="sheet">
      <div className="budgets">
        <Budget name="Token budget" used={tokensOf(spend)} limit={budget.maxTokens} word={compact} />
        <Budget name="Cost budget" used={spend.costUsd} limit={budget.maxCost} word={dollars} />
      </div>
      <table>
        <thead>
          <tr>
            <th>Agent</th>
            <th>Backend</th>
            <th className="figure">Tokens in</th>
            <th className="figure">Tokens out</th>
            <th className="figure">Cost</th>
          </tr>
        </thead>
        <tbody>
          {members.map(({ name, key, coordinator, backendLabel, spend: own }, index) => (
            <tr key={index}>
              <th scope="row">
                {key === undefined ? (
                  name
                ) : (
                  <Link title={`Open the chat of ${name}`} onOpen={() => actions.act('openChat', { key })}>
                    {name}
                  </Link>
                )}
                {coordinator && name !== 'coordinator' && <span className="dim"> (coordinator)</span>}
              </th>
              <td>{backendLabel}</td>
              <Figures spend={own} />
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row" colSpan={2}>
              Total
            </th>
            <Figures spend={spend} partial={partial} />
          </tr>
        </tfoot>
      </table>
      {partial && <p className="dim">Some agents report no cost, so the real total is higher.</p>}
      {budget.maxTokens === undefined && budget.maxCost === undefined && (
        <p className="dim">
          This run has no budget. A team file sets one with <code>maxTokenBudget</code> or <code>maxCostBudget</code>.
        </p>
      )}
    </Scrollable>
  );
}

function Figures({ spend, partial }: { spend: Spend; partial?: boolean }): ReactNode {
  const { inputTokens, outputTokens, costUsd } = spend;
  const cost = costUsd === undefined ? undefined : dollars(costUsd) + (partial ? '+' : '');
  return [inputTokens?.toLocaleString('en'), outputTokens?.toLocaleString('en'), cost].map((figure, index) => (
    <td key={index} className="figure">
      {figure ?? <span className="dim">unknown</span>}
    </td>
  ));
}

interface BudgetProps {
  name: string;
  used?: number;
  limit?: number;
  word: (amount: number) => string;
}

function Budget({ name, used, limit, word }: BudgetProps): ReactNode {
  if (limit === undefined) return null;
  return (
    <div className="card" role="group" aria-label={name}>
      <span className="dim">{name}</span>
      <span>
        <strong className="amount">{used === undefined ? 'Unknown' : word(used)}</strong> of {word(limit)}
      </span>
      <BudgetMeter used={used ?? 0} limit={limit} />
    </div>
  );
}
