import { setTimeout as sleep } from 'node:timers/promises';
import { Admission } from '../system/admission';
import { advance, obstacleTo, type Move } from './checkout';
import { branchName, type Repository } from './repository';
import type { Rules } from './state';
import type { Verifier, Watcher } from './verifier';
import type { Verdict } from './verdict';

/** The user's git holds the index for a moment at each command. */
const REFUSALS_BORNE = 8;
const PAUSE_MS = 150;
/** A program that writes without end would otherwise hold the queue for ever. What it wrote since stays in its worktree. */
const LATE_EDITS_BORNE = 3;

export interface Job extends Watcher {
  ref: string;
  rules: Rules;
  /** The commit that the branch would move to from `tip`. */
  build(tip: string): Promise<string | Verdict>;
  /** Whether what was built is still all of the work. */
  isCurrent(): Promise<boolean>;
  /** Absent: it is only verified. Otherwise this stores the intent, before the branch moves. */
  intend?(move: Move): Promise<void>;
  onBrokenBase(tip: string, evidence: string): void;
}

/** One change at a time is merged and verified, and only then does its branch move. */
export class MergeQueue {
  private readonly turn = new Admission();

  constructor(
    private readonly repository: Repository,
    private readonly verifier: Verifier,
    private readonly isUnsaved: (file: string) => boolean,
  ) {}

  enter(job: Job): Promise<Verdict> {
    return this.turn.run(() => this.work(job), job.signal);
  }

  /** Tests a commit that work starts from, ahead of every verdict on that work. */
  checkBase(tip: string, job: Pick<Job, 'rules' | 'signal' | 'onBrokenBase'>): Promise<boolean> {
    return this.turn.run(() => this.isBroken(tip, job), job.signal);
  }

  /** A job that has nothing to verify, and whose branch is not the user's, need not wait its turn. */
  async work(job: Job): Promise<Verdict> {
    const { repository, verifier } = this;
    const { ref, rules, signal } = job;
    const verified = rules.verify.length > 0;
    const borne = { refusals: 0, lateEdits: 0 };
    for (;;) {
      signal.throwIfAborted();
      const tip = await repository.git.resolve(ref);
      if (tip === undefined) {
        const reason = `The branch ${branchName(ref)}, which it started from, no longer exists. Land it again to move it to the one that you are on.`;
        return { kind: 'blocked', reason, lasts: async () => (await repository.git.resolve(ref)) === undefined };
      }
      const commit = await job.build(tip);
      if (typeof commit !== 'string') return commit;

      const evidence = await verifier.failureOf(commit, rules, job);
      const hasMoved = async (): Promise<boolean> => (await repository.git.resolve(ref)) !== tip;
      if (evidence !== undefined) {
        const baseFails = await this.isBroken(tip, job);
        if (baseFails && (await hasMoved())) continue;
        return { kind: 'failed', evidence, baseFails };
      }
      if (verified && borne.lateEdits++ < LATE_EDITS_BORNE && !(await job.isCurrent())) continue;
      if (!job.intend) return { kind: 'pending', verified };
      if (await hasMoved()) continue;

      const move = { ref, tip, commit };
      const obstacle = (): Promise<string | undefined> => obstacleTo(repository, move, this.isUnsaved);
      const reason = await obstacle();
      if (reason !== undefined) {
        if (await hasMoved()) continue;
        return { kind: 'blocked', reason, lasts: async () => (await obstacle()) === reason };
      }
      signal.throwIfAborted();
      await job.intend(move);
      const refusal = await advance(repository, move);
      if (refusal === undefined) return { kind: 'landed', commit, verified };
      if (await hasMoved()) continue;
      if (++borne.refusals === REFUSALS_BORNE) {
        const until = Date.now() + 10_000;
        return { kind: 'blocked', reason: refusal, lasts: () => Promise.resolve(Date.now() < until) };
      }
      await sleep(PAUSE_MS * borne.refusals);
    }
  }

  private async isBroken(tip: string, job: Pick<Job, 'rules' | 'signal' | 'onBrokenBase'>): Promise<boolean> {
    const evidence = await this.verifier.failureOf(tip, job.rules, { signal: job.signal }, { once: true });
    if (evidence !== undefined) job.onBrokenBase(tip, evidence);
    return evidence !== undefined;
  }
}
