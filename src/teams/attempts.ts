import { setTimeout as sleep } from 'node:timers/promises';
import { withReplies } from '../agents/attempt';
import { agentWithKey } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import { hasLost } from '../changes/opinions/state';
import { allFlags, type Change } from '../changes/state';
import { Refusal } from '../operations/refusal';
import type { Ledger } from '../store/journal';
import { unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import { isolate, type Place } from '../tasks/isolate';
import { estimateFor } from '../tasks/opinions/estimate';
import { lineUp, outcomeOf, progressOf, type Rival } from './best-of';
import type { RunBudget } from './budget';
import type { RunEvent, StoredResult } from './events';
import type { Performance, RunMembers } from './members';
import type { SharedMemory } from './memory';
import { taskPrompt } from './prompts';
import { backOff, DEFAULT_RETRY_DELAY_MS, type AttemptOutcome, type Dispatch } from './scheduler';
import type { RunState } from './state';

const STATUSES: Record<Performance['ending'], AttemptOutcome['status']> = {
  done: 'completed',
  'cut-off': 'completed',
  retry: 'retrying',
  feedback: 'failed',
  blocked: 'failed',
  failed: 'failed',
  cancelled: 'cancelled',
};

/** Records a warning unless the run has it already. */
export async function warnOnce(ledger: Ledger<RunState, RunEvent>, message: string): Promise<void> {
  if (!ledger.state.warnings.includes(message)) await ledger.record({ kind: 'warned', message });
}

/** Puts a run's tasks into the lifecycle: gives each attempt its prompt and, in an isolated team, its worktree. */
export class Attempts {
  /** The changes of those attempts at a task with `bestOf` that are not over. */
  private readonly competing = new Set<Change>();

  constructor(
    private readonly ledger: Ledger<RunState, RunEvent>,
    private readonly memory: SharedMemory,
    private readonly members: RunMembers,
    private readonly org: Pick<Org, 'agents' | 'changes' | 'state' | 'member' | 'onVacated'>,
    private readonly budget: Pick<RunBudget, 'admits'>,
  ) {}

  async execute(dispatch: Dispatch): Promise<AttemptOutcome | undefined> {
    const { task, agent, signal } = dispatch;
    const member = this.members.memberNamed(agent);
    const { last, agent: chosen } = task.bestOf ? await this.compete(dispatch) : await this.seeThrough(dispatch);
    if (!last) return undefined;

    const { ending, result } = last;
    const change = this.changeOf(task.id);
    // If a spent budget has cut it off, or has kept its reviewer or its judge from starting, the run fails.
    if (result.budgetExceeded || (ending === 'failed' && (task.bestOf ?? change?.status === 'blocked')))
      this.budget.admits();
    if (change) this.org.changes.repairs.release(change);
    if (change && (ending === 'done' || ending === 'cut-off')) {
      for (const note of [...allFlags(change), change.kept])
        if (note !== undefined) await warnOnce(this.ledger, `Task "${task.id}": ${note}`);
      if (member.agent.change === change.id) await this.leave(member, agent, signal);
    }
    return { result, status: STATUSES[ending], ...(chosen !== undefined && { agent: chosen }) };
  }

  /** One attempt, with the repairs that use no retry. */
  private async seeThrough(dispatch: Dispatch, rival?: Rival): Promise<{ last?: Performance; agent?: string }> {
    let last = await this.attempt(dispatch, rival);
    while (last?.ending === 'feedback')
      last = (await this.attempt(dispatch, rival, last.result)) ?? neverRepaired(last, dispatch.signal);
    return { last };
  }

  /** To the scheduler, the attempts of all its agents are one. Each has the task's retries for itself. */
  private async compete(dispatch: Dispatch): Promise<{ last?: Performance; agent?: string }> {
    const { task, signal } = dispatch;
    if (!(await dispatch.start())) return {};
    const rivals: Rival[] = [];
    let outcome: ReturnType<typeof outcomeOf>;
    try {
      await this.open(dispatch, rivals);
      for (const { change } of rivals) this.competing.add(change);
      await Promise.all(rivals.map((rival) => this.tryAsRival(dispatch, rival)));
      outcome = outcomeOf(rivals);
    } catch (error) {
      if (!(error instanceof Refusal) && !signal.aborted) throw error;
      const result = { output: '', toolCalls: [], budgetExceeded: false, error: messageOf(error) };
      outcome = { last: { ending: 'failed', result } };
    }
    for (const { agent, change, last } of rivals) {
      const member = this.members.memberNamed(agent);
      const isOver = hasLost(change) || last?.ending === 'done';
      if (isOver && member.agent.change === change.id) await this.leave(member, agent, signal);
    }
    const { last } = outcome;
    return {
      ...outcome,
      last: last.ending === 'done' || last.ending === 'cut-off' ? last : neverRepaired(last, signal),
    };
  }

  /** All the changes exist before any attempt begins, so that they start from one commit and wait for each other. */
  private async open({ task, signal }: Dispatch, rivals: Rival[]): Promise<void> {
    const { org, members } = this;
    const { contest, earlier } = lineUp(org.changes, members.run.id, task);
    for (const [agent, known] of earlier) {
      const rival = { contest, backend: agent, judge: task.judge };
      const { change } = await this.place(task, agent, signal, known, rival);
      if (change) rivals.push({ agent, change, failures: 0 });
    }
    const backends = rivals.map(({ agent }) => members.memberNamed(agent).agent.backend ?? agent);
    const estimate = rivals.length > 1 ? estimateFor(org, backends) : undefined;
    if (estimate !== undefined) await warnOnce(this.ledger, `Task "${task.id}": ${estimate}`);
  }

  private async tryAsRival(dispatch: Dispatch, rival: Rival): Promise<void> {
    const { task, signal } = dispatch;
    const own = { ...dispatch, agent: rival.agent, start: () => Promise.resolve(this.budget.admits()) };
    try {
      for (;;) {
        const { last } = await this.seeThrough(own, rival);
        rival.last = last ?? rival.last;
        if (last?.ending !== 'retry') return;
        const cause = last.result.error?.split('\n', 1)[0] ?? '';
        this.members.memberNamed(rival.agent).chat.notice('warning', `Its attempt is tried again. ${cause}`);
        const delay = backOff(task.retryDelayMs ?? DEFAULT_RETRY_DELAY_MS, rival.failures++);
        await unlessAborted(sleep(delay, undefined, { signal }), signal);
      }
    } finally {
      this.competing.delete(rival.change);
      this.org.changes.repairs.release(rival.change);
      this.org.changes.onChange.emit(rival.change);
    }
  }

  /** `returned` is the result whose change has come back without using a retry. */
  private async attempt(
    { task, agent, signal, start }: Dispatch,
    rival: Rival | undefined,
    returned?: StoredResult,
  ): Promise<Performance | undefined> {
    const { ledger } = this;
    const { team, order, tasks } = ledger.state;
    const { id, maxRetries = 0, timeoutSeconds } = task;
    const record = tasks.get(id);
    const { failures = 0, worked, wasCutOff = false } = rival ? progressOf(rival, record) : (record ?? {});
    const earlier = rival?.change ?? this.changeOf(id);
    // Work that is finished is not paid for again, whatever kept it from landing.
    const finished = earlier && earlier.feedback === undefined ? worked : undefined;
    const before = finished ?? returned;
    const performance = await this.members.perform(agent, id, {
      prompt: taskPrompt(task, order.goal, this.memory, { wasCutOff, feedback: earlier?.feedback }),
      signal,
      start,
      timeoutSeconds,
      team:
        team.isolation === 'worktree' ? this.members.teamOf(task, (change) => this.competing.has(change)) : undefined,
      retriesLeft: maxRetries - failures,
      isFinished: finished !== undefined,
      isolate: team.isolation === 'worktree' ? (own) => this.enter(task, agent, own, rival?.change) : undefined,
      onFinished: (product) =>
        ledger.record({
          kind: 'worked',
          task: id,
          rival: rival?.change.id,
          result: added(before, { budgetExceeded: false, ...product }),
        }),
    });
    return performance && before ? { ...performance, result: added(before, performance.result) } : performance;
  }

  private async enter(
    task: Dispatch['task'],
    agent: string,
    signal: AbortSignal,
    earlier = this.changeOf(task.id),
  ): Promise<Change | undefined> {
    const member = this.members.memberNamed(agent);
    const { workdir, change } = await this.place(task, agent, signal, earlier);
    if (member.agent.change !== change?.id) await member.moveTo(workdir, change?.id);
    return change;
  }

  private async place(
    task: Dispatch['task'],
    agent: string,
    signal: AbortSignal,
    earlier: Change | undefined,
    rival?: Change['rival'],
  ): Promise<Place> {
    const { org, ledger, members } = this;
    const { order, team, ref } = ledger.state;
    const { setup, verify, land, copy, reviewer } = team;
    const member = members.memberNamed(agent);
    const origin = {
      ...{ title: task.description, agent, ea: order.ea, run: members.run.id, task: task.id },
      goal: org.changes.goals.ofRun(members.run.id)?.id,
      commitMessage: task.commitMessage,
      parent: org.member(agentWithKey(org.state, order.owner)).workplace?.id,
      ...{ reviewer, rival },
      rules: { setup, verify, land, copy },
      byAgent: order.startedBy !== 'person',
      byCommand: member.session.knownBackend?.runsCommand,
    };
    const wish = {
      ...{ origin, ref, cwd: members.homeOf(agent), earlier },
      isRequired: !order.isIsolatedByDefault,
      after: (task.dependsOn ?? []).flatMap((id) => this.latestChangeOf(id) ?? []),
    };
    const place = await isolate(org.changes, wish, signal);
    const { change, notes } = place;
    for (const note of notes) await warnOnce(ledger, note);
    if (change && land === 'auto' && !origin.parent && (await org.changes.workspaceOf(change)).rules.land === 'review')
      await warnOnce(ledger, 'An agent started this run, so its work waits for your review, as `landing.land` says.');
    return place;
  }

  /** So that its worktree can be removed. The user may be talking to it there. */
  private async leave(member: Member, name: string, signal: AbortSignal): Promise<void> {
    while (member.finished && !signal.aborted) await unlessAborted(member.finished, signal);
    if (member.closed || signal.aborted) return;
    await member.begin('starting', () => member.moveTo(this.members.homeOf(name)));
    this.org.onVacated.emit();
  }

  /** The change that the task goes on with. */
  private changeOf(task: string): Change | undefined {
    const change = this.latestChangeOf(task);
    return change?.status === 'discarded' || change?.status === 'undone' ? undefined : change;
  }

  private latestChangeOf(task: string): Change | undefined {
    const landing = this.ledger.state.tasks.get(task)?.landing;
    return landing && this.org.changes.state.changes.get(landing.change);
  }
}

/** A result after further turns, which add to what the task had produced `before`. */
function added(before: StoredResult | undefined, more: StoredResult): StoredResult {
  if (!before) return more;
  const output = more.output === before.output ? more.output : withReplies(before.output, [more.output]);
  const toolCalls = [...before.toolCalls, ...more.toolCalls];
  return { ...more, output, outputFile: more.outputFile ?? before.outputFile, toolCalls };
}

/** A spent budget or a person has kept the next attempt from starting. */
function neverRepaired(returned: Performance, signal: AbortSignal): Performance {
  return { ...returned, ending: signal.aborted ? 'cancelled' : 'failed' };
}
