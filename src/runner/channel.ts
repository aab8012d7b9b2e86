import { Refusal } from '../operations/refusal';
import type { Exchange } from '../remote/exchange';
import type { Answer, Batch, Message, Outcome, Parcel, Request } from '../remote/protocol';
import { mapStrings } from '../remote/secrets';
import type { Temporal } from '../remote/temporal.lazy';
import { unlessAborted } from '../system/abort';
import { Admission } from '../system/admission';
import { Deferred } from '../system/deferred';
import { PendingMessages } from './pending-messages';

// A workflow's history may hold 10,000 signals and 50 MB. So batches become rarer as a turn goes on, and later go through git.
const FIRST_PAUSE_MS = 200;
const BATCHES_TO_DOUBLE = 500;
const BYTES_IN_HISTORY = 15_000_000;
const LATER_IN_PLACE = 2000;

interface Ends {
  job: string;
  temporal: Temporal;
  exchange: Exchange;
  sender: Pick<Batch, 'holder' | 'runner'>;
  /** Aborts when nothing more can be sent. */
  lost: AbortSignal;
  /** Told if a batch cannot be sent. */
  onError(error: unknown): void;
}

/** A runner's side of what is said about one job. */
export class Channel {
  /** Applied to every string that leaves, and to every one in an answer. */
  filters: Record<'outward' | 'inward', (text: string) => string> = { outward: String, inward: String };
  /** The commits that it has pushed, which are withdrawn if its result does not count. */
  readonly pushed: string[] = [];
  private readonly pending = new PendingMessages((message) => mapStrings(message, this.filters.outward));
  private readonly sending = new Admission();
  private readonly waiting = new Map<string, Deferred<Answer>>();
  private timer: NodeJS.Timeout | undefined;
  private requests = 0;
  private batches = 0;
  private bytes = 0;

  constructor(private readonly ends: Ends) {}

  /** Whether the job waits for an answer from the controller. */
  get isWaiting(): boolean {
    return this.waiting.size > 0;
  }

  say(message: Message): void {
    this.pending.add(message);
    this.timer ??= setTimeout(() => void this.flush(), FIRST_PAUSE_MS * 2 ** (this.batches / BATCHES_TO_DOUBLE));
  }

  /** Rejects with the controller's refusal, or when `signal` aborts. */
  async ask(request: Request, signal: AbortSignal): Promise<unknown> {
    if (this.requests === 0) this.listen().catch((error: unknown) => this.fail(error));
    const id = `${this.ends.sender.holder}-${++this.requests}`;
    const answered = new Deferred<Answer>();
    this.waiting.set(id, answered);
    this.pending.add({ kind: 'request', id, request });
    void this.flush();
    const answer = await unlessAborted(answered.promise, signal);
    this.waiting.delete(id);
    if (!answer) this.say({ kind: 'withdrawn', id });
    if (!answer || answer.refusal !== undefined) throw new Refusal(answer?.refusal ?? 'The request was withdrawn.');
    return mapStrings(answer.value, this.filters.inward);
  }

  flush(): Promise<void> {
    const { temporal, job, lost } = this.ends;
    return this.sending
      .run(async () => {
        const batch = this.nextBatch();
        if (batch.messages.length > 0) await temporal.signal(job, 'batch', await this.pack(batch), lost);
      })
      .catch((error: unknown) => this.fail(error));
  }

  /** The job's result, with all that has not been sent. */
  last(outcome: Outcome): Promise<Parcel> {
    for (const id of this.waiting.keys()) this.pending.add({ kind: 'withdrawn', id });
    return this.sending.run(() =>
      this.pack({ ...this.nextBatch({ isLast: true }), outcome: mapStrings(outcome, this.filters.outward) }),
    );
  }

  private nextBatch(options?: { isLast: boolean }): Batch {
    clearTimeout(this.timer);
    this.timer = undefined;
    return { ...this.ends.sender, messages: this.pending.take(options) };
  }

  private async pack(batch: Batch): Promise<Parcel> {
    const { exchange, job, lost } = this.ends;
    const parcel = await exchange.pack(job, batch, lost, this.bytes > BYTES_IN_HISTORY ? LATER_IN_PLACE : undefined);
    if ('commit' in parcel) this.pushed.push(parcel.commit);
    else this.bytes += Buffer.byteLength(parcel.json);
    this.batches++;
    return parcel;
  }

  private async listen(): Promise<void> {
    const { temporal, exchange, job, lost } = this.ends;
    for await (const { kind, parcel } of temporal.history(job, true, lost)) {
      const answer = kind === 'answer' ? await exchange.unpack<Answer>(job, parcel, lost) : undefined;
      if (answer) this.waiting.get(answer.to)?.resolve(answer);
    }
  }

  private fail(error: unknown): void {
    if (!this.ends.lost.aborted) this.ends.onError(error);
  }
}
