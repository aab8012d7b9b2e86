import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parcel } from '../remote/protocol';
import type { Claim, Task, Temporal } from '../remote/temporal.lazy';

const BEAT_MS = 1000;
/** Under the workflow's heartbeat timeout, and over two beats. */
const BENEFIT_OF_THE_DOUBT_MS = 2500;

/**
 * Whether the runner that had a job before is still at work on it. Temporal takes every runner for lost after its server has
 * been away for a few seconds, and their work would otherwise be paid for twice.
 */
export async function isStillHeld(temporal: Temporal, task: Task, signal: AbortSignal): Promise<boolean> {
  if (!task.earlier) return false;
  await sleep(BENEFIT_OF_THE_DOUBT_MS, undefined, { signal });
  const now = await temporal.lastHeartbeat(task, signal);
  return now?.holder === task.earlier.holder && now.count > task.earlier.count;
}

/** This runner's hold on one job. It outlasts a missed heartbeat, unless another runner has begun the job meanwhile. */
export class Lease {
  readonly holder = randomBytes(6).toString('hex');
  private readonly ending = new AbortController();
  private readonly cancelling = new AbortController();
  /** Aborts when no result of this runner's can count any more. */
  readonly lost = this.ending.signal;
  /** Aborts also when the controller stops the job. */
  readonly stopped = AbortSignal.any([this.lost, this.cancelling.signal]);
  private readonly claim: Claim;
  /** 0 until the work has begun. */
  private count = 0;

  constructor(
    private readonly temporal: Temporal,
    private readonly task: Task,
    onError: (error: unknown) => void,
  ) {
    this.claim = { ...task };
    this.keep().catch((error: unknown) => {
      if (!this.lost.aborted) onError(error);
      this.end();
    });
  }

  /** How often a runner has begun the job, counting this one. */
  get starts(): number {
    return (this.task.earlier?.starts ?? 0) + 1;
  }

  /** Rejects if the job is not this runner's to begin any more. */
  async begin(): Promise<void> {
    this.count = 1;
    await this.beat();
    this.lost.throwIfAborted();
  }

  /** False if Temporal has not recorded the result. */
  async complete(result: Parcel): Promise<boolean> {
    const { temporal, claim, lost } = this;
    if (claim.token && (await temporal.complete(claim, result, lost))) return true;
    claim.token = undefined;
    return (await this.isOurs()) && temporal.complete(claim, result, lost);
  }

  end(): void {
    this.ending.abort();
  }

  private async keep(): Promise<void> {
    for (;;) {
      await sleep(BEAT_MS, undefined, { signal: this.lost });
      await this.beat();
    }
  }

  private async beat(): Promise<void> {
    const { temporal, claim, holder } = this;
    if (!claim.token && !(await this.isOurs())) {
      this.end();
      return;
    }
    const details = this.count > 0 ? { holder, count: this.count++, starts: this.starts } : this.task.earlier;
    const reply = await temporal.heartbeat(claim, details, this.lost);
    if (reply?.cancelRequested) this.cancelling.abort();
    if (reply || !claim.token) return;
    claim.token = undefined;
    await this.beat();
  }

  private async isOurs(): Promise<boolean> {
    return (await this.temporal.lastHeartbeat(this.claim, this.lost))?.holder === this.holder;
  }
}
