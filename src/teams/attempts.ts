import { withReplies } from '../agents/attempt';
import { agentWithKey } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import { allFlags, type Change } from '../changes/state';
import type { Ledger } from '../store/journal';
import { unlessAborted } from '../system/abort';
import { isolate, type Place } from '../tasks/isolate';
import { BestOf, progressOf, type Rival } from './best-of';
import type { RunBudget } from './budget';
import type { RunEvent, StoredResult } from './events';
import type { Performance, RunMembers } from './members';
import type { SharedMemory } from './memory';
import { taskPrompt } from './prompts';
import type { AttemptOutcome, Dispatch } from './scheduler';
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
  constructor(
    private readonly ledger: Ledger<RunState, RunEvent>,
    private readonly memory: SharedMemory,
    private readonly members: RunMembers,
    private readonly org: Pick<Org, 'agents' | 'changes' | 'services' | 'state' | 'member' | 'onVacated'>,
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

  private async compete(dispatch: Dispatch): Promise<{ last?: Performance; agent?: string }> {
    const { task, signal } = dispatch;
    const { org, members, ledger, budget } = this;
    if (!(await dispatch.start())) return {};
    const start = (): Promise<boolean> => Promise.resolve(budget.admits());
    return new BestOf(org, members, task, signal, {
      open: async (agent, earlier, rival) => (await this.place(task, agent, signal, earlier, rival)).change,
      attempt: async (rival) => (await this.seeThrough({ task, signal, start, agent: rival.agent }, rival)).last,
      leave: (agent) => this.leave(members.memberNamed(agent), agent, signal),
      warn: (message) => warnOnce(ledger, `Task "${task.id}": ${message}`),
    }).run();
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
    const request = {
      prompt: taskPrompt(task, order.goal, this.memory, { wasCutOff, feedback: earlier?.feedback }),
      timeoutSeconds,
      isRemote: this.isRemote(task),
      retriesLeft: maxRetries - failures,
      isFinished: finished !== undefined,
    };
    const performance = await this.members.perform(agent, id, request, {
      signal,
      start,
      team: team.isolation === 'worktree' ? this.members.teamOf(task, rival?.isAtWorkOn) : undefined,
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
    const runOn = this.isRemote(task) ? 'remote' : undefined;
    if (member.agent.change !== change?.id || member.agent.runOn !== runOn)
      await member.moveTo(workdir, change?.id, runOn);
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
      isRequired: !order.isIsolatedByDefault || this.isRemote(task),
      after: (task.dependsOn ?? []).flatMap((id) => this.latestChangeOf(id) ?? []),
    };
    const place = await isolate(org.changes, wish, signal);
    const { change, notes } = place;
    for (const note of notes) await warnOnce(ledger, note);
    if (change && land === 'auto' && !origin.parent && (await org.changes.workspaceOf(change)).rules.land !== 'auto')
      await warnOnce(ledger, 'An agent started this run, so its work waits for your review, as `landing.land` says.');
    return place;
  }

  private isRemote(task: Dispatch['task']): boolean {
    return (task.runOn ?? this.ledger.state.team.runOn) === 'remote';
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
