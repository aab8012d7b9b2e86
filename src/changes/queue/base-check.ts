import type { Shared } from '../shared';
import type { Change, Rules } from '../state';
import type { Verdict } from '../verdict';
import type { Failure, Watcher } from '../verifier';

/** Finds out whether a commit that work builds on fails `verify` by itself. */
export class BaseCheck {
  /** The latest answer, if it was a failure. */
  private latest: { key: string; failure: Failure; number: number } | undefined;
  private answers = 0;

  constructor(private readonly shared: Pick<Shared, 'verifier' | 'repository' | 'onBaseChecked'>) {}

  /** Hand it to `failureOf` as `since`, to be content with an answer that is found from now on. */
  get now(): number {
    return this.answers;
  }

  /** One failure may be a fluke, so it takes two in a row. No failure is believed for longer than the question that found it. */
  async failureOf(tip: string, rules: Rules, watcher: Watcher, since = this.now): Promise<Failure | undefined> {
    const key = JSON.stringify([tip, rules]);
    const earlier = this.latest?.key === key ? this.latest : undefined;
    if (earlier && earlier.number > since) return earlier.failure;
    const run = (): Promise<Failure | undefined> => this.shared.verifier.failureOf(tip, rules, watcher);
    const first = await run();
    const failure = first && !earlier && first.advice === undefined ? await run() : first;
    this.latest = failure && { key, failure, number: ++this.answers };
    return failure;
  }

  hasFailed(tip: string, rules: Rules): boolean {
    return this.latest?.key === JSON.stringify([tip, rules]);
  }

  /** Tests what a change was built on, and tells of the result if that is the user's own commit. */
  async failureUnder({ change, tip, usersTip, rules }: Built, watcher: Watcher): Promise<Failure | undefined> {
    const failure = await this.failureOf(tip, rules, watcher);
    if (change && tip === usersTip) this.shared.onBaseChecked(change, tip, failure);
    return failure;
  }

  /** The verdict on a commit that has failed. Nothing if its base fails too, and the user's branch has left that since. */
  async verdictOn(failure: Failure, built: Built, watcher: Watcher): Promise<Verdict | undefined> {
    const base = await this.failureUnder(built, watcher);
    if (base && (await this.shared.repository.git.resolve(built.ref)) !== built.usersTip) return undefined;
    // If only the base lacks something, the change has got past that, and its failure is its own.
    const advice = base?.advice === undefined ? undefined : failure.advice;
    return {
      kind: 'failed',
      evidence: failure.evidence,
      baseFails: base !== undefined && base.advice === undefined,
      advice,
    };
  }
}

/** A change was put on `tip` while the user's branch `ref` was at `usersTip`. */
export interface Built {
  change: Change | undefined;
  ref: string;
  tip: string;
  usersTip: string;
  rules: Rules;
}
