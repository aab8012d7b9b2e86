import { isDeepStrictEqual } from 'node:util';
import { agentWithKey } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import type { Team } from '../config/team';
import type { Ledger } from '../store/journal';
import { unlessAborted } from '../system/abort';
import { Deferred } from '../system/deferred';
import { headAndTail } from '../system/excerpt';
import { Attempts } from './attempts';
import { overBudget, RunBudget } from './budget';
import { Coordinator, CoordinatorFailure } from './coordinator';
import type { RunEvent } from './events';
import { chooseByFit } from './fit';
import type { RunMembers } from './members';
import type { SharedMemory } from './memory';
import { coordinatorOf } from './roles';
import { Scheduler, type Executor } from './scheduler';
import { isHeld, type RunState, type TaskRecord } from './state';

export type Ending = Omit<RunEvent & { kind: 'ended' }, 'kind' | 'at'>;

/**
 * One execution of a run, from its present state to an ending: the plan, its approval, the tasks and the final answer.
 */
export class Execution {
  readonly abort = new AbortController();
  readonly budget: RunBudget;
  scheduler: Scheduler | undefined;
  private readonly approval = new Deferred<Team | undefined>();

  constructor(
    private readonly ledger: Ledger<RunState, RunEvent>,
    private readonly memory: SharedMemory,
    readonly members: RunMembers,
    private readonly org: Org,
  ) {
    this.budget = new RunBudget(ledger.state, () =>
      org.blockerFor(agentWithKey(org.state, ledger.state.order.owner), members.run.id),
    );
  }

  /** `edited` replaces the plan. */
  approve(edited?: Team): void {
    this.approval.resolve(edited);
  }

  async run(): Promise<Ending> {
    const { ledger, members, budget } = this;
    const { state } = ledger;
    const { signal } = this.abort;
    const { goal = '', plan, team: ordered } = state.order;
    const [coordinator] = await Promise.all([
      ordered.tasks ? undefined : this.enlistCoordinator(),
      members.enlist(state.team.agents),
    ]);

    if (coordinator && state.tasks.size === 0) {
      try {
        await ledger.record({ kind: 'planned', team: await coordinator.plan(goal, signal) });
      } catch (error) {
        if (!(error instanceof CoordinatorFailure)) throw error;
        return this.ending('', budget.reason ?? error.message);
      }
    }
    if (plan === 'only' && !state.approved) return { phase: 'planned', output: '', budgetExceeded: budget.exceeded };
    if (plan === 'approve' && coordinator && !state.approved) await this.awaitApproval();

    await ledger.record({ kind: 'phase', phase: 'running' });
    this.scheduler = new Scheduler(ledger, this.executor(), this.org.services.clock);
    await this.scheduler.run(signal);
    const failure = failureOf(state, budget.reason ?? overBudget(state)?.message);
    const answer = coordinator && !signal.aborted ? await this.finalAnswer(coordinator, goal) : undefined;
    return this.ending(answer ?? lastOutputs(state), failure);
  }

  private ending(output: string, error: string | undefined): Ending {
    const budgetExceeded = this.budget.exceeded;
    if (this.abort.signal.aborted)
      return { phase: 'cancelled', output, error: 'The run was cancelled.', budgetExceeded };
    return { phase: error === undefined ? 'completed' : 'failed', output, error, budgetExceeded };
  }

  /** With no backend and no model named for it, it runs on whatever the EA does. */
  private async enlistCoordinator(): Promise<Coordinator> {
    const { ledger, org, members } = this;
    const { team } = ledger.state.order;
    const role = coordinatorOf(team);
    const named = role.backend ?? role.model ?? team.defaultModel;
    await members.enlist(
      [
        named
          ? role
          : {
              ...role,
              backend: await org.backends.resolve(org.eaOf(ledger.state.order)),
            },
      ],
      { coordinator: true },
    );
    return new Coordinator(role.name, members, ledger, () => this.budget.admits());
  }

  private async awaitApproval(): Promise<void> {
    const { ledger, members } = this;
    await ledger.record({ kind: 'phase', phase: 'approval' });
    const edited = await unlessAborted(this.approval.promise, this.abort.signal);
    if (this.abort.signal.aborted) return;
    const recast =
      edited &&
      !isDeepStrictEqual(
        [edited.agents, edited.defaultModel],
        [ledger.state.team.agents, ledger.state.team.defaultModel],
      );
    await Promise.all([
      edited && ledger.record({ kind: 'planned', team: edited }),
      ledger.record({ kind: 'approved' }),
    ]);
    if (recast) await members.enlist(edited.agents, { replace: true });
  }

  private async finalAnswer(coordinator: Coordinator, goal: string): Promise<string | undefined> {
    const { ledger, budget } = this;
    try {
      await ledger.record({ kind: 'phase', phase: 'answering' });
      return await coordinator.answer(goal, this.memory, this.abort.signal);
    } catch (error) {
      if (!(error instanceof CoordinatorFailure)) throw error;
      await ledger.record({
        kind: 'warned',
        message: `There is no final answer. ${budget.reason ?? error.message}`,
      });
      return undefined;
    }
  }

  private executor(): Executor {
    const { ledger, members, budget } = this;
    const attempts = new Attempts(ledger, this.memory, members, this.org, budget);
    const { agents, reviewer } = ledger.state.team;
    // It would review its own work.
    const authors = agents.filter(({ name }) => name !== reviewer || agents.length === 1);
    const choose = chooseByFit(authors, {
      ignoresPrompt: (name) => members.backendOf(name)?.ignoresPrompt ?? false,
      isGone: (name) => members.isKilled(name),
    });
    return {
      choose,
      admits: () => budget.admits(),
      execute: (dispatch) => attempts.execute(dispatch),
    };
  }
}

function failureOf({ tasks, counts }: RunState, refusal: string | undefined): string | undefined {
  const all = [...tasks.values()];
  const held = all.filter(isHeld);
  if (counts.completed === tasks.size && held.length === 0 && refusal === undefined) return undefined;
  const failed = all.filter(({ status, blockedBy }) => status === 'failed' && blockedBy === undefined);
  const completed = `${counts.completed} of ${tasks.size} tasks completed.`;
  return [completed, named('Failed', failed), named('Cut off, and held for you', held), refusal]
    .filter(Boolean)
    .join(' ');
}

function named(what: string, records: TaskRecord[]): string | undefined {
  const ids = records.slice(0, 5).map(({ task }) => `"${task.id}"`);
  return ids.length > 0 ? `${what}: ${ids.join(', ')}${records.length > ids.length ? ' and more' : ''}.` : undefined;
}

/** With no final answer, a run's output is that of the completed tasks that no completed task builds on. */
function lastOutputs({ tasks }: RunState): string {
  const completed = [...tasks.values()].filter(({ status }) => status === 'completed');
  const used = new Set(completed.flatMap(({ task }) => task.dependsOn ?? []));
  const ends = completed.filter(({ task, result }) => !used.has(task.id) && result?.output.trim());
  if (ends.length === 1) return ends[0]?.result?.output ?? '';
  const sections = ends.map(
    ({ task, result }) => `## ${task.id}\n\n${headAndTail(result?.output.trim() ?? '', 100_000)}`,
  );
  return headAndTail(sections.join('\n\n'), 1_000_000);
}
