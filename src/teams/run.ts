import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { Org } from '../agents/org';
import type { Team } from '../config/team';
import { dependencyOrder } from '../config/team-graph';
import { Refusal } from '../operations/refusal';
import { Journal, StoreError, type Ledger } from '../store/journal';
import { Emitter } from '../system/emitter';
import { messageOf } from '../system/errors';
import { headAndTail } from '../system/excerpt';
import { redact } from '../system/redact';
import { didYouMean } from '../system/suggest';
import type { Lifecycle } from '../tasks/lifecycle';
import type { TaskTeam } from '../tasks/task';
import type { Bindings } from './bindings';
import { overBudget } from './budget';
import { AGENT_ANSWER_LIMIT, summaryOf } from './describe';
import type { RunEvent } from './events';
import { Execution, type Ending } from './execution';
import { RunMembers } from './members';
import { memoryFold, SharedMemory } from './memory';
import { isHeld, isOpen, isUsable, runFold, tasksOf, type RunState } from './state';
import type { RunSummary } from './view';

export interface RunChange {
  tasks?: string[];
  /** Its tasks are new ones. */
  replanned?: boolean;
  memory?: boolean;
}

/** What a run needs of the folder's list of runs. */
export interface RunIndex {
  readonly lifecycle: Pick<Lifecycle, 'attempt'>;
  note(summary: RunSummary): Promise<void>;
}

/** One team run, with a journal of its own, so that past runs cost nothing until they are opened. */
export class Run {
  /** Emits once the change is on disk. */
  readonly onChange = new Emitter<RunChange>();
  readonly memory: SharedMemory;
  readonly ledger: Ledger<RunState, RunEvent>;
  /** Resolves when it is no longer active, and all its processes are gone. */
  finished: Promise<void> = Promise.resolve();
  private execution: Execution | undefined;
  private closing = false;
  private silent = false;

  static async open(
    id: string,
    folder: string,
    org: Org,
    index: RunIndex,
    bindings: Bindings = new Map(),
  ): Promise<Run> {
    const run = new Run({ id, folder, bindings }, await Journal.open(path.join(folder, 'journal.jsonl')), org, index);
    for (const { result } of run.ledger.state.tasks.values())
      if (result?.outputFile !== undefined) result.outputFile = org.services.relocate(result.outputFile);
    return run;
  }

  private constructor(
    private readonly identity: { id: string; folder: string; bindings: Bindings },
    private readonly journal: Journal,
    private readonly org: Org,
    private readonly index: RunIndex,
  ) {
    const ledger = journal.ledger(runFold);
    this.ledger = { state: ledger.state, record: (event) => this.record(ledger, event) };
    const notes = journal.ledger(memoryFold);
    const noted = {
      state: notes.state,
      record: (event) => notes.record(event).then(() => this.onChange.emit({ memory: true })),
    } satisfies typeof notes;
    this.memory = new SharedMemory(noted, () => ledger.state.tasks);
    if (journal.damage) ledger.state.warnings.push(journal.damage);
  }

  get id(): string {
    return this.identity.id;
  }

  get state(): RunState {
    return this.ledger.state;
  }

  get active(): boolean {
    return this.execution !== undefined;
  }

  get summary(): RunSummary {
    return summaryOf(this.id, this.state);
  }

  memberName(key: number): string | undefined {
    return this.execution?.members.nameOf(key);
  }

  /** For a task that no attempt is under way for. */
  teamOf(id: string): TaskTeam | undefined {
    const task = this.state.tasks.get(id)?.task;
    return task && new RunMembers(this.identity, this.ledger, this.org, this.index.lifecycle).teamOf(task);
  }

  /** Sets it to work from wherever it stands. Resolves once that is stored. */
  async begin(): Promise<void> {
    const { org, ledger } = this;
    const execution = new Execution(
      ledger,
      this.memory,
      new RunMembers(this.identity, ledger, org, this.index.lifecycle),
      org,
    );
    this.execution = execution;
    this.silent = false;
    const begun = Promise.all([
      ledger.record({ kind: 'phase', phase: this.state.tasks.size > 0 ? 'running' : 'planning' }),
      this.index.note(this.summary),
    ]);
    this.finished = this.conduct(execution, begun).catch((error: unknown) => org.services.onError(error));
    await begun;
  }

  approve(edited?: Team): void {
    if (this.state.phase !== 'approval') throw new Refusal(`Run ${this.id} has no plan that waits for approval.`);
    this.execution?.approve(edited);
  }

  /** `silent`: its owner is not told, since that would wake it. */
  cancel({ silent = false } = {}): Promise<void> {
    this.silent ||= silent;
    this.execution?.abort.abort();
    return this.finished;
  }

  /** Tries one failed or cancelled task again, with all that it took down. */
  async retry(id: string, prepare?: () => Promise<void>): Promise<void> {
    const { tasks, team } = this.state;
    const record = tasks.get(id);
    if (!record) throw new Refusal(`Run ${this.id} has no task "${id}".${didYouMean(id, tasks.keys())}`);
    if (record.blockedBy !== undefined)
      throw new Refusal(`Task "${id}" never ran, because of "${record.blockedBy}". Retry that one.`);
    if (record.status !== 'failed' && record.status !== 'cancelled' && !isHeld(record)) {
      throw new Refusal(`Task "${id}" is ${record.status}. Only a failed or cancelled task can be retried.`);
    }
    // In a run that has ended, only a task that was just added to the team file is pending.
    const isNew = (needed: string): boolean => !this.active && tasks.get(needed)?.status === 'pending';
    const missing = record.task.dependsOn?.find((needed) => !isUsable(tasks.get(needed)) && !isNew(needed));
    if (missing !== undefined)
      throw new Refusal(`Task "${id}" needs "${missing}", which has not completed. Retry that one.`);
    const reopened = new Set([id]);
    for (const task of dependencyOrder(team.tasks ?? []))
      if (tasks.get(task.id)?.status !== 'completed' && task.dependsOn?.some((needed) => reopened.has(needed)))
        reopened.add(task.id);
    await this.reopen([...reopened], prepare);
  }

  /** Takes up a task whose change has come back. `prepare` is called unless that is refused. */
  revise(id: string, prepare?: () => Promise<void>): Promise<void> {
    return isUsable(this.state.tasks.get(id)) ? this.reopen([id], prepare) : this.retry(id, prepare);
  }

  /** Goes on with what was cut off. A run that failed tries its failures again, and one that was only planned runs. */
  async resume(): Promise<void> {
    const { phase, tasks } = this.state;
    if (this.active || phase === 'completed')
      throw new Refusal(`Run ${this.id} is ${this.active ? 'still going' : 'complete'}.`);
    const unfinished = [...tasks.values()].filter(
      (record) => !isUsable(record) && (record.status !== 'failed' || phase === 'failed'),
    );
    await Promise.all([
      phase === 'planned' && this.ledger.record({ kind: 'approved' }),
      this.reopen(unfinished.map(({ task }) => task.id)),
    ]);
  }

  /** For a run whose controller ended first. */
  async markInterrupted(): Promise<void> {
    if (this.state.ending) await this.index.note(this.summary);
    else
      await this.end({
        phase: 'interrupted',
        output: '',
        error: 'Cadre was closed before the run had finished.',
        budgetExceeded: false,
      });
  }

  /** Ends its work and records nothing more, so that it counts as interrupted. */
  async close(): Promise<void> {
    this.closing = true;
    await Promise.all([this.journal.close(), this.cancel()]);
  }

  private async reopen(tasks: string[], prepare?: () => Promise<void>): Promise<void> {
    const { execution, state, ledger } = this;
    const completed = new Set(tasks.filter((id) => state.tasks.get(id)?.status === 'completed'));
    if (this.org.state.agents.get(state.order.owner)?.killed ?? true)
      throw new Refusal(`The agent that run ${this.id} belongs to is gone. Run its team again.`);
    const spent = overBudget(state);
    if (spent) throw new Refusal(`${spent.message} Raise it and run the team again.`);
    if (!execution) {
      await Promise.all([prepare?.(), ledger.record({ kind: 'reopened', tasks }), this.begin()]);
      return;
    }
    // Whoever was killed comes back first; the run may end meanwhile.
    if (execution.scheduler?.acceptsMore) await execution.members.enlist(state.team.agents);
    const closed = tasks
      .flatMap((id) => state.tasks.get(id) ?? [])
      .filter((record) => !isOpen(record) && (record.status !== 'completed' || completed.has(record.task.id)));
    if (!execution.scheduler?.acceptsMore) throw new Refusal(`Run ${this.id} is ending. Try again when it has.`);
    const ids = closed.map(({ task }) => task.id);
    const recorded = Promise.all([prepare?.(), ledger.record({ kind: 'reopened', tasks: ids })]);
    execution.scheduler.reopen(ids);
    await recorded;
  }

  private async conduct(execution: Execution, begun: Promise<unknown>): Promise<void> {
    const { members, abort } = execution;
    const watching = this.org.onClosing.on(() => {
      if (members.isGone) abort.abort();
    });
    try {
      const ending = await Promise.all([execution.run(), begun]).then(
        ([result]) => result,
        (error: unknown): Ending => ({
          phase: 'failed',
          output: '',
          error: redact(messageOf(error)),
          budgetExceeded: false,
        }),
      );
      abort.abort();
      if (!this.closing) await this.end(ending, () => members.disband());
    } catch (error) {
      if (!(error instanceof StoreError) || this.closing) throw error;
      // It cannot be stored, but whoever waits for the run must still hear of it.
      runFold.apply(
        this.state,
        {
          kind: 'ended',
          phase: 'failed',
          output: '',
          error: error.message,
          budgetExceeded: false,
          at: Date.now(),
        },
        Date.now(),
      );
      await members.disband();
    } finally {
      watching.dispose();
      this.execution = undefined;
      this.onChange.emit({});
    }
  }

  /** The report goes before the members do, so that the owner is never without either. */
  private async end(ending: Ending, disband?: () => Promise<void>): Promise<void> {
    const { ledger, org, state } = this;
    const open = ending.phase === 'planned' ? [] : [...state.tasks.values()].filter(isOpen).map(({ task }) => task.id);
    if (open.length > 0) await ledger.record({ kind: 'closed', tasks: open, status: 'cancelled' });
    const { owner, startedBy, name, thread } = state.order;
    if (startedBy === 'agent' && !this.silent) {
      const text = [
        `Run ${this.id}: ${ending.phase}. get_run has each task.`,
        ending.error,
        headAndTail(ending.output, AGENT_ANSWER_LIMIT),
      ];
      const from = { kind: 'run', id: this.id, name } as const;
      await org.record({
        kind: 'mailed',
        key: owner,
        mail: { id: randomUUID(), from, purpose: 'report', text: text.filter(Boolean).join('\n\n'), thread },
      });
    }
    await disband?.();
    await Promise.all([ledger.record({ kind: 'ended', ...ending, at: Date.now() }), this.index.note(this.summary)]);
  }

  private async record(ledger: Ledger<RunState, RunEvent>, event: RunEvent): Promise<void> {
    let recorded: Promise<unknown> = ledger.record(event);
    if (event.kind === 'spent') {
      for (const message of this.execution?.budget.newWarnings(event.member) ?? [])
        recorded = Promise.all([recorded, ledger.record({ kind: 'warned', message })]);
    }
    try {
      await recorded;
    } catch (error) {
      // The state has it already, but what is not stored is not done.
      if (event.kind === 'attempt_ended' && event.status === 'completed') {
        const closed = { kind: 'closed', status: 'failed', error: messageOf(error) } as const;
        runFold.apply(this.state, { ...closed, tasks: [event.task] }, Date.now());
      }
      throw error;
    }
    this.onChange.emit({
      tasks: tasksOf(event),
      replanned: event.kind === 'planned' || event.kind === 'revised',
      memory: event.kind === 'attempt_ended',
    });
  }
}
