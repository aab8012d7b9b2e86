import type { Disposable } from './disposable';

/** What times a wait. A host may hand in its own, so that a test can let an hour pass at once. */
export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** As `setTimeout`. With `ref: false` the process may end before the time is up. */
  after(ms: number, expire: () => void, options?: { ref?: boolean }): Disposable;
  /** As `setInterval`, but it never keeps the process from ending. */
  every(ms: number, tick: () => void): Disposable;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, expire, options) {
    const timer = setTimeout(expire, ms);
    if (options?.ref === false) timer.unref();
    return { dispose: () => clearTimeout(timer) };
  },
  every(ms, tick) {
    const timer = setInterval(tick, ms).unref();
    return { dispose: () => clearInterval(timer) };
  },
};

const TICK_MS = 500;

/**
 * As `setTimeout`, but time does not count while the machine sleeps or this process is stopped. It waits in short
 * ticks, and counts each as no longer than it was meant to be.
 */
export function afterAwake(ms: number, expire: () => void, clock = systemClock): Disposable {
  let timer: Disposable;
  const wait = (left: number): void => {
    timer = left > TICK_MS ? clock.after(TICK_MS, () => wait(left - TICK_MS)) : clock.after(left, expire);
  };
  wait(ms);
  return { dispose: () => timer.dispose() };
}
