import { randomBytes, randomUUID } from 'node:crypto';
import path from 'node:path';
import { addsToAnswer, withReplies, type Attempt, type Outcome } from '../agents/attempt';
import type { Member } from '../agents/member';
import { TurnRecord, type TurnProduct } from '../backends/turn-record';
import type { Change } from '../changes/state';
import type { Mail, Sender } from '../chat/mail';
import { StoreError } from '../store/journal';
import { afterAwake } from '../system/clock';
import { Deferred } from '../system/deferred';
import type { Disposable } from '../system/disposable';
import { messageOf } from '../system/errors';
import type { TaskEvent, TaskState } from './next-step';
import type { AgentTask, Return, TaskTeam } from './task';

/** What a team's run asks of one of its members, or Cadre of a reviewer or a judge. It is plain data, as the result is. */
export interface AttemptRequest {
  from: Sender;
  prompt: string;
  retriesLeft: number;
  timeoutSeconds?: number;
  /** Its runner keeps the time, so that a wait for a runner does not count. */
  isRemote?: boolean;
  /** Its work is finished already, so only its change is offered. */
  isFinished?: boolean;
  /** Where an output goes that is too long to keep in memory. */
  spillFolder: string;
}

/** Whoever waits for an attempt, and keeps the record of it. */
export interface Requester {
  /** Cancels the attempt. */
  signal: AbortSignal;
  team?: TaskTeam;
  /** Called once the attempt has a slot. It goes ahead if this resolves to true. */
  start(): Promise<boolean>;
  /** Takes the member to a worktree, and gives the change. No retry can mend a failure of this. */
  isolate?(signal: AbortSignal): Promise<Change | undefined>;
  /** Awaited before the change is offered. */
  onFinished?(product: TurnProduct): Promise<void>;
}

/** Carries out one attempt. Resolves to nothing if it never started. */
export type RunAttempt = (
  member: Member,
  request: AttemptRequest,
  requester: Requester,
) => Promise<AttemptResult | undefined>;

export interface AttemptResult {
  /** With `retry` or `feedback`, there is to be another attempt. Only the first uses a retry. */
  ending: Outcome | 'retry' | 'feedback';
  /** What became of its change, or what went wrong outside its turns. */
  note?: string;
  /** Absent if it took no turn. */
  attempt?: Attempt;
  product: TurnProduct;
}

/** A team's task, from when a member is given it until the lifecycle has decided one attempt. */
export class Assignment implements AgentTask {
  change: Change | undefined;
  hasStarted = false;
  wasOffered = false;
  private readonly decision = new Deferred<Pick<AttemptResult, 'ending' | 'note'>>();
  isDecided = false;
  /** Made only when needed, since a graph may have 100,000 tasks. */
  private over: AbortController | undefined;
  private readonly records: TurnRecord[] = [];
  /** The last turn on the task itself, and whether it read its workers' reports in that. */
  private main: { record: TurnRecord; hadReports: boolean } | undefined;
  private offered: Attempt | undefined;
  private timer: Disposable | undefined;

  /** `end` is for what ends it from outside. */
  constructor(
    private readonly member: Member,
    private readonly request: AttemptRequest,
    private readonly requester: Requester,
    readonly end: (event: TaskEvent) => void,
  ) {}

  get decided(): Promise<Pick<AttemptResult, 'ending' | 'note'>> {
    return this.decision.promise;
  }

  get signal(): AbortSignal {
    return this.isDecided ? AbortSignal.abort() : (this.over ??= new AbortController()).signal;
  }

  get team(): TaskTeam | undefined {
    return this.requester.team;
  }

  get timeoutSeconds(): number | undefined {
    return this.request.timeoutSeconds;
  }

  get state(): TaskState {
    const isCommand = this.member.session.knownBackend?.runsCommand ?? false;
    const { retriesLeft } = this.request;
    return { isSupervised: false, retriesLeft, isCommand, hasChange: this.change !== undefined };
  }

  get attempt(): Attempt | undefined {
    return this.ownAttempt === this.offered ? undefined : this.ownAttempt;
  }

  private get ownAttempt(): Attempt | undefined {
    return this.records.length > 0 ? this.member.agent.attempt : undefined;
  }

  /** Says whether the work may go ahead. */
  async start(signal: AbortSignal): Promise<boolean> {
    const { request, requester } = this;
    const { timeoutSeconds: seconds } = request;
    const { clock } = this.member.org.services;
    if (signal.aborted || !(await requester.start())) return false;
    this.hasStarted = true;
    if (seconds !== undefined && !request.isRemote)
      this.timer = afterAwake(seconds * 1000, () => this.end({ kind: 'timed-out', seconds }), clock);
    try {
      this.change = await requester.isolate?.(signal);
      return true;
    } catch (error) {
      if (error instanceof StoreError) throw error;
      await (error === signal.reason ? this.finish('cancelled') : this.finish('failed', messageOf(error)));
      return false;
    }
  }

  /** Puts the task into the member's mailbox. */
  post(): void {
    const { from, prompt: text } = this.request;
    const mail = { id: randomUUID(), from, purpose: 'task', text, isAssigned: true } as const;
    this.member.org.apply({ kind: 'mailed', key: this.member.agent.key, mail });
  }

  recordFor(batch: Mail[]): TurnRecord {
    const record = new TurnRecord(() =>
      path.join(this.request.spillFolder, `output-${randomBytes(6).toString('hex')}.txt`),
    );
    if (!this.main || !addsToAnswer(this.member.agent, batch))
      this.main = { record, hadReports: batch.some(({ purpose }) => purpose === 'report') };
    this.records.push(record);
    return record;
  }

  async onOffer(): Promise<void> {
    this.timer?.dispose();
    this.wasOffered = true;
    this.offered = this.ownAttempt;
    if (this.offered) await this.requester.onFinished?.(this.result().product);
  }

  async sendBack({ usesRetry, error, prepare }: Return): Promise<void> {
    await prepare?.();
    this.decide(usesRetry ? 'retry' : 'feedback', error);
  }

  finish(outcome: Outcome, note?: string): Promise<void> {
    this.decide(outcome, note);
    return Promise.resolve();
  }

  /** What it has produced so far. */
  result(): Pick<AttemptResult, 'attempt' | 'product'> {
    const { main, ownAttempt: attempt } = this;
    const toolCalls = this.records.flatMap((record) => record.finish().toolCalls);
    const { output = '', outputFile } = main?.hadReports ? { output: attempt?.answer } : (main?.record.finish() ?? {});
    return { attempt, product: { output: withReplies(output, attempt?.replies ?? []), outputFile, toolCalls } };
  }

  private decide(ending: AttemptResult['ending'], note: string | undefined): void {
    this.timer?.dispose();
    this.isDecided = true;
    this.over?.abort();
    this.decision.resolve({ ending, note });
  }
}
