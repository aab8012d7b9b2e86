import type { Rules } from './state';
import type { Failure, Verifier } from './verifier';

/** Finds out whether a commit of the user's branch fails `verify` by itself. */
export class BaseCheck {
  /** The latest answer, if it was a failure. */
  private latest: { key: string; failure: Failure; number: number } | undefined;
  private answers = 0;

  constructor(private readonly verifier: Verifier) {}

  /** Hand it to `failureOf` as `since`, to be content with an answer that is found from now on. */
  get now(): number {
    return this.answers;
  }

  /** One failure may be a fluke, so it takes two in a row. No failure is believed for longer than the question that found it. */
  async failureOf(tip: string, rules: Rules, signal: AbortSignal, since = this.now): Promise<Failure | undefined> {
    const key = JSON.stringify([tip, rules]);
    const earlier = this.latest?.key === key ? this.latest : undefined;
    if (earlier && earlier.number > since) return earlier.failure;
    const run = (): Promise<Failure | undefined> => this.verifier.failureOf(tip, rules, { signal });
    const first = await run();
    const failure = first && !earlier && first.advice === undefined ? await run() : first;
    this.latest = failure && { key, failure, number: ++this.answers };
    return failure;
  }

  hasFailed(tip: string, rules: Rules): boolean {
    return this.latest?.key === JSON.stringify([tip, rules]);
  }
}
