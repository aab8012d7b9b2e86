export interface Timeouts {
  /** For the answer to any request but a prompt or a sign-in. */
  answerMs: number;
  /** For the first answer of an agent that may have to be downloaded. */
  downloadMs: number;
  /** For a turn to end once it was cancelled. */
  cancelMs: number;
  /** For a preset to list Cadre's tools before its first prompt. */
  mcpMs: number;
  /** For any other agent to list them after its first turn. */
  mcpGraceMs: number;
}

export const DEFAULT_TIMEOUTS: Timeouts = {
  answerMs: 90_000,
  downloadMs: 600_000,
  cancelMs: 3_000,
  mcpMs: 30_000,
  mcpGraceMs: 2_000,
};

/** Whether `work` settles before the time is up and before `signal` aborts. Its outcome stays the caller's to read. */
export function settlesWithin(work: Promise<unknown>, ms: number, signal?: AbortSignal): Promise<boolean> {
  if (signal?.aborted) return Promise.resolve(false);
  return new Promise((resolve) => {
    const finish = (settled: boolean) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      resolve(settled);
    };
    const giveUp = () => finish(false);
    const done = () => finish(true);
    const timer = setTimeout(giveUp, ms);
    signal?.addEventListener('abort', giveUp);
    work.then(done, done);
  });
}

/** Calls `listener` when `signal` aborts, or now if it has. Returns what stops listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}
