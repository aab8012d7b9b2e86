import type { Spend } from '../../../src/agents/view';

/** The first `Intl` formatter loads locale data, and the extension imports this file as it activates. */
function lazy<T>(create: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= create());
}

const COMPACT = lazy(() => new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 }));
const MOMENT = lazy(() => new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' }));
const TIME = lazy(() => new Intl.DateTimeFormat(undefined, { timeStyle: 'short' }));
const DAY_AND_TIME = lazy(
  () => new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' }),
);

export function compact(amount: number): string {
  return COMPACT().format(amount);
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.01 ? '<$0.01' : `$${amount.toFixed(2)}`;
}

export function moment(at: number): string {
  return MOMENT().format(at);
}

/** With the date only if that is not today. */
export function timeOfDay(at: number): string {
  return (new Date(at).toDateString() === new Date().toDateString() ? TIME() : DAY_AND_TIME()).format(at);
}

/** A span for a clock that ticks: whole seconds, and days once hours are too many to read. */
export function span(ms: number): string {
  const hours = Math.floor(ms / 3_600_000);
  if (hours < 48) return duration(Math.ceil(Math.max(ms, 0) / 1000) * 1000);
  return `${Math.floor(hours / 24)}d${hours % 24 > 0 ? ` ${hours % 24}h` : ''}`;
}

export function duration(ms: number): string {
  if (ms > 0 && ms < 100) return '<0.1s';
  if (ms < 9950) return `${Math.round(Math.max(ms, 0) / 100) / 10}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  const [large, small] =
    minutes < 60 ? [`${minutes}m`, `${seconds % 60}s`] : [`${Math.floor(minutes / 60)}h`, `${minutes % 60}m`];
  return small.startsWith('0') ? large : `${large} ${small}`;
}

/** Absent where none are reported. */
export function tokensOf({ inputTokens, outputTokens }: Spend): number | undefined {
  return (inputTokens ?? outputTokens) === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0);
}

/** Cost where it is known, else tokens, else nothing. In a sum, `+` says that some agents report no cost. */
export function spendText(spend: Spend | Spend[]): string | undefined {
  const active = [spend].flat().filter((part) => (part.costUsd ?? tokensOf(part)) !== undefined);
  const costs = active.flatMap(({ costUsd }) => costUsd ?? []);
  if (costs.length > 0) return dollars(costs.reduce((a, b) => a + b)) + (costs.length < active.length ? '+' : '');
  const tokens = active.reduce((sum, part) => sum + (tokensOf(part) ?? 0), 0);
  return active.length > 0 ? `${compact(tokens)} tokens` : undefined;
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
