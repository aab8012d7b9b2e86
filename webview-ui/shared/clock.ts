import { useEffect, useState } from 'react';

/** The present, as of the last tick. Without `tickSeconds` it stands still. */
export function useClock(tickSeconds: number | undefined): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (tickSeconds === undefined) return undefined;
    const timer = window.setInterval(() => setNow(Date.now()), tickSeconds * 1000);
    return () => window.clearInterval(timer);
  }, [tickSeconds]);
  return now;
}
