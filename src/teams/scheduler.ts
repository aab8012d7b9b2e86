import { setMaxListeners } from 'node:events';
import type { TeamTask } from '../config/team';
import type { Ledger } from '../store/journal';
import { onAbort } from '../system/abort';
import type { Clock } from '../system/clock';
import { Deferred } from '../system/deferred';
import type { Disposable } from '../system/disposable';
import type { RunEvent } from './events';
import { ReadyQueue, type Chooser } from './ready-queue';
import { isHeld, isOpen, isUsable, type RunState, type TaskRecord } from './state';

const DEFAULT_CONCURRENCY = 5;
export const DEFAULT_RETRY_DELAY_MS = 1000;
const BACK_OFF_CAP_MS = 30_000;

/** A task that is handed to an agent. */
export interface Dispatch {
  task: TeamTask;
  /** With `bestOf`, the first of those. */
  agent: string;
  /** Aborts at a cancel. */
  signal: AbortSignal;
  /** To call when an attempt can begin. It must not begin unless this resolves to true. */
  start: () => Promise<boolean>;
}

export type AttemptOutcome = Pick<RunEvent & { kind: 'attempt_ended' }, 'status' | 'result' | 'agent'>;

/** Where tasks really run. The scheduler knows nothing of that. */
export interface Executor {
  choose: Chooser;
  /** Resolves to nothing if the work never began. */
  execute(dispatch: Dispatch): Promise<AttemptOutcome | undefined>;
  /** False once a budget is spent: nothing more starts, and the rest is skipped. */
  admits(): boolean;
}

/** Runs a graph's open tasks until each is decided. */
export class Scheduler {
  private readonly queue: ReadyQueue;
  private readonly cancelling = new AbortController();
  private running = 0;
  private readonly delays = new Set<Disposable>();
  private readonly drained = new Deferred();
  private ending: 'cancelled' | 'skipped' | undefined;
  private finished = false;

  constructor(
    private readonly ledger: Ledger<RunState, RunEvent>,
    private readonly executor: Executor,
    private readonly clock: Clock,
  ) {
    setMaxListeners(0, this.cancelling.signal);
    const { tasks, team } = ledger.state;
    const completed = new Set([...tasks.values()].filter(isUsable).map(({ task }) => task.id));
    const agents = team.agents.map(({ name }) => name);
    this.queue = new ReadyQueue(team.tasks ?? [], agents, executor.choose, completed);
    this.admit([...tasks.values()].filter(isOpen).map(({ task }) => task.id));
  }

  async run(signal: AbortSignal): Promise<void> {
    const stopListening = onAbort(signal, () => this.stop('cancelled'));
    this.pump();
    try {
      await this.drained.promise;
    } finally {
      stopListening();
      this.stop('cancelled');
    }
    const tasks = [...this.ledger.state.tasks.values()].filter(isOpen);
    // One that has only failed so far stays a failure if no budget is left to try again.
    const failed = signal.aborted ? [] : tasks.filter(({ status }) => status === 'retrying');
    for (const { task } of failed)
      this.fail(task.id, this.ledger.record({ kind: 'closed', tasks: [task.id], status: 'failed' }));
    const left = tasks.filter(isOpen).map(({ task }) => task.id);
    if (left.length > 0)
      await this.ledger.record({ kind: 'closed', tasks: left, status: signal.aborted ? 'cancelled' : 'skipped' });
  }

  /** Whether `reopen` would still lead to an attempt. */
  get acceptsMore(): boolean {
    return !this.ending && !this.finished;
  }

  /** Takes up tasks that were just recorded as reopened. */
  reopen(ids: string[]): void {
    this.admit(ids);
    this.pump();
  }

  /** Makes tasks eligible to start, except those that still depend on a failed task. */
  private admit(ids: string[]): void {
    for (const record of this.ledger.state.tasks.values())
      if (record.status === 'failed' || record.status === 'cancelled' || isHeld(record)) this.cascade(record.task.id);
    for (const id of ids) if (isOpen(this.record(id))) this.queue.offer(id);
  }

  private stop(ending: 'cancelled' | 'skipped'): void {
    this.ending ??= ending;
    for (const delay of this.delays) delay.dispose();
    this.delays.clear();
    if (ending === 'cancelled') this.cancelling.abort();
    this.pump();
  }

  private pump(): void {
    const slots = this.ledger.state.team.maxConcurrency ?? DEFAULT_CONCURRENCY;
    while (!this.ending && this.running < slots) {
      const next = this.queue.take();
      if (!next) break;
      this.running++;
      this.attempt(this.record(next.task.id).task, next.agent)
        .finally(() => {
          this.running--;
          for (const agent of next.task.bestOf ?? [next.agent]) this.queue.release(agent);
        })
        .then(() => this.pump(), this.drained.reject);
    }
    if (this.running > 0 || this.delays.size > 0) return;
    this.finished = true;
    this.drained.resolve();
  }

  private async attempt(task: TeamTask, agent: string): Promise<void> {
    const { id } = task;
    const start = async (): Promise<boolean> => {
      if (!this.ending && !this.executor.admits()) this.stop('skipped');
      if (this.ending) return false;
      await this.ledger.record({ kind: 'attempt_started', task: id, agent, at: Date.now() });
      return true;
    };
    const outcome = await this.executor.execute({ task, agent, signal: this.cancelling.signal, start });
    if (outcome) {
      this.settle(task, outcome);
    } else if (!this.ending) {
      // A person stopped or killed its agent while it waited for a slot.
      this.fail(id, this.ledger.record({ kind: 'closed', tasks: [id], status: 'cancelled' }));
    }
  }

  /** Waits for no flush: whatever starts next is recorded after this in the same journal, and waits for that. */
  private settle({ id, retryDelayMs = DEFAULT_RETRY_DELAY_MS }: TeamTask, outcome: AttemptOutcome): void {
    const { failures } = this.record(id);
    const status = outcome.status === 'retrying' && this.ending ? 'failed' : outcome.status;
    const recorded = this.ledger.record({ kind: 'attempt_ended', task: id, ...outcome, status, at: Date.now() });
    if (status === 'failed' || status === 'cancelled' || isHeld(this.record(id))) {
      this.fail(id, recorded);
      return;
    }
    recorded.catch(this.drained.reject);
    if (status === 'completed') {
      this.queue.complete(id);
      return;
    }
    const delay = this.clock.after(backOff(retryDelayMs, failures), () => {
      this.delays.delete(delay);
      this.queue.offer(id);
      this.pump();
    });
    this.delays.add(delay);
  }

  private fail(id: string, recorded: Promise<void>): void {
    recorded.catch(this.drained.reject);
    if (this.ending !== 'cancelled' || this.record(id).status === 'failed') this.cascade(id);
  }

  private cascade(id: string): void {
    const tasks = this.queue.downstream(id, (dependent) => isOpen(this.record(dependent)));
    if (tasks.length === 0) return;
    const { status, blockedBy = id } = this.record(id);
    const closing =
      status === 'failed'
        ? ({ status, error: `It depends on "${blockedBy}", which failed.` } as const)
        : ({ status: 'skipped' } as const);
    this.ledger.record({ kind: 'closed', tasks, blockedBy, ...closing }).catch(this.drained.reject);
  }

  private record(id: string): TaskRecord {
    const record = this.ledger.state.tasks.get(id);
    if (!record) throw new Error(`The run has no task "${id}".`);
    return record;
  }
}

/** Doubles with each failure, up to 30 seconds or the first delay, whichever is longer. */
export function backOff(firstMs: number, earlierFailures: number): number {
  return Math.min(firstMs * 2 ** Math.min(earlierFailures, 32), Math.max(firstMs, BACK_OFF_CAP_MS));
}
