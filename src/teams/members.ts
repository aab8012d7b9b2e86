import { allowanceLeft } from '../agents/budget';
import { agentWithKey, freeName, subtree } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { TeamRole } from '../agents/team-role';
import type { Backend } from '../backends/contract';
import type { TeamAgent, TeamTask } from '../config/team';
import { Refusal } from '../operations/refusal';
import type { Ledger } from '../store/journal';
import { headAndTail } from '../system/excerpt';
import { redact } from '../system/redact';
import type { AttemptRequest, AttemptResult, Requester } from '../tasks/assignment';
import type { Lifecycle } from '../tasks/lifecycle';
import type { TaskTeam } from '../tasks/task';
import type { Bindings } from './bindings';
import { overBudget } from './budget';
import type { RunEvent, StoredResult } from './events';
import { cast } from './roles';
import type { RunState } from './state';

/** An attempt, with its result as a run stores that. */
export interface Performance extends Pick<AttemptResult, 'ending' | 'attempt'> {
  result: StoredResult;
}

/** A run's members as agents in the tree. They are enlisted when it starts, and killed when it ends. */
export class RunMembers {
  private readonly members = new Map<string, Member>();
  /** Where each member works outside a worktree. */
  private readonly homes = new Map<string, string>();
  /** The task that each member is on. */
  private readonly tasks = new Map<string, string | undefined>();

  constructor(
    readonly run: { id: string; folder: string; bindings: Bindings },
    private readonly ledger: Ledger<RunState, RunEvent>,
    private readonly org: Org,
    private readonly lifecycle: Pick<Lifecycle, 'attempt'>,
  ) {}

  /** Whether a person has killed them all, or the agent that they hang under. */
  get isGone(): boolean {
    for (const { agent } of this.members.values()) if (!agent.killed) return false;
    return this.members.size > 0;
  }

  /** Adds those that are not there. One that is replaced, as after an edited plan, is killed first. */
  async enlist(agents: TeamAgent[], { coordinator = false, replace = false } = {}): Promise<void> {
    const { org, ledger, run } = this;
    const { order, team } = ledger.state;
    const outgoing = replace ? [...this.members].filter(([name]) => !ledger.state.members.get(name)?.coordinator) : [];
    const owner = agentWithKey(org.state, order.owner);
    if (owner.killed) throw new Refusal(`The agent that started this run, "${owner.name}", was killed.`);
    const base = org.member(owner).workdir;
    for (const [name] of outgoing) this.members.delete(name);
    await this.kill(outgoing.map(([, member]) => member));

    // Those of an earlier stretch of this run would show twice.
    const ended = org.agents.filter(
      (agent) =>
        agent.run === run.id &&
        agent.killed &&
        agents.some(({ name }) => ledger.state.members.get(name)?.key === agent.key),
    );
    if (ended.length > 0) await org.dismiss(ended.flatMap((agent) => subtree(org.state, agent)));

    const taken = org.liveNames(owner.ea);
    const missing = agents.filter(({ name }) => this.isKilled(name));
    const casting = missing.map((agent) => ({
      agent,
      ...cast(org, { order, team, base }, agent, run.bindings.get(agent.name)),
    }));
    await Promise.all(
      casting.map(async ({ agent: { name }, teamRole, ...spec }) => {
        const member = await org.enlist(
          { ...spec, name: freeName(name, taken), parent: owner.key, run: run.id, thread: order.thread },
          { ...teamRole, ...this.accountOf(name, () => this.tasks.get(name)) },
          ledger.state.members.get(name)?.spend,
        );
        this.members.set(name, member);
        this.homes.set(name, spec.workdir);
        await ledger.record({
          kind: 'enlisted',
          name,
          key: member.agent.key,
          backendLabel: teamRole.backend.label,
          coordinator,
        });
      }),
    );
  }

  /** A reviewer or a judge is no member, but a new agent with a member's role, whose spending counts for the task. */
  teamOf({ id, description }: TeamTask, isAtWorkOn: TaskTeam['isAtWorkOn'] = () => false): TaskTeam {
    const { org, ledger, run } = this;
    return {
      ...{ description, isAtWorkOn },
      cast: (name) => {
        const { order, team } = ledger.state;
        const agent = team.agents.find((each) => each.name === name);
        if (!agent) throw new Refusal(`The team no longer has an agent "${name}".`);
        const owner = org.state.agents.get(order.owner);
        const parent = owner && !owner.killed ? owner : org.eaOf(order);
        const base = org.member(parent).workdir;
        const { teamRole, ...spec } = cast(org, { order, team, base }, agent, run.bindings.get(name));
        return {
          spec: { ...spec, parent: parent.key, run: run.id },
          teamRole: { ...teamRole, ...this.accountOf(name, () => id) },
        };
      },
    };
  }

  memberNamed(name: string): Member {
    const member = this.members.get(name);
    if (!member) throw new Error(`"${name}" is not enlisted.`);
    return member;
  }

  homeOf(name: string): string {
    return this.homes.get(name) ?? this.memberNamed(name).workdir;
  }

  isKilled(name: string): boolean {
    return this.members.get(name)?.agent.killed ?? true;
  }

  backendOf(name: string): Backend | undefined {
    return this.members.get(name)?.teamRole?.backend;
  }

  /** The team's name for an agent that is one of its members. */
  nameOf(key: number): string | undefined {
    return [...this.members].find(([, { agent }]) => agent.key === key)?.[0];
  }

  /** One attempt by one member. What it spends is booked to `task`. Resolves to nothing if the work never began. */
  async perform(
    name: string,
    task: string | undefined,
    request: Omit<AttemptRequest, 'from' | 'spillFolder'>,
    requester: Requester,
  ): Promise<Performance | undefined> {
    const { id, folder } = this.run;
    this.tasks.set(name, task);
    const from = { kind: 'run', id, name: this.ledger.state.order.name } as const;
    const done = await this.lifecycle.attempt(
      this.memberNamed(name),
      { from, spillFolder: folder, ...request },
      requester,
    );
    this.tasks.delete(name);
    if (!done) return undefined;
    const { ending, attempt, product } = done;
    return { ending, attempt, result: { error: errorOf(done), budgetExceeded: ending === 'cut-off', ...product } };
  }

  /** Resolves when every process of every member is gone. */
  async disband(): Promise<void> {
    const members = [...this.members.values()];
    this.members.clear();
    await this.kill(members);
  }

  private accountOf(
    member: string,
    task: () => string | undefined,
  ): Pick<TeamRole, 'onSpend' | 'spentBudget' | 'allowance'> {
    const { ledger, org } = this;
    return {
      onSpend(spend) {
        ledger
          .record({ kind: 'spent', member, task: task(), spend })
          .catch((error: unknown) => org.services.onError(error));
      },
      spentBudget: (more) => overBudget(ledger.state, more),
      allowance: () => allowanceLeft(ledger.state.spend, ledger.state.team),
    };
  }

  private async kill(members: Member[]): Promise<void> {
    await Promise.all(members.filter(({ agent }) => !agent.killed).map(({ agent }) => this.org.kill(agent, undefined)));
  }
}

function errorOf({ ending, note, attempt }: AttemptResult): string | undefined {
  if (ending === 'done' || ending === 'cut-off' || ending === 'cancelled') return undefined;
  if (note !== undefined || !attempt) return note;
  const question = ending === 'blocked' && headAndTail(attempt.answer, 4000);
  const denials = attempt.denials.map((denial) => `Denied: ${denial}`);
  return redact([attempt.shortfall, question, ...denials].filter(Boolean).join('\n'));
}
