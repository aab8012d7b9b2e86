import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import { spendSchema } from '../agents/events';
import { goalForWorkOf } from '../agents/goal-of';
import { agentWithKey, isLive, readerOf } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import type { Goal } from '../changes/goals/state';
import { whyNoRemote } from '../config/remote';
import { hasRemoteWork } from '../config/team';
import { Refusal } from '../operations/refusal';
import type { Fold, Journal, Ledger } from '../store/journal';
import { Emitter } from '../system/emitter';
import { didYouMean } from '../system/suggest';
import type { Lifecycle } from '../tasks/lifecycle';
import type { Bindings } from './bindings';
import { activePhase, finalPhase, type Order } from './events';
import { memoryFold, SharedMemory } from './memory';
import { Run, type RunIndex } from './run';
import { isOpen } from './state';
import { followChanges } from './task-changes';
import type { RunSummary } from './view';

type IndexEvent = RunSummary & { pruned?: true };

const indexFold: Fold<Map<string, RunSummary>, IndexEvent> = {
  name: 'runs',
  event: z.object({
    id: z.string().regex(/^[\w-]+$/),
    name: z.string(),
    goal: z.string().optional(),
    file: z.string().optional(),
    ea: z.int(),
    owner: z.int(),
    byPerson: z.boolean().optional(),
    phase: z.union([activePhase, finalPhase]),
    startedAt: z.number(),
    endedAt: z.number().optional(),
    tasks: z.object({ total: z.int(), completed: z.int(), failed: z.int() }),
    spend: spendSchema,
    costIsPartial: z.boolean(),
    pruned: z.literal(true).optional(),
  }),
  initial: () => new Map(),
  apply(runs, summary) {
    if (summary.pruned) runs.delete(summary.id);
    else runs.set(summary.id, summary);
  },
};

/** A folder's team runs. Its journal has a line for each run's start and end; the rest is in the run's own. */
export class Runs implements RunIndex {
  /** The id of a run whose summary may be different now. */
  readonly onChange = new Emitter<string>();
  private readonly index: Ledger<Map<string, RunSummary>, IndexEvent>;
  /** A past run stays in memory only while something else holds it. */
  private readonly loaded = new Map<string, WeakRef<Run>>();
  private readonly loading = new Map<string, Promise<Run>>();
  private readonly memories = new Map<number, SharedMemory>();
  private readonly active = new Set<Run>();

  constructor(
    private readonly journal: Journal,
    private readonly org: Org,
    readonly lifecycle: Pick<Lifecycle, 'attempt'>,
  ) {
    this.index = journal.ledger(indexFold);
    followChanges(org.changes, this, (error) => org.services.onError(error));
    org.onStopAll.on((ea) => {
      for (const run of this.active)
        if (run.state.order.ea === (ea ?? run.state.order.ea)) void run.cancel({ silent: true });
    });
  }

  /** Oldest first. */
  get all(): RunSummary[] {
    return [...this.index.state.keys()].map((id) => this.summary(id));
  }

  /** The run that a goal is, and those that its agents have started, unless they were pruned. */
  ofGoal({ run, teams = [] }: Pick<Goal, 'run' | 'teams'>): RunSummary[] {
    return [run, ...teams].flatMap((id) => (id !== undefined && this.has(id) ? this.summary(id) : []));
  }

  /** What one EA and its workers share. */
  memoryOf(ea: number): SharedMemory {
    const memory =
      this.memories.get(ea) ?? new SharedMemory(this.journal.ledger({ ...memoryFold, name: `memory of ${ea}` }));
    this.memories.set(ea, memory);
    return memory;
  }

  summary(id: string): RunSummary {
    const stored = this.index.state.get(id);
    if (stored) return this.loadedRun(id)?.summary ?? stored;
    throw new Refusal(`There is no run "${id}".${didYouMean(id, this.index.state.keys())}`);
  }

  loadedRun(id: string): Run | undefined {
    return this.loaded.get(id)?.deref();
  }

  has(id: string): boolean {
    return this.index.state.has(id);
  }

  /** Whether a run that is going on has yet to decide this task. */
  isOpen(id: string, task: string): boolean {
    const run = this.loadedRun(id);
    const record = run?.state.tasks.get(task);
    return run?.active === true && record !== undefined && isOpen(record);
  }

  /** Takes it off the list for good. */
  forget(id: string): Promise<void> {
    const recorded = this.index.record({ ...this.summary(id), pruned: true });
    this.loaded.delete(id);
    return recorded;
  }

  async note(summary: RunSummary): Promise<void> {
    const run = this.loadedRun(summary.id);
    if (run?.active) this.active.add(run);
    await this.index.record(summary);
    this.onChange.emit(summary.id);
  }

  async start(order: Order, bindings?: Bindings): Promise<Run> {
    const lack = order.team.isolation === 'worktree' && order.plan !== 'only' && (await this.org.changes.repository());
    if (typeof lack === 'string') throw new Refusal(`The team has "isolation: worktree", but ${lack}.`);
    const noRemote =
      hasRemoteWork(order.team) && order.plan !== 'only' && whyNoRemote(this.org.services.settings.current.remote);
    if (noRemote) throw new Refusal(`The team has "runOn: remote". ${noRemote}`);
    const id = `${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(3).toString('hex')}`;
    await this.enterInGoal(id, order);
    const run = await this.load(id, bindings);
    await run.ledger.record({ kind: 'ordered', order, at: Date.now() });
    await run.begin();
    return run;
  }

  open(id: string): Promise<Run> {
    this.summary(id);
    const run = this.loadedRun(id);
    if (run) return Promise.resolve(run);
    const loading = this.loading.get(id) ?? this.load(id).finally(() => this.loading.delete(id));
    this.loading.set(id, loading);
    return loading;
  }

  /** Closes the runs that the last controller left, and ends their members. */
  async recover(): Promise<void> {
    const { org } = this;
    await Promise.all(
      org.agents.filter((agent) => agent.run !== undefined && isLive(agent)).map((agent) => org.kill(agent, undefined)),
    );
    for (const { id, endedAt } of this.all) if (endedAt === undefined) await (await this.open(id)).markInterrupted();
  }

  async close(): Promise<void> {
    await Promise.all([...this.loaded.values()].flatMap((held) => held.deref()?.close() ?? []));
  }

  /** A run is a goal of its own, unless an agent starts it for the goal that it works on. */
  private async enterInGoal(
    run: string,
    { startedBy, owner, thread, ea, name, goal: words = name }: Order,
  ): Promise<void> {
    const { org } = this;
    const { goals } = org.changes;
    if (startedBy !== 'agent') return void goals.ask(goals.open(name, { ea, run }), words);
    const { id } = await goalForWorkOf(org, readerOf(org.state, agentWithKey(org.state, owner), thread), words);
    goals.note({ kind: 'run_added', id, run });
  }

  private async load(id: string, bindings?: Bindings): Promise<Run> {
    const run = await Run.open(id, path.join(this.org.services.stateDir, 'runs', id), this.org, this, bindings);
    this.loaded.set(id, new WeakRef(run));
    run.onChange.on(() => {
      if (!run.active) this.active.delete(run);
      if (this.has(id)) this.onChange.emit(id);
    });
    return run;
  }
}
