import { onAbort } from '../../system/abort';
import { Admission } from '../../system/admission';
import { TextTail } from '../../system/text-tail';
import type { Display } from '../script';
import type { Shared } from '../shared';
import type { Change, Rules } from '../state';
import type { Failure, Watcher } from '../verifier';
import type { ChangeJob } from './change-job';

const OUTPUT_KEPT = 20_000;

/** The last commit of a batch. */
export interface Top {
  commit: string;
  /** The unlanded changes that it has. */
  below: Change[];
}

/** The batch that has the queue's turn. */
interface Front extends Top {
  jobs: ChangeJob[];
  rules: Rules;
}

/** A later batch whose verification has begun. */
interface Guess extends Top {
  jobs: ChangeJob[];
  /** Its tree and rules. */
  key: string;
  abort: AbortController;
  output: HeldOutput;
  result: Promise<Failure | undefined>;
  state: 'running' | 'passed' | 'failed';
}

/**
 * Verifies later batches on top of the one that has the turn, as if that had passed. It moves no branch and decides nothing.
 * A batch is built again in its own turn, and uses the result only if it comes out with the very same files.
 */
export class Speculation {
  /** In the order in which they came. */
  private readonly waiting = new Set<ChangeJob>();
  private guesses: Guess[] = [];
  private front: Front | undefined;
  private readonly building = new Admission();

  constructor(
    private readonly shared: Pick<Shared, 'repository' | 'services' | 'verifier'>,
    private readonly parallel: () => number,
  ) {}

  /** Counts a job as waiting until `decided` settles. */
  async during(job: ChangeJob, decided: Promise<void>): Promise<void> {
    this.waiting.add(job);
    this.extend();
    try {
      await decided;
    } finally {
      this.waiting.delete(job);
      this.dropFrom(this.guesses.findIndex(({ jobs }) => jobs.includes(job)));
    }
  }

  /** Whether a batch should end with this job, because one that does is being verified. */
  endsBatch(job: ChangeJob): boolean {
    return this.guesses.some(({ jobs }) => jobs.at(-1) === job);
  }

  /** Verifies the batch that has the turn, and meanwhile those behind it. */
  async failureOf(front: Front, watcher: Watcher): Promise<Failure | undefined> {
    const key = this.guesses.length > 0 ? await this.keyOf(front.commit, front.rules) : undefined;
    const own = this.guesses[0]?.key === key ? this.guesses.shift() : undefined;
    if (!own) this.dropFrom(0);
    this.front = front;
    this.extend();
    const stopListening = onAbort(watcher.signal, () => own?.abort.abort());
    let hasPassed = false;
    try {
      own?.output.showOn(watcher.display);
      const failure = await (own?.result ?? this.shared.verifier.failureOf(front.commit, front.rules, watcher));
      hasPassed = !failure;
      return failure;
    } finally {
      stopListening();
      this.front = undefined;
      if (!hasPassed) this.dropFrom(0);
    }
  }

  private dropFrom(index: number): void {
    for (const { abort } of index < 0 ? [] : this.guesses.splice(index)) abort.abort();
  }

  private get hasRoom(): boolean {
    const running = this.guesses.filter(({ state }) => state === 'running').length;
    return 1 + running < this.parallel() && this.guesses.at(-1)?.state !== 'failed';
  }

  /** Call it whenever there may be room for another guess, or a job for one. */
  extend(): void {
    if (!this.front || !this.hasRoom) return;
    this.building
      .run(async () => {
        while (this.front && this.hasRoom && (await this.addGuess(this.front)));
      })
      .catch((error: unknown) => this.shared.services.onError(error));
  }

  /** False if no job is left for one. */
  private async addGuess(front: Front): Promise<boolean> {
    const floor = this.guesses.at(-1) ?? front;
    const batchKey = front.jobs[0]?.batchKey;
    const taken = new Set([front, ...this.guesses].flatMap(({ jobs }) => jobs));
    const next = [...this.waiting].filter((job) => !taken.has(job) && batchKey && job.batchKey === batchKey);
    let top: Top = floor;
    const jobs: ChangeJob[] = [];
    for (const job of next.slice(0, this.shared.services.settings.current.landing.batch)) {
      const commit = await job.preview(top);
      if (commit === undefined) continue;
      top = { commit, below: [...top.below, job.change] };
      jobs.push(job);
    }
    if (jobs.length === 0 || front.rules.verify.length === 0) return false;
    const key = await this.keyOf(top.commit, front.rules);
    const isStale = (this.guesses.at(-1) ?? this.front) !== floor || jobs.some((job) => !this.waiting.has(job));
    if (!isStale) this.guesses.push(this.begin({ ...top, jobs, key }, front.rules));
    return true;
  }

  private begin(batch: Pick<Guess, 'commit' | 'below' | 'jobs' | 'key'>, rules: Rules): Guess {
    const [abort, output] = [new AbortController(), new HeldOutput()];
    const result = this.shared.verifier.failureOf(batch.commit, rules, { signal: abort.signal, display: output });
    const guess: Guess = { ...batch, abort, output, result, state: 'running' };
    const settle = (state: Guess['state']): void => {
      const at = this.guesses.indexOf(guess);
      guess.state = state;
      if (state === 'failed' && at >= 0) this.dropFrom(at + 1);
      this.extend();
    };
    // An error is for the batch to meet in its turn.
    result.then(
      (failure) => settle(failure ? 'failed' : 'passed'),
      () => settle('failed'),
    );
    return guess;
  }

  private async keyOf(commit: string, rules: Rules): Promise<string> {
    return JSON.stringify([await this.shared.repository.git.treeOf(commit), rules]);
  }
}

/** Keeps the latest command and the end of its output, until there is somewhere to show them. */
class HeldOutput implements Display {
  private line: string | undefined;
  private text = new TextTail(OUTPUT_KEPT);
  private display: Display | undefined;

  announce(line: string): void {
    [this.line, this.text] = [line, new TextTail(OUTPUT_KEPT)];
    this.display?.announce(line);
  }

  print(text: string): void {
    this.text.add(text);
    this.display?.print(text);
  }

  showOn(display: Display | undefined): void {
    this.display = display;
    if (this.line !== undefined) display?.announce(this.line);
    display?.print(this.text.text);
  }
}
