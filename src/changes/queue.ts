import { setTimeout as sleep } from 'node:timers/promises';
import { Admission } from '../system/admission';
import { advance } from './advance';
import { BaseCheck } from './base-check';
import { obstacleTo, type Move } from './checkout';
import { branchName, type Repository } from './repository';
import type { Rules } from './state';
import { Obstacle, type Verdict } from './verdict';
import type { Failure, Verifier, Watcher } from './verifier';

/** The user's git holds the index for a moment at each command. */
const REFUSALS_BORNE = 8;
const PAUSE_MS = 150;
/** A program that writes without end would otherwise hold the queue for ever. What it wrote since stays in its worktree. */
const LATE_EDITS_BORNE = 3;

export interface Job extends Watcher {
  ref: string;
  rules: Rules;
  /** The commit to verify when the branch is at `tip`. If it lies on another `tip`, `withhold` must give a verdict. */
  build(tip: string): Promise<Omit<Move, 'ref'> | Verdict>;
  /** Whether what was built is still all of the work. */
  isCurrent(): Promise<boolean>;
  /** Asked once the move has passed `verify`. A verdict keeps the branch where it is. */
  withhold?(move: Move): Promise<Verdict | undefined>;
  /** Stores the intent, before the branch moves. */
  intend(move: Move): Promise<void>;
  onBaseChecked(tip: string, failure: Failure | undefined): void;
}

type BaseJob = Pick<Job, 'rules' | 'signal' | 'onBaseChecked'>;

/** One change at a time is merged and verified, and only then does its branch move. */
export class MergeQueue {
  private readonly turn = new Admission();
  private readonly base: BaseCheck;

  constructor(
    private readonly repository: Repository,
    private readonly verifier: Verifier,
    private readonly isUnsaved: (file: string) => boolean,
  ) {
    this.base = new BaseCheck(verifier);
  }

  enter(job: Job): Promise<Verdict> {
    return this.turn.run(() => this.work(job), job.signal);
  }

  /** Tests a commit that work starts from, ahead of every verdict on that work. */
  checkBase(tip: string, job: BaseJob): Promise<unknown> {
    const since = this.base.now;
    return this.turn.run(() => this.failureOfBase(tip, job, since), job.signal);
  }

  /** For other work that must not run beside a job. It is given the tip of `ref`. */
  inTurn<T>(ref: string, signal: AbortSignal, work: (tip: string) => Promise<T>): Promise<T | Verdict> {
    return this.turn.run(() => this.tipOf(ref).then(work).catch(blockedBy), signal);
  }

  /** A job that has nothing to verify, and whose branch is not the user's, need not wait its turn. */
  work(job: Job): Promise<Verdict> {
    return this.carryOut(job).catch(blockedBy);
  }

  private async tipOf(ref: string): Promise<string> {
    const { git } = this.repository;
    const tip = await git.resolve(ref);
    if (tip !== undefined) return tip;
    const reason = `The branch ${branchName(ref)}, which it started from, no longer exists. Land it again to move it to the one that you are on.`;
    throw new Obstacle(reason, async () => (await git.resolve(ref)) === undefined);
  }

  private async carryOut(job: Job): Promise<Verdict> {
    const { repository, verifier } = this;
    const { ref, rules, signal } = job;
    const verified = rules.verify.length > 0;
    const borne = { refusals: 0, lateEdits: 0 };
    for (;;) {
      signal.throwIfAborted();
      const usersTip = await this.tipOf(ref);
      const built = await job.build(usersTip);
      if ('kind' in built) return built;
      const { tip, commit } = built;
      const failure = await verifier.failureOf(commit, rules, job);
      const hasMoved = async (): Promise<boolean> => (await repository.git.resolve(ref)) !== usersTip;
      if (failure) {
        const base = await this.failureOfBase(tip, job);
        if (base && (await hasMoved())) continue;
        // If only the base lacks something, the change has got past that, and its failure is its own.
        const advice = base?.advice === undefined ? undefined : failure.advice;
        return {
          kind: 'failed',
          evidence: failure.evidence,
          baseFails: base !== undefined && base.advice === undefined,
          advice,
        };
      }
      const move = { ref, tip, commit };
      const withheld = await job.withhold?.(move);
      if (verified && borne.lateEdits++ < LATE_EDITS_BORNE && !(await job.isCurrent())) continue;
      if (withheld) {
        // The base stays where it is, and may have failed only for a while.
        if (this.base.hasFailed(tip, rules)) await this.failureOfBase(tip, job);
        return withheld;
      }
      if (await hasMoved()) continue;

      const obstacle = (): Promise<string | undefined> => obstacleTo(repository, move, this.isUnsaved);
      const reason = await obstacle();
      if (reason !== undefined) {
        if (await hasMoved()) continue;
        return { kind: 'blocked', reason, lasts: async () => (await obstacle()) === reason };
      }
      signal.throwIfAborted();
      await job.intend(move);
      const setback = await advance(repository, move);
      if (!setback) return { kind: 'landed', commit, verified };
      if (await hasMoved()) continue;
      if (setback.lasts) return { kind: 'blocked', reason: setback.reason, lasts: setback.lasts };
      if (++borne.refusals === REFUSALS_BORNE) {
        const until = Date.now() + 10_000;
        return { kind: 'blocked', reason: setback.reason, lasts: () => Promise.resolve(Date.now() < until) };
      }
      await sleep(PAUSE_MS * borne.refusals);
    }
  }

  private async failureOfBase(tip: string, job: BaseJob, since?: number): Promise<Failure | undefined> {
    const failure = await this.base.failureOf(tip, job.rules, job.signal, since);
    job.onBaseChecked(tip, failure);
    return failure;
  }
}

function blockedBy(error: unknown): Verdict {
  if (error instanceof Obstacle) return { kind: 'blocked', reason: error.message, lasts: error.lasts };
  throw error;
}
