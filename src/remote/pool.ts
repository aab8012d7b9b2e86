import { version } from '../../package.json';
import type { Repository } from '../changes/repository';
import type { LandingServices } from '../changes/services';
import type { RemoteTests } from '../changes/shared';
import type { Problem } from '../config/problem';
import { sharedController, unlessAborted } from '../system/abort';
import { Emitter } from '../system/emitter';
import { messageOf } from '../system/errors';
import type { Broker } from './broker';
import { OpenJobs, type OpenJob } from './open-jobs';
import type { RunnerInfo } from './queues';

/** How often the runners are listed while no job is under way. */
const IDLE_MS = 5000;

export interface PoolServices extends LandingServices {
  /** The value of the variable that `remote.apiKeyEnv` names. */
  temporalKey(): Promise<string | undefined>;
}

export interface RunnersView {
  runners: RunnerInfo[];
  /** Only runners with this version of Cadre take the folder's jobs. */
  version: string;
  /** Why they cannot be listed. */
  trouble?: string;
}

/** A folder's way to its runners. It loads nothing of Temporal until `remote.address` is set and something needs that. */
export class RunnerPool implements RemoteTests {
  readonly onChange = new Emitter();
  readonly jobs: OpenJobs;
  /** The controller is closing, so turns under way are left to their runners. */
  isLeaving = false;
  private readonly closing = sharedController();
  /** By their settings. One whose settings have changed still sees its jobs through. */
  private readonly connecting = new Map<string, Promise<Broker>>();
  private readonly connected = new Map<string, Broker>();
  private failure: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    readonly services: PoolServices,
    readonly repository: () => Promise<Repository | string>,
  ) {
    this.jobs = new OpenJobs(services.stateDir);
  }

  /** Nothing unless runners are set up. */
  get view(): RunnersView | undefined {
    if (!this.isSetUp) return undefined;
    const broker = this.connected.get(this.key);
    return { version, runners: broker?.runners ?? [], trouble: broker ? broker.serverTrouble : this.failure };
  }

  /** What keeps jobs waiting. */
  get problems(): Problem[] {
    const messages = new Set([...this.connected.values()].flatMap(({ troubles }) => troubles));
    return [...messages].map((message) => ({ severity: 'warning', message }));
  }

  get slots(): number {
    return this.connected.get(this.key)?.slotsForTests ?? 1;
  }

  /** Rejects with the cause and the fix if the server does not answer. */
  async broker(signal: AbortSignal): Promise<Broker> {
    const { key } = this;
    const connecting = this.connecting.get(key) ?? this.connect(key);
    this.connecting.set(key, connecting);
    const broker = await unlessAborted(connecting, signal);
    if (broker) return broker;
    throw signal.reason;
  }

  verify: RemoteTests['verify'] = async (...job) => (await import('./verification')).verifyOnRunner(this, ...job);

  /** Removes what the last controller has left and nobody will collect. With a person there, it keeps the list of runners fresh. */
  start(isWanted: (change: string) => boolean): void {
    for (const job of this.jobs.all) if (job.isOver || !job.turn || !isWanted(job.turn.change)) this.remove(job);
    if (!this.services.attended) return;
    const look = (): void => {
      if (this.isSetUp) this.quietly((broker) => broker.look());
    };
    this.timer = setInterval(look, IDLE_MS).unref();
    look();
  }

  /** Ends the turn that an earlier controller has left on this change. */
  callOff(change: string): void {
    const job = this.jobs.on(change);
    if (job && ![...this.connected.values()].some((broker) => broker.follows(job))) this.remove(job);
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all([...this.connected.values()].map((broker) => broker.close()));
    this.closing.abort();
  }

  private get isSetUp(): boolean {
    return this.services.settings.current.remote.address !== '';
  }

  private get key(): string {
    return JSON.stringify(this.services.settings.current.remote);
  }

  private async connect(key: string): Promise<Broker> {
    try {
      const broker = await (await import('./broker')).Broker.open(this, this.closing.signal);
      this.connected.set(key, broker);
      return broker;
    } catch (error) {
      this.connecting.delete(key);
      this.failure = messageOf(error);
      throw error;
    } finally {
      this.onChange.emit();
    }
  }

  private remove(job: OpenJob): void {
    this.jobs.save({ ...job, isOver: true });
    if (this.isSetUp) this.quietly((broker) => broker.remove(job));
  }

  /** A failure shows in `view`, and the work is tried again later. */
  private quietly(work: (broker: Broker) => unknown): void {
    this.broker(this.closing.signal)
      .then(work)
      .catch(() => undefined);
  }
}
