import type { Disposable } from './disposable';

const TICK_MS = 500;

/**
 * As `setTimeout`, but time does not count while the machine sleeps or this process is stopped. It waits in short
 * ticks, and one that comes very late counts as two.
 */
export function afterAwake(ms: number, expire: () => void): Disposable {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    const began = performance.now();
    const tick = (): void => {
      const rest = left - Math.min(performance.now() - began, 2 * TICK_MS);
      if (rest > 0) wait(rest);
      else expire();
    };
    timer = setTimeout(tick, Math.min(left, TICK_MS));
  };
  wait(ms);
  return { dispose: () => clearTimeout(timer) };
}
