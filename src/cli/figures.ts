import type { Spend } from '../agents/view';
import { withCommas } from '../system/numbers';

export function duration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${Number(seconds.toFixed(1))} s`;
  return whole < 3600
    ? `${Math.floor(whole / 60)} min ${whole % 60} s`
    : `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export function spent({ inputTokens, outputTokens = 0, costUsd }: Spend): string | undefined {
  if (inputTokens === undefined && costUsd === undefined) return undefined;
  const cost = costUsd === undefined ? 'cost unknown' : `$${costUsd.toFixed(costUsd < 0.01 ? 4 : 2)} reported`;
  return `${withCommas((inputTokens ?? 0) + outputTokens)} tokens, ${cost}`;
}
