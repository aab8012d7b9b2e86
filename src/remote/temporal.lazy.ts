import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Connection,
  defaultPayloadConverter,
  isGrpcServiceError,
  type ConnectionOptions,
  type WorkflowService,
} from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { onAbort } from '../system/abort';
import type { Order, Parcel } from './protocol';

const CALL_SECONDS = 10;
/** The server answers a long poll within a minute. */
const POLL_SECONDS = 70;
const RETRY_MS = 500;
/** Of gRPC's status codes. */
const [NOT_FOUND, ALREADY_EXISTS] = [5, 6];
const LASTING = new Map([
  [3, 'invalid'],
  [7, 'denied'],
  [9, 'invalid'],
  [12, 'invalid'],
  [16, 'denied'],
] as const);

export interface Trouble {
  kind: 'unreachable' | 'denied' | 'invalid' | 'no-namespace';
  detail: string;
}

export interface TemporalOptions {
  connection: Pick<ConnectionOptions, 'address' | 'tls'> & { apiKey?: string };
  namespace: string;
  identity: string;
  /** Gives the error that a call rejects with. */
  errorFor(trouble: Trouble): Error;
  /** Told when calls fail and are tried again, and with nothing when one succeeds. */
  onTrouble(trouble?: Trouble): void;
}

/** A job that this process has taken from a task queue. */
export interface Task {
  job: string;
  activityId: string;
  token: Uint8Array;
  parcel: Parcel;
  /** The last heartbeat of an earlier try. */
  earlier?: Heartbeat;
}

export interface Heartbeat {
  holder: string;
  /** It rises with each one. */
  count: number;
  /** How often a runner has begun the job. */
  starts: number;
}

/** Without its token, an activity is addressed by its id, whichever try of it is the latest. */
export type Claim = Pick<Task, 'job' | 'activityId'> & { token?: Uint8Array };

export interface HistoryEntry {
  number: number;
  kind: 'batch' | 'answer' | 'result';
  parcel: Parcel;
}

/** The calls that Cadre makes to a Temporal server. Each is tried again, until its signal aborts, while the server is away. */
export class Temporal {
  private readonly connection: Connection;
  private readonly namespace: string;
  private readonly identity: string;

  constructor(private readonly options: TemporalOptions) {
    ({ namespace: this.namespace, identity: this.identity } = options);
    const channelArgs = { 'grpc.initial_reconnect_backoff_ms': RETRY_MS, 'grpc.max_reconnect_backoff_ms': RETRY_MS };
    this.connection = Connection.lazy({ ...options.connection, channelArgs, interceptors: [] });
  }

  /** Rejects unless the server answers and has the namespace. */
  async check(signal: AbortSignal): Promise<void> {
    const found = await this.call((service) => service.describeNamespace({ namespace: this.namespace }), signal);
    if (!found) throw this.options.errorFor({ kind: 'no-namespace', detail: '' });
  }

  async start(job: string, taskQueue: string, order: Order, signal: AbortSignal): Promise<void> {
    const request = {
      ...this.common,
      workflowId: job,
      requestId: job,
      workflowType: { name: 'cadreJob' },
      taskQueue: { name: taskQueue },
      input: payloadsOf(order),
      // The signals of a workflow wait while a runner that is gone holds its task.
      workflowTaskTimeout: duration(3),
    };
    await this.call((service) => service.startWorkflowExecution(request), signal);
  }

  async signal(
    job: string,
    signalName: 'batch' | 'answer' | 'collected',
    parcel: Parcel | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const request = { ...this.about(job), signalName, requestId: randomUUID(), input: parcel && payloadsOf(parcel) };
    await this.call((service) => service.signalWorkflowExecution(request), signal);
  }

  /** Its runner hears of this at its next heartbeat, and can still give a result. */
  async cancel(job: string, signal: AbortSignal): Promise<void> {
    await this.call((service) => service.requestCancelWorkflowExecution(this.about(job)), signal);
  }

  /** Closes it at once, also when no runner is there. */
  async terminate(job: string, signal: AbortSignal): Promise<void> {
    const request = { ...this.about(job), reason: 'Cadre no longer needs its result.' };
    await this.call((service) => service.terminateWorkflowExecution(request), signal);
  }

  /** From the start. With `waitNewEvent` it ends only when the workflow does. A job that the server lacks has none. */
  async *history(job: string, waitNewEvent: boolean, signal: AbortSignal): AsyncGenerator<HistoryEntry> {
    let nextPageToken: Uint8Array | undefined;
    do {
      const request = { namespace: this.namespace, execution: { workflowId: job }, waitNewEvent, nextPageToken };
      const page = await this.call((service) => service.getWorkflowExecutionHistory(request), signal, POLL_SECONDS);
      yield* (page?.history?.events ?? []).flatMap((event) => entryOf(event) ?? []);
      nextPageToken = page?.nextPageToken;
    } while (nextPageToken?.length);
  }

  /** Waits for a job in a task queue. Gives nothing if none comes in time. */
  async poll(
    taskQueue: string,
    signal: AbortSignal,
    { identity = this.identity, seconds = POLL_SECONDS } = {},
  ): Promise<Task | undefined> {
    const request = { namespace: this.namespace, taskQueue: { name: taskQueue }, identity };
    const task = await this.call((service) => service.pollActivityTaskQueue(request), signal, seconds);
    if (!task?.taskToken.length) return undefined;
    return {
      job: task.workflowExecution?.workflowId ?? '',
      activityId: task.activityId,
      token: task.taskToken,
      parcel: valueOf(task.input) as Parcel,
      earlier: valueOf(task.heartbeatDetails) as Heartbeat | undefined,
    };
  }

  /** The identities that have polled a task queue within so many seconds. */
  async pollers(taskQueue: string, withinSeconds: number, signal: AbortSignal): Promise<string[]> {
    // Only the enhanced mode (1) looks at every partition of the queue, but the server keeps its answer for five seconds.
    // The plain mode is fresh, and so shows a runner that has just started. Type 2 is for activities.
    const modes = [{ apiMode: 1, taskQueueTypes: [2], reportPollers: true }, { taskQueueType: 2 }];
    const queue = { namespace: this.namespace, taskQueue: { name: taskQueue } };
    const [complete, fresh] = await Promise.all(
      modes.map((mode) => this.call((service) => service.describeTaskQueue({ ...queue, ...mode }), signal)),
    );
    return [
      ...Object.values(complete?.versionsInfo ?? {}).flatMap(({ typesInfo }) => Object.values(typesInfo ?? {})),
      fresh,
    ]
      .flatMap((part) => part?.pollers ?? [])
      .filter(({ lastAccessTime }) => Date.now() / 1000 - Number(lastAccessTime?.seconds) < withinSeconds)
      .map(({ identity }) => identity ?? '');
  }

  /** Gives nothing if the server no longer counts this try as under way. */
  heartbeat(
    claim: Claim,
    beat: Heartbeat | undefined,
    signal: AbortSignal,
  ): Promise<{ cancelRequested: boolean } | undefined> {
    const [{ token }, request] = [claim, { ...this.address(claim), details: beat && payloadsOf(beat) }];
    return this.call<{ cancelRequested: boolean }>(
      (service) =>
        token ? service.recordActivityTaskHeartbeat(request) : service.recordActivityTaskHeartbeatById(request),
      signal,
    );
  }

  /** The last heartbeat of an activity that is not over. */
  async lastHeartbeat({ job, activityId }: Claim, signal: AbortSignal): Promise<Heartbeat | undefined> {
    const request = { namespace: this.namespace, execution: { workflowId: job } };
    const found = await this.call((service) => service.describeWorkflowExecution(request), signal);
    const activities = found?.workflowExecutionInfo?.closeTime ? [] : found?.pendingActivities;
    return valueOf(activities?.find((each) => each.activityId === activityId)?.heartbeatDetails) as
      Heartbeat | undefined;
  }

  /** False if the server does not record it. */
  async complete(claim: Claim, result: Parcel, signal: AbortSignal): Promise<boolean> {
    const [{ token }, request] = [claim, { ...this.address(claim), result: payloadsOf(result) }];
    const send = (service: WorkflowService): Promise<object> =>
      token ? service.respondActivityTaskCompleted(request) : service.respondActivityTaskCompletedById(request);
    return (await this.call(send, signal)) !== undefined;
  }

  /** Puts a job back, to be handed out again after `seconds`. With none, it leaves this task queue for good. */
  async giveBack(task: Task, message: string, seconds: number | undefined, signal: AbortSignal): Promise<void> {
    const applicationFailureInfo =
      seconds === undefined ? { nonRetryable: true } : { nextRetryDelay: duration(seconds) };
    const request = { ...this.address(task), failure: { message, applicationFailureInfo } };
    await this.call((service) => service.respondActivityTaskFailed(request), signal);
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private get common(): { namespace: string; identity: string } {
    return { namespace: this.namespace, identity: this.identity };
  }

  private about(job: string): object {
    return { ...this.common, workflowExecution: { workflowId: job } };
  }

  private address({ job, activityId, token }: Claim): object {
    return { ...this.common, ...(token ? { taskToken: token } : { workflowId: job, activityId }) };
  }

  /** Gives nothing if the server lacks what the call is about, or has it already. */
  private async call<T>(
    send: (service: WorkflowService) => Promise<T>,
    signal: AbortSignal,
    seconds = CALL_SECONDS,
  ): Promise<T | undefined> {
    const { connection, options } = this;
    for (;;) {
      signal.throwIfAborted();
      // @temporalio/client 1.28 never removes its listener from a signal, so each call gets one of its own.
      const own = new AbortController();
      const stopListening = onAbort(signal, () => own.abort());
      try {
        const reply = await connection.withDeadline(Date.now() + seconds * 1000, () =>
          connection.withAbortSignal(own.signal, () => send(connection.workflowService)),
        );
        options.onTrouble();
        return reply;
      } catch (error) {
        signal.throwIfAborted();
        if (!isGrpcServiceError(error)) throw error;
        const code: number = error.code;
        if (code === NOT_FOUND || code === ALREADY_EXISTS) return undefined;
        const kind = [...LASTING].find(([lasting]) => lasting === code)?.[1];
        if (kind) throw options.errorFor({ kind, detail: error.details });
        options.onTrouble({ kind: 'unreachable', detail: error.details });
        await sleep(RETRY_MS);
      } finally {
        stopListening();
      }
    }
  }
}

type Payloads = temporal.api.common.v1.IPayloads;

function payloadsOf(value: object): Payloads {
  return { payloads: [defaultPayloadConverter.toPayload(value)] };
}

function valueOf(payloads: Payloads | null | undefined): unknown {
  const [first] = payloads?.payloads ?? [];
  return first && defaultPayloadConverter.fromPayload(first);
}

function duration(seconds: number): { nanos: number; seconds: never } {
  // The protobuf library takes a plain number where its types ask for a `Long`.
  return { seconds: Math.floor(seconds) as never, nanos: Math.round((seconds % 1) * 1e9) };
}

function entryOf(event: temporal.api.history.v1.IHistoryEvent): HistoryEntry | undefined {
  const number = Number(event.eventId);
  const [result, signal] = [event.activityTaskCompletedEventAttributes, event.workflowExecutionSignaledEventAttributes];
  if (result) return { number, kind: 'result', parcel: valueOf(result.result) as Parcel };
  const kind = signal?.signalName;
  return kind === 'batch' || kind === 'answer' ? { number, kind, parcel: valueOf(signal?.input) as Parcel } : undefined;
}
