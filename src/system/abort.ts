import { setMaxListeners } from 'node:events';
import { afterAwake, systemClock } from './clock';
import { Deferred } from './deferred';

/** Resolves to `undefined` as soon as `signal` aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => resolve(undefined));
    work.then(stopListening, stopListening);
    work.then(resolve, reject);
  });
}

/** Whether `work` settles before the time is up and before `signal` aborts. Its outcome stays the caller's to read. */
export function settlesWithin(
  work: Promise<unknown>,
  ms: number,
  signal?: AbortSignal,
  clock = systemClock,
): Promise<boolean> {
  if (signal?.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const finish = (settled: boolean) => {
      timer.dispose();
      signal?.removeEventListener('abort', giveUp);
      resolve(settled);
    };
    const giveUp = () => finish(false);
    const done = () => finish(true);
    const timer = afterAwake(ms, giveUp, clock);
    signal?.addEventListener('abort', giveUp);
    work.then(done, done);
  });
}

/** Rejects with the signal's reason if that aborts first. */
export async function sleep(ms: number, signal: AbortSignal, clock = systemClock): Promise<void> {
  const over = new Deferred();
  const timer = clock.after(ms, () => over.resolve());
  await unlessAborted(over.promise, signal);
  timer.dispose();
  signal.throwIfAborted();
}

/** Calls `listener` when `signal` aborts, or now if it has. Returns what stops listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}

/** Also aborts after `ms`. Node.js 20 can collect an `AbortSignal.timeout` that only `AbortSignal.any` holds. */
export function withTimeout(signal: AbortSignal, ms: number): AbortSignal {
  const limit = new AbortController();
  setTimeout(() => limit.abort(new DOMException(`no reply in ${ms / 1000} seconds`, 'TimeoutError')), ms).unref();
  return AbortSignal.any([signal, limit.signal]);
}

/** For a signal that any number of tasks may be waiting on at once. */
export function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
