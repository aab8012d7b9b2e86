import path from 'node:path';
import { outwait } from '../changes/offer';
import { allFlags, branchOf, type Change } from '../changes/state';
import { isMendable, type Verdict } from '../changes/verdict';
import { verdictText } from '../changes/wording';
import type { Team } from '../config/team';
import { Refusal } from '../operations/refusal';
import { agentWithKey } from '../org/hierarchy';
import { rootFor } from '../org/isolate';
import type { Member } from '../org/member';
import type { Org } from '../org/org';
import { announce, offerChange } from '../org/settle';
import { StoreError, type Ledger } from '../store/journal';
import { unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import { oneLine } from '../system/excerpt';
import type { AttemptResult, RunEvent, TaskLanding } from './events';
import type { RunMembers } from './members';
import type { Assignment, AttemptOutcome } from './scheduler';
import type { RunState } from './state';

const NO_RESULT: AttemptResult = { output: '', toolCalls: [], budgetExceeded: false };

export function landingOf(change: Change): TaskLanding {
  const { id, ref, status, verified, commit } = change;
  const reason = status === 'blocked' ? change.reason : undefined;
  return {
    change: id,
    branch: branchOf(change),
    ref,
    status,
    verified,
    commit,
    reason,
    flags: allFlags(change),
    ...(change.oldTests && { changedTests: true }),
  };
}

/** Records a warning unless the run has it already. */
export async function warnOnce(ledger: Ledger<RunState, RunEvent>, message: string): Promise<void> {
  if (!ledger.state.warnings.includes(message)) await ledger.record({ kind: 'warned', message });
}

/** The tasks of a team with `isolation: worktree`. An attempt is the member's work, and then the offer of its change. */
export class IsolatedTasks {
  constructor(
    private readonly run: string,
    private readonly ledger: Ledger<RunState, RunEvent>,
    private readonly members: RunMembers,
    private readonly org: Org,
  ) {}

  async attempt(assignment: Assignment, prompt: string): Promise<AttemptOutcome | undefined> {
    const { task, agent, signal } = assignment;
    const member = this.members.memberNamed(agent);
    const worked = await this.work(member, assignment, prompt);
    const change = this.changeOf(task.id);
    if (worked?.end !== 'completed' || !change) return worked;

    assignment.stopClock();
    const verdict = await this.offer(change, assignment).catch((error: unknown) => {
      if (!signal.aborted || error instanceof StoreError) throw error;
    });
    if (!verdict) return { ...worked, end: 'stopped' };
    // The user has sent comments while it waited to land.
    if (verdict.kind === 'blocked' && change.status === 'returned') return this.attempt(assignment, prompt);
    announce(member, change, verdict);
    if (isMendable(verdict) || verdict.kind === 'blocked')
      return {
        ...worked,
        end: change.status === 'returned' ? 'failed' : 'hopeless',
        error: verdictText(change, verdict),
      };
    for (const note of [...allFlags(change), change.kept])
      if (note !== undefined) await warnOnce(this.ledger, `Task "${task.id}": ${note}`);
    if (member.agent.change === change.id) await this.leave(member, agent, signal);
    return worked;
  }

  private async work(member: Member, assignment: Assignment, prompt: string): Promise<AttemptOutcome | undefined> {
    const { task, agent, signal, start } = assignment;
    const earlier = this.changeOf(task.id);
    const { worked } = this.ledger.state.tasks.get(task.id) ?? {};
    // Work that is finished is not paid for again, whatever kept it from landing.
    if (worked && earlier && earlier.feedback === undefined)
      return (await start()) ? { ...worked, end: 'completed' } : undefined;

    const refused: { error?: string } = {};
    const enter = async (): Promise<boolean> => {
      if (!(await start())) return false;
      await this.enter(member, assignment).catch((error: unknown) => {
        if (error instanceof StoreError) throw error;
        refused.error = messageOf(error);
      });
      return refused.error === undefined;
    };
    const feedback =
      earlier?.feedback === undefined ? '' : `\n\n## You have worked on this task already\n\n${earlier.feedback}`;
    const outcome = await this.members.perform(agent, prompt + feedback, signal, enter, task.id);
    if (refused.error !== undefined) return { ...NO_RESULT, end: 'hopeless', error: refused.error };
    if (!outcome) return undefined;
    const { end, output, outputFile, error, toolCalls, budgetExceeded } = outcome;
    const result = { output, outputFile, error, toolCalls, budgetExceeded };
    if (end === 'completed') await this.ledger.record({ kind: 'worked', task: task.id, result });
    return { ...result, end };
  }

  private async enter(member: Member, { task, agent }: Assignment): Promise<void> {
    const { org, ledger } = this;
    const { order, team, ref } = ledger.state;
    const above = org.member(agentWithKey(org.state, order.owner)).workplace;
    const home = this.members.homeOf(agent);
    const root = await rootFor(org, above, home);
    if (typeof root === 'string') throw new Refusal(`The task cannot have a worktree: ${root}.`);

    let change = this.changeOf(task.id);
    if (!change) {
      const origin = {
        ...{
          title: oneLine(task.description, 72),
          agent,
          ea: order.ea,
          run: this.run,
          task: task.id,
          parent: above?.id,
        },
        rules: rulesIn(team),
        byAgent: order.startedBy !== 'person',
      };
      const after = (task.dependsOn ?? []).flatMap((id) => this.latestChangeOf(id) ?? []);
      const { workspace, notes } = await org.changes.open(origin, { ref, after });
      change = workspace.change;
      for (const note of notes) await warnOnce(ledger, note);
      if (team.land === 'auto' && workspace.rules.land === 'review' && !above)
        await warnOnce(ledger, 'An agent started this run, so its work waits for your review, as `landing.land` says.');
    }
    if (member.agent.change !== change.id)
      await this.move(member, path.join(org.changes.rootOf(change), path.relative(root.path, home)), change.id);
  }

  /** So that its worktree can be removed. The user may be talking to it there. */
  private async leave(member: Member, name: string, signal: AbortSignal): Promise<void> {
    while (member.finished && !signal.aborted) await unlessAborted(member.finished, signal);
    if (member.closed || signal.aborted) return;
    await member.begin('starting', () => this.move(member, this.members.homeOf(name)));
    this.org.cleaner.sweepSoon();
  }

  private async move(member: Member, workdir: string, change?: string): Promise<void> {
    await member.session.end();
    member.context = member.mode = undefined;
    await member.record({ kind: 'moved', key: member.agent.key, workdir, change });
  }

  private async offer(change: Change, { task, signal }: Assignment): Promise<Verdict> {
    const { org } = this;
    const mayReturn = (this.ledger.state.tasks.get(task.id)?.failures ?? 0) < (task.maxRetries ?? 0);
    for (;;) {
      const verdict = await offerChange(org, change, { signal, mayReturn });
      if (verdict.kind !== 'blocked' || !org.services.attended) return verdict;
      // While the user is talking to its author, it is `working` again, and the next offer waits for that turn.
      if ((await outwait(change, () => verdict.lasts(), signal)) || change.status === 'working') continue;
      // The user has decided it meanwhile.
      const { status, commit = change.head, verified, reason = `It is ${status}.` } = change;
      return status === 'landed' ? { kind: 'landed', commit, verified } : { ...verdict, reason };
    }
  }

  /** The change that the task goes on with. */
  private changeOf(task: string): Change | undefined {
    const change = this.latestChangeOf(task);
    return change?.status === 'discarded' || change?.status === 'undone' ? undefined : change;
  }

  private latestChangeOf(task: string): Change | undefined {
    return this.org.changes.state.changes.get(this.ledger.state.tasks.get(task)?.landing?.change ?? '');
  }
}

function rulesIn({ setup, verify, land, copy }: Team): Change['rules'] {
  return { setup, verify, land, copy };
}
