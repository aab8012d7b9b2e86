import { useEffect, useState } from 'react';

/** The present, as of the last tick. */
export function useClock(tickSeconds: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = window.setInterval(() => setNow(Date.now()), tickSeconds * 1000);
    return () => window.clearInterval(timer);
  }, [tickSeconds]);
  return now;
}
