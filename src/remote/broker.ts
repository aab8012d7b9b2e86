import { randomBytes } from 'node:crypto';
import os from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { Repository } from '../changes/repository';
import type { RemoteSettings } from '../config/remote';
import { settlesWithin } from '../system/abort';
import { messageOf } from '../system/errors';
import { Exchange } from './exchange';
import { Follower, type JobHandler } from './follower';
import type { OpenJob } from './open-jobs';
import type { RunnerPool } from './pool';
import type { Job, Outcome } from './protocol';
import { backendNeededBy, jobQueue, ownQueue, takersOf, whyNoTaker, type RunnerInfo } from './queues';
import { connectToServer, JobEnded, listRunners, RemoteError } from './server';
import type { Temporal } from './temporal.lazy';

/** How often the runners are listed while a job is under way. */
const LOOK_MS = 2000;
/** What is not removed by then is left to the next controller. */
const LAST_REMOVALS_MS = 5000;

/** Hands a folder's jobs to one Temporal server, and removes what is left of each. */
export class Broker {
  runners: RunnerInfo[] = [];
  serverTrouble: string | undefined;
  readonly exchange: Exchange;
  private gitTrouble: string | undefined;
  private hasLooked = false;
  private readonly followers = new Set<Follower>();
  private readonly removals = new Set<Promise<void>>();
  private looking: Promise<void> | undefined;
  private readonly timer = setInterval(() => this.followers.size > 0 && this.lookSoon(), LOOK_MS).unref();
  private shown: unknown;

  static async open(pool: RunnerPool, closing: AbortSignal): Promise<Broker> {
    const settings = pool.services.settings.current.remote;
    const [repository, apiKey] = await Promise.all([pool.repository(), pool.services.temporalKey()]);
    if (typeof repository === 'string') throw new RemoteError(`Work cannot go to a runner, since ${repository}.`);
    const onTrouble = (message?: string): void => {
      broker.serverTrouble = message;
      broker.tell();
    };
    const temporal = await connectToServer(
      { settings, apiKey, identity: `cadre@${os.hostname()}`, onTrouble },
      closing,
    );
    const broker = new Broker(pool, settings, temporal, repository, closing);
    return broker;
  }

  private constructor(
    readonly pool: RunnerPool,
    private readonly settings: RemoteSettings,
    readonly temporal: Temporal,
    readonly repository: Repository,
    readonly closing: AbortSignal,
  ) {
    // What comes from runners stays out of the user's repository until it is part of a change.
    this.exchange = new Exchange(repository.aside, settings.gitRemote, closing, (message) => {
      this.gitTrouble = message;
      this.tell();
    });
  }

  /** What keeps its jobs waiting, each with the fix. */
  get troubles(): string[] {
    const { followers, runners, serverTrouble, gitTrouble } = this;
    if (followers.size === 0) return [];
    const untaken = this.hasLooked && !serverTrouble ? [...followers].filter((each) => !each.isHeldBy(runners)) : [];
    const lacks = [...new Set(untaken.map(({ job }) => job.backend))].map((backend) =>
      whyNoTaker(runners, this.settings.taskQueue, backend),
    );
    return [serverTrouble, gitTrouble, ...lacks].flatMap((cause) =>
      cause ? `${cause} The work waits meanwhile.` : [],
    );
  }

  /** The slots that are free, or that this folder's verifications have. */
  get slotsForTests(): number {
    const takers = takersOf(this.runners);
    const all = takers.reduce((sum, { slots }) => sum + slots, 0);
    const busy = takers.reduce((sum, runner) => sum + runner.busy, 0);
    const own = [...this.followers].filter((each) => !each.job.turn && each.isHeldBy(takers)).length;
    return Math.max(1, Math.min(all, all - busy + own));
  }

  follows({ id }: OpenJob): boolean {
    return [...this.followers].some(({ job }) => job.id === id);
  }

  /** Gives nothing if it was stopped before it had a result. */
  run(job: Job, turn: OpenJob['turn'], handler: JobHandler, signal: AbortSignal): Promise<Outcome | undefined> {
    const id = `cadre-${turn?.change.replace(/[^\w-]/g, '-') ?? 'verify'}-${randomBytes(6).toString('hex')}`;
    const open = { id, turn, backend: backendNeededBy(job), seen: 0 };
    const negotiates = this.pool.jobs.all.length === 0;
    this.pool.jobs.save(open);
    return this.follow(new Follower(this, open, handler), signal, async () => {
      const { taskQueue } = this.settings;
      const [parcel] = await Promise.all([
        this.exchange.pack(id, job, signal),
        this.exchange.send(id, job.commit, { hasLfs: job.hasLfs, signal, negotiates }),
      ]);
      const preferred = job.kind === 'turn' && job.resume ? ownQueue(taskQueue, job.resume.runner) : undefined;
      await this.temporal.start(id, taskQueue, { preferred, queue: jobQueue(taskQueue, open.backend), parcel }, signal);
    });
  }

  /** Takes up a turn that an earlier controller has started. Gives nothing also if the server no longer has it. */
  collect(job: OpenJob, handler: JobHandler, signal: AbortSignal): Promise<Outcome | undefined> {
    return this.follow(new Follower(this, job, handler), signal);
  }

  /** Lists the runners again. */
  look(): Promise<void> {
    return (this.looking ??= listRunners(this.temporal, this.settings.taskQueue, this.closing)
      .then((runners) => {
        [this.runners, this.hasLooked] = [runners, true];
        for (const follower of this.followers) follower.consider(runners);
        this.tell();
      })
      .finally(() => (this.looking = undefined)));
  }

  /** Closes a job's workflow and deletes its refs, in the background. */
  remove(job: OpenJob, { isCollected = false } = {}): void {
    const { temporal, closing, pool } = this;
    pool.jobs.save({ ...job, isOver: true });
    const closed = isCollected
      ? temporal.signal(job.id, 'collected', undefined, closing)
      : temporal.terminate(job.id, closing);
    const removal = closed
      .then(() => this.exchange.drop(job.id))
      .then(() => pool.jobs.remove(job))
      // Its file stays, so the next controller tries again.
      .catch(() => undefined)
      .finally(() => this.removals.delete(removal));
    this.removals.add(removal);
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await settlesWithin(Promise.all(this.removals), LAST_REMOVALS_MS);
    await this.temporal.close();
  }

  private async follow(
    follower: Follower,
    signal: AbortSignal,
    submit?: () => Promise<void>,
  ): Promise<Outcome | undefined> {
    const { job } = follower;
    let outcome: Outcome | undefined;
    let [isSent, isOutOfReach] = [false, false];
    this.followers.add(follower);
    if (this.followers.size === 1) this.lookSoon();
    try {
      await submit?.();
      isSent = true;
      return (outcome = await follower.follow(signal, { isNew: submit !== undefined }));
    } catch (error) {
      if (signal.aborted) return undefined;
      isOutOfReach = isSent && !(error instanceof JobEnded);
      throw error;
    } finally {
      this.followers.delete(follower);
      const goesOn = (this.pool.isLeaving || isOutOfReach) && job.turn !== undefined;
      if (!goesOn) this.remove(job, { isCollected: outcome !== undefined });
      this.tell();
    }
  }

  private lookSoon(): void {
    this.look().catch((error: unknown) => {
      this.serverTrouble = messageOf(error);
      this.tell();
    });
  }

  private tell(): void {
    const now = [this.runners, this.serverTrouble, this.troubles];
    if (!isDeepStrictEqual(now, this.shown)) this.pool.onChange.emit();
    this.shown = now;
  }
}
