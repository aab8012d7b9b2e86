import { useEffect, useState } from 'react';
import type { RunSummary } from '../../src/team/view';

const TICK_MS = 1000;

/** The run's end, or while it is active the present. */
export function useLatestMoment({ endedAt }: RunSummary): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = endedAt === undefined ? window.setInterval(() => setNow(Date.now()), TICK_MS) : undefined;
    return () => window.clearInterval(timer);
  }, [endedAt]);
  return endedAt ?? now;
}
