import type { Spend } from '../../../src/org/view';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function compact(count: number): string {
  return COMPACT.format(count);
}

/** The cost where the agent reports one, else its tokens, else nothing. */
export function spendText({ costUsd, inputTokens, outputTokens }: Spend): string | undefined {
  if (costUsd !== undefined) return costUsd > 0 && costUsd < 0.01 ? '<$0.01' : `$${costUsd.toFixed(2)}`;
  if (inputTokens === undefined && outputTokens === undefined) return undefined;
  return `${compact((inputTokens ?? 0) + (outputTokens ?? 0))} tokens`;
}

export function spendDetail({ costUsd, inputTokens, outputTokens }: Spend): string {
  return [
    inputTokens !== undefined && `${inputTokens.toLocaleString('en')} tokens in`,
    outputTokens !== undefined && `${outputTokens.toLocaleString('en')} tokens out`,
    costUsd === undefined ? 'This agent reports no cost' : `$${costUsd.toFixed(4)}`,
  ]
    .filter(Boolean)
    .join('\n');
}
