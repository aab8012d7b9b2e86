import type { RunSummary } from '../../src/teams/view';
import { useClock } from '../shared/clock';

/** The run's end, or while it is active the present. */
export function useLatestMoment({ endedAt }: RunSummary): number {
  const now = useClock(endedAt === undefined ? 1 : undefined);
  return endedAt ?? now;
}
