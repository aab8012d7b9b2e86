import { Refusal } from '../operations/refusal';
import { onAbort } from '../system/abort';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import type { Broker } from './broker';
import type { OpenJob } from './open-jobs';
import { NOTIFICATIONS, type Answer, type Batch, type Message, type Outcome, type Request } from './protocol';
import { takersOf, type RunnerInfo } from './queues';
import { JobEnded } from './server';

/** How long a stopped turn has to hand in its files. */
const LAST_WORD_MS = 10_000;

/** What a controller does with one job. */
export interface JobHandler {
  /** It is on the server. */
  onSent?(): void;
  /** `lost` is the runner that had it before, whose work no longer counts. */
  onBegun(runner: Batch['runner'], lost?: Batch['runner']): void;
  /** Whether its runner is there. The list of runners may be seconds old, so one that has sent its result always is. */
  onPresence?(isThere: boolean): void;
  /** `isRepeat`: an earlier controller has acted on it. */
  onMessage(message: Message, isRepeat: boolean, job: OpenJob): Promise<void> | void;
  answer(request: Request, signal: AbortSignal): Promise<unknown>;
  /** Awaited before the job's refs are deleted. */
  onOutcome?(outcome: Outcome, job: OpenJob): Promise<void>;
}

/** Reads one job's history as it grows, and answers what its runner asks. */
export class Follower {
  private holder: Pick<Batch, 'holder' | 'runner'> | undefined;
  /** The reason of each runner that will not take it, by its id. */
  private readonly declines = new Map<string, string>();
  private readonly asked = new Map<string, AbortController>();
  /** The requests that were answered or withdrawn before this controller came. */
  private readonly settled = new Set<string>();
  private readonly over = new AbortController();
  private isStopping = false;
  private hasOutcome = false;

  constructor(
    private readonly broker: Pick<Broker, 'closing' | 'exchange' | 'pool' | 'temporal'>,
    readonly job: OpenJob,
    private readonly handler: JobHandler,
  ) {}

  isHeldBy(runners: RunnerInfo[]): boolean {
    return runners.some(({ id }) => id === this.holder?.runner.id);
  }

  /** Gives the job up if every runner that could take it has declined. */
  consider(runners: RunnerInfo[]): void {
    const isThere = this.hasOutcome || this.isHeldBy(runners);
    if (this.holder) this.handler.onPresence?.(isThere);
    if (isThere) return;
    const reasons = takersOf(runners, this.job.backend).map(({ id }) => this.declines.get(id));
    if (reasons.length > 0 && reasons.every(Boolean)) this.over.abort(new JobEnded(reasons.slice(0, 3).join('\n')));
  }

  async follow(signal: AbortSignal, { isNew }: { isNew: boolean }): Promise<Outcome | undefined> {
    const { temporal, exchange } = this.broker;
    const { job, handler, over } = this;
    const stopListening = onAbort(signal, () => this.stop());
    try {
      if (!isNew) await this.readSettled();
      handler.onSent?.();
      for await (const { number, kind, parcel } of temporal.history(job.id, true, over.signal)) {
        if (kind === 'answer') continue;
        const batch = await exchange.unpack<Batch>(job.id, parcel, over.signal);
        await this.take(batch, number);
        if (!batch.outcome) continue;
        if (batch.holder !== this.holder?.holder)
          throw new JobEnded(`The runner ${batch.runner.name} came back just as another had taken over its work.`);
        this.hasOutcome = true;
        handler.onPresence?.(true);
        await handler.onOutcome?.(batch.outcome, job);
        return batch.outcome;
      }
      if (signal.aborted || !isNew) return undefined;
      throw new JobEnded(`The Temporal server no longer has the workflow ${job.id}. Somebody may have ended it.`);
    } finally {
      stopListening();
      over.abort();
      this.withdrawAll();
    }
  }

  private stop(): void {
    const { temporal, pool } = this.broker;
    const { over } = this;
    this.isStopping = true;
    this.withdrawAll();
    if (pool.isLeaving || !this.holder || !this.job.turn) return over.abort();
    const timer = setTimeout(() => over.abort(), LAST_WORD_MS);
    onAbort(over.signal, () => clearTimeout(timer));
    temporal.cancel(this.job.id, over.signal).catch(() => over.abort());
  }

  private async readSettled(): Promise<void> {
    const { temporal, exchange } = this.broker;
    const { job, over, settled } = this;
    for await (const { kind, parcel } of temporal.history(job.id, false, over.signal)) {
      const said = await exchange.unpack<Batch | Answer>(job.id, parcel, over.signal);
      if ('to' in said) settled.add(said.to);
      else for (const message of said.messages) if (message.kind === 'withdrawn') settled.add(message.id);
      if (kind === 'result') return;
    }
  }

  private async take({ holder, runner, messages }: Batch, number: number): Promise<void> {
    const { job, handler } = this;
    const isRepeat = number <= job.seen;
    for (const message of messages) {
      if (message.kind === 'declined') this.declines.set(runner.id, `On the runner ${runner.name}: ${message.reason}`);
      else if (message.kind === 'begun') {
        this.withdrawAll();
        handler.onBegun(runner, this.holder?.runner);
        this.holder = { holder, runner };
      } else if (holder !== this.holder?.holder) {
        // A runner that was taken for lost has spent this all the same.
        if (message.kind === 'spent') await handler.onMessage(message, isRepeat, job);
      } else if (message.kind === 'withdrawn') this.asked.get(message.id)?.abort();
      else if (message.kind === 'request') await this.serve(message.id, message.request);
      else await handler.onMessage(message, isRepeat, job);
    }
    if (job.turn && !isRepeat && messages.some(mustNotRepeat))
      this.broker.pool.jobs.save(Object.assign(job, { seen: number }));
  }

  /** A notification is applied in its place, and again by each controller. Any other request may take long. */
  private async serve(id: string, request: Request): Promise<void> {
    const { temporal, exchange, pool } = this.broker;
    const { job, over } = this;
    const isNotification = request.kind === 'call' && NOTIFICATIONS.includes(request.name);
    if (!isNotification && (this.settled.has(id) || this.isStopping)) return;
    const asking = new AbortController();
    this.asked.set(id, asking);
    const answered = this.handler.answer(request, asking.signal).then(
      (value): Answer => ({ to: id, value }),
      (error: unknown): Answer => ({
        to: id,
        refusal: error instanceof Refusal ? error.message : redact(messageOf(error)),
      }),
    );
    answered
      .then(async (answer) => {
        this.asked.delete(id);
        if (asking.signal.aborted || this.settled.has(id) || pool.isLeaving) return;
        await temporal.signal(job.id, 'answer', await exchange.pack(job.id, answer, over.signal), over.signal);
      })
      .catch((error: unknown) => over.abort(error));
    if (isNotification) await answered;
  }

  private withdrawAll(): void {
    for (const asking of this.asked.values()) asking.abort();
  }
}

function mustNotRepeat(message: Message): boolean {
  if (message.kind === 'update') return message.update.sessionUpdate === 'usage_update';
  return ['opened', 'conversation', 'spent', 'files'].includes(message.kind);
}
