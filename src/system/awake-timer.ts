import type { Disposable } from './disposable';

const TICK_MS = 500;

/**
 * As `setTimeout`, but time does not count while the machine sleeps or this process is stopped. It waits in short
 * ticks, and counts each as no longer than it was meant to be.
 */
export function afterAwake(ms: number, expire: () => void): Disposable {
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    timer = left > TICK_MS ? setTimeout(wait, TICK_MS, left - TICK_MS) : setTimeout(expire, left);
  };
  wait(ms);
  return { dispose: () => clearTimeout(timer) };
}
