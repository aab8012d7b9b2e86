import { Deferred } from '../../system/deferred';
import type { Move } from '../checkout';
import type { Shared } from '../shared';
import type { Change, Rules } from '../state';
import { blockedBy, type Verdict } from '../verdict';
import type { Watcher } from '../verifier';
import { BaseCheck } from './base-check';
import { Batch } from './batch';
import { bisect } from './bisect';
import { LATE_EDITS_BORNE, type ChangeJob } from './change-job';
import { moveBranch, tipOfBranch } from './move';
import { Speculation } from './speculation';
import type { Ticket, Turn, Turns } from './turns';

type Errand = Pick<Ticket, 'changes' | 'signal' | 'display' | 'isForBase'>;

/** One move of the user's branch that is no offer of a change, such as the landing of a whole goal. */
export interface Job extends Errand {
  ref: string;
  rules: Rules;
  /** The commit to verify when the branch is at `tip`. */
  build(tip: string, watcher: Watcher): Promise<{ commit: string } | Verdict>;
  /** Whether what was built is still all of the work. */
  isCurrent?(): Promise<boolean>;
  /** Stores the intent, before the branch moves. */
  intend(move: Move): Promise<void>;
}

/** Work is merged and verified, and only then does its branch move. */
export class MergeQueue {
  private readonly base: BaseCheck;
  readonly speculation: Speculation;

  constructor(
    private readonly shared: Omit<Shared, 'queue'>,
    private readonly turns: Turns,
    parallel: () => number,
  ) {
    this.speculation = new Speculation(shared, parallel);
    this.base = new BaseCheck(shared);
  }

  /** Verifies a change together with those that are ready at the same time. */
  async offer(job: ChangeJob, { signal, display }: Watcher): Promise<Verdict> {
    const { speculation } = this;
    const ticket = new JobTicket(job, speculation, signal, display, (turn) => this.runBatch(turn));
    await speculation.during(job, this.turns.take(ticket));
    return job.verdict;
  }

  /** A change that merges into its parent's worktree has nothing to verify, and need not wait its turn. */
  async mergeBack(job: ChangeJob, watcher: Watcher): Promise<Verdict> {
    while (!job.isDecided) await new Batch(this.shared, this.base, undefined, [job], watcher, () => undefined).run();
    return job.verdict;
  }

  enter(job: Job): Promise<Verdict> {
    return this.alone(job, (watcher) => this.carryOut(job, watcher).catch(blockedBy));
  }

  /** Tests a commit that a change starts from, ahead of every verdict on it. */
  async checkBase(change: Change, tip: string, rules: Rules, signal: AbortSignal): Promise<void> {
    const since = this.base.now;
    if (await this.shared.verifier.evidenceOf(tip, rules)) this.shared.onBaseChecked(change, tip, undefined);
    else
      await this.alone({ changes: [change], signal, isForBase: true }, async (watcher) =>
        this.shared.onBaseChecked(change, tip, await this.base.failureOf(tip, rules, watcher, since)),
      );
  }

  /** For other work that must not run beside a verification. It is given the tip of `ref`, and gives what is in its way. */
  inTurn(
    ref: string,
    errand: Errand,
    work: (tip: string, watcher: Watcher) => Promise<unknown>,
  ): Promise<Verdict | undefined> {
    return this.alone(errand, (watcher) =>
      tipOfBranch(this.shared, ref)
        .then((tip) => work(tip, watcher))
        .then(() => undefined, blockedBy),
    );
  }

  private async alone<T>(
    { changes, signal, display, isForBase }: Errand,
    work: (watcher: Watcher) => Promise<T>,
  ): Promise<T> {
    const result = new Deferred<T>();
    const ticket: Ticket = {
      ...{ changes, signal, display, isForBase },
      async run(turn) {
        result.resolve(await work(watcherOf(turn)));
        turn.end(ticket);
      },
    };
    await this.turns.take(ticket);
    return result.promise;
  }

  private runBatch(turn: Turn): Promise<void> {
    const tickets = new Map(
      turn.tickets.flatMap((ticket) => (ticket instanceof JobTicket ? [[ticket.job, ticket]] : [])),
    );
    const leave = (job: ChangeJob): void => {
      const ticket = tickets.get(job);
      if (ticket) turn[job.isDecided ? 'end' : 'defer'](ticket);
    };
    return new Batch(this.shared, this.base, this.speculation, [...tickets.keys()], watcherOf(turn), leave).run();
  }

  private async carryOut(job: Job, watcher: Watcher): Promise<Verdict> {
    const { shared } = this;
    const { ref, rules } = job;
    const { signal } = watcher;
    const verified = rules.verify.length > 0;
    for (let lateEdits = 0; ;) {
      signal.throwIfAborted();
      const tip = await tipOfBranch(shared, ref);
      const built = await job.build(tip, watcher);
      if ('kind' in built) return built;
      const move = { ref, tip, commit: built.commit };
      const hadPassed = (await shared.verifier.evidenceOf(move.commit, rules)) !== undefined;
      const { failure } = await bisect(shared.verifier, [move.commit], rules, watcher);
      const hasTakenTime = verified && !hadPassed && !failure;
      if (hasTakenTime && lateEdits++ < LATE_EDITS_BORNE && (await job.isCurrent?.()) === false) continue;
      const verdict = await (failure
        ? this.base.verdictOn(failure, { change: job.changes[0], ref, tip, usersTip: tip, rules }, watcher)
        : moveBranch(shared, move, { signal, verified, intend: () => job.intend(move) }));
      if (verdict) return verdict;
    }
  }
}

class JobTicket implements Ticket {
  readonly changes: Change[];

  constructor(
    readonly job: ChangeJob,
    private readonly speculation: Speculation,
    readonly signal: AbortSignal,
    readonly display: Watcher['display'],
    readonly run: Ticket['run'],
  ) {
    this.changes = [job.change];
  }

  get batchKey(): string | undefined {
    return this.job.batchKey;
  }

  get endsBatch(): boolean {
    return this.speculation.endsBatch(this.job);
  }

  expects(other: Change): boolean {
    return this.job.expects(other);
  }
}

function watcherOf({ signal, display, onFlaky }: Turn): Watcher {
  return { signal, display, onFlaky };
}
