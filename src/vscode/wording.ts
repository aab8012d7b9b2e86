import type { AgentView, Hold, Spend } from '../org/view';

export function titleOf({ parent, name }: AgentView): string {
  return parent === undefined ? 'Executive assistant' : name;
}

export const HOLD_LABELS: Record<Hold['kind'], string> = {
  missing: 'Not installed',
  'sign-in': 'Needs sign-in',
  crashed: 'Crashed',
  failed: 'Failed',
  interrupted: 'Interrupted',
  paused: 'Paused',
};

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

function dollars(amount: number): string {
  return amount > 0 && amount < 0.01 ? '<$0.01' : `$${amount.toFixed(2)}`;
}

/** Cost where it is known, else tokens. In a sum, `+` says that some agents report no cost. */
export function spendText(spends: Spend[]): string | undefined {
  const active = spends.filter((spend) => (spend.costUsd ?? spend.inputTokens) !== undefined);
  const costs = active.flatMap(({ costUsd }) => costUsd ?? []);
  if (costs.length > 0) return dollars(costs.reduce((a, b) => a + b)) + (costs.length < active.length ? '+' : '');
  const tokens = active.reduce((sum, { inputTokens = 0, outputTokens = 0 }) => sum + inputTokens + outputTokens, 0);
  return active.length > 0 ? `${compact.format(tokens)} tokens` : undefined;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** Labels draw `$(name)` as an icon, and notifications draw `[text](command:…)` as a link. Agent text may do neither. */
export function inert(text: string): string {
  return text.replace(/\$\(/g, '$\u200B(').replace(/\]\(/g, ']\u200B(');
}
