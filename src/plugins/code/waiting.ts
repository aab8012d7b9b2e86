/** Whether `work` settled within the time, and before `signal` aborted. The work itself goes on. */
export function settlesWithin(work: Promise<unknown>, seconds: number, signal?: AbortSignal): Promise<boolean> {
  if (signal?.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const finish = (settled: boolean): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      resolve(settled);
    };
    const giveUp = (): void => finish(false);
    const settle = (): void => finish(true);
    const timer = setTimeout(giveUp, seconds * 1000);
    signal?.addEventListener('abort', giveUp);
    work.then(settle, settle);
  });
}

/** Runs calls one after another, since a model may send several at once to a tool that has one state. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  add<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const result = this.last.then(() => {
      signal.throwIfAborted();
      return work();
    });
    this.last = Promise.allSettled([result]);
    return result;
  }
}
