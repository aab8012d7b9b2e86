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
