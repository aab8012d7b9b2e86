import { setImmediate } from 'node:timers/promises';
import { Changes } from '../changes/changes';
import { isClosed, type Change } from '../changes/state';
import type { McpOptions } from '../config/mcp';
import type { Problem } from '../config/problem';
import { Refusal } from '../operations/refusal';
import type { Ruling } from '../permissions/gate';
import { RunnerPool } from '../remote/pool';
import type { Ledger } from '../store/journal';
import { unlessAborted } from '../system/abort';
import { Admission } from '../system/admission';
import { Deferred } from '../system/deferred';
import { Emitter } from '../system/emitter';
import { BackendList } from './backend-list';
import { budgetProblems, withTokens } from './budget';
import type { EaState } from './ea-state';
import type { OrgEvent, WorkerSpec } from './events';
import { Exchanges } from './exchanges';
import { keysOf, orgFold } from './fold';
import { spentGoalBudget } from './goal-budget';
import { goalOf } from './goal-of';
import { agentWithKey, ancestry, chainOfCommand, liveSubtree, superiorOf } from './hierarchy';
import { mailFrom, Mailroom } from './mailroom';
import { Member } from './member';
import type { OrgServices } from './services';
import type { AgentRecord, OrgState } from './state';
import type { TeamRole } from './team-role';
import { otherReaderOf } from './threads';
import type { Spend } from './view';

/** A folder's agents: who exists, and who may take a turn. */
export class Org {
  /** The key of an agent that may look different now. */
  readonly onChange = new Emitter<number>();
  readonly onRecorded = new Emitter<OrgEvent>();
  /** An agent that may have a next step to take. Workers come before their parents. */
  readonly onDue = new Emitter<Member>();
  /** An agent is being killed, or its controller closes. */
  readonly onClosing = new Emitter<Member>();
  /** An agent has left the place where it worked, and its processes are gone. */
  readonly onVacated = new Emitter();
  /** A person is stopping all work, or that of the EA with this id. */
  readonly onStopAll = new Emitter<number | undefined>();
  readonly onSpend = new Emitter<{ agent: AgentRecord; spend: Spend }>();
  /** One of an agent's requests was denied. */
  readonly onDenied = new Emitter<{ agent: AgentRecord; title: string; ruling: Ruling & { allowed: false } }>();
  /** A turn in the user's own checkout has left it as the tree `to`. */
  readonly onCheckoutEdited = new Emitter<{ agent: AgentRecord; from: string; to: string }>();
  readonly exchanges = new Exchanges();
  /** The one queue for turns. A parent that waits for its children holds no slot, nor does one that waits for a person. */
  readonly admission: Admission;
  readonly backends: BackendList;
  readonly changes: Changes;
  readonly runners: RunnerPool;
  readonly mailroom = new Mailroom(this);
  /** By thread. They are never stored. */
  readonly editorServers = new Map<string, McpOptions['servers']>();
  private readonly members = new Map<number, Member>();
  private readonly ending = new Set<Member>();
  /**
   * While this is above 0, no turn starts and no report is sent. It never reaches 0 in a command that only reads the
   * stored state.
   */
  private pauses = 1;

  constructor(
    private readonly ledger: Ledger<OrgState, OrgEvent>,
    readonly services: OrgServices,
  ) {
    this.admission = new Admission(
      () => services.settings.current.limits.maxWorking,
      () => [...this.waitingInTurn()].filter(({ agent }) => !agent.watchdog).length,
    );
    services.gate.onChange.on(() => this.admission.admit());
    this.backends = new BackendList(services);
    this.runners = new RunnerPool(services, () => this.changes.repository());
    this.changes = new Changes(services, this.runners);
    this.runners.onChange.on(() => {
      this.onChange.emit(this.activeEa.key);
      this.changes.useRunners().catch((error: unknown) => services.onError(error));
    });
    this.changes.onChange.on((change) => isClosed(change) && this.runners.callOff(change.id));
    this.changes.onChange.on((change) => this.onChange.emit(this.authorOf(change)?.agent.key ?? this.activeEa.key));
    this.changes.onQueue.on(() => this.onChange.emit(this.activeEa.key));
    this.changes.onNotice.on(({ change, text }) => {
      if (change.run === undefined) this.authorOf(change)?.chat.notice('warning', text);
    });
  }

  get state(): OrgState {
    return this.ledger.state;
  }

  get agents(): AgentRecord[] {
    return [...this.state.agents.values()];
  }

  get liveAgents(): AgentRecord[] {
    return [...this.state.live];
  }

  /** Those of the live agents, and of killed ones whose processes are still ending. */
  get presentMembers(): Member[] {
    return [...this.liveAgents.map((agent) => this.member(agent)), ...this.ending];
  }

  get activeEa(): AgentRecord {
    return this.eaOf({ ea: this.state.activeEa });
  }

  /** The root of an EA's tree. */
  eaOf(owned: { ea: number }): AgentRecord {
    return agentWithKey(this.state, this.eaStateOf(owned).key);
  }

  eaStateOf({ ea }: { ea: number }): EaState {
    const eaState = this.state.eaStates.get(ea);
    if (!eaState) throw new Refusal(`The EA ${ea} was deleted.`);
    return eaState;
  }

  liveNames(ea: number): Set<string> {
    return new Set(this.liveAgents.filter((agent) => agent.ea === ea).map(({ name }) => name));
  }

  /** What keeps an agent's turns, or those of a `run` of its, from starting: a fault of the folder's, or a budget. */
  blockerFor(agent: AgentRecord, run?: string): Problem | undefined {
    return this.services.blocker(agent.ea) ?? this.spentBudgetOver(agent, 0, run);
  }

  /** A budget of its EA's, a run's or its goal's that is spent, or would be with `moreTokens`. */
  spentBudgetOver(agent: AgentRecord, moreTokens: number, run?: string): Problem | undefined {
    const { id, spent } = this.eaStateOf(agent);
    const [own] = budgetProblems({ id, spent: withTokens(spent, moreTokens) }, this.services.settings.current.limits);
    if (own?.severity === 'error') return own;
    for (const role of this.teamRolesOver(agent)) {
      const problem = role.spentBudget(moreTokens);
      if (problem) return problem;
    }
    const goal = run === undefined ? goalOf(this, agent) : this.changes.goals.ofRun(run);
    return spentGoalBudget(goal, this.services.settings, moreTokens);
  }

  spentGoalBudgetOf(agent: AgentRecord): Problem | undefined {
    return spentGoalBudget(goalOf(this, agent), this.services.settings);
  }

  get isPaused(): boolean {
    return this.pauses > 0;
  }

  admitsTurns(agent: AgentRecord): boolean {
    return this.pauses === 0 && !this.blockerFor(agent);
  }

  /** Its own and its ancestors', nearest first. */
  teamRolesOver(agent: AgentRecord): TeamRole[] {
    const roles: TeamRole[] = [];
    for (const { key } of ancestry(this.state, agent)) {
      const role = this.members.get(key)?.teamRole;
      if (role) roles.push(role);
    }
    return roles;
  }

  member(agent: AgentRecord): Member {
    let member = this.members.get(agent.key);
    if (!member) this.members.set(agent.key, (member = new Member(agent, this)));
    return member;
  }

  /** The agent that works on a change now. */
  authorOf({ id }: Pick<Change, 'id'>): Member | undefined {
    const agent = this.liveAgents.find((candidate) => candidate.change === id);
    return agent && this.member(agent);
  }

  memberWithToken(token: string): Member | undefined {
    return this.liveAgents.map(({ key }) => this.members.get(key)).find((member) => member?.session.token === token);
  }

  /** The MCP servers of the editor whose session an agent works for. A sandbox gets none, since they hold secrets. */
  editorServersOf({ agent, sandbox }: Member): McpOptions['servers'] {
    return sandbox?.isConfined ? undefined : this.editorServers.get(agent.thread ?? '');
  }

  async record(event: OrgEvent): Promise<void> {
    await this.ledger.record(event);
    this.onRecorded.emit(event);
    for (const key of keysOf(event)) {
      const agent = this.state.agents.get(key);
      if (agent) this.advance(agent);
      else this.onChange.emit(key);
    }
    const reader = otherReaderOf(this.state, event);
    if (reader) this.advance(reader);
  }

  /** As `record`, for what need not outlast this process, because its agent does not. */
  apply(event: OrgEvent & { key: number }): void {
    orgFold.apply(this.state, event, Date.now());
    this.onChange.emit(event.key);
  }

  /** Starts whatever has become due through a change to `agent`. Only its chain of command can be affected. */
  advance(agent: AgentRecord): void {
    for (const link of chainOfCommand(this.state, agent)) {
      this.onChange.emit(link.key);
      if (this.pauses === 0 && !link.killed) this.onDue.emit(this.member(link));
    }
  }

  /**
   * Resolves after the next change to any agent, or the next event of the `others`, once what follows from it has begun.
   * It also resolves when `signal` aborts.
   */
  async nextChange(signal: AbortSignal, ...others: Pick<Emitter<unknown>, 'on'>[]): Promise<void> {
    const changed = new Deferred();
    const listening = [this.onChange, ...others].map((events) => events.on(() => changed.resolve()));
    await unlessAborted(changed.promise, signal);
    for (const each of listening) each.dispose();
    // One agent's turn ends a moment before the next one's begins.
    await setImmediate();
  }

  /** For when the settings or the budget have changed. */
  advanceAll(): void {
    this.admission.admit();
    for (const agent of this.liveAgents) {
      // A folder gathers many threads, and one with no mail has no step to take.
      if (agent.ownThread === undefined || agent.mailbox.length > 0) this.advance(agent);
    }
  }

  start(): void {
    this.pauses--;
    this.runners.start((id) => [...this.changes.state.active].some((change) => change.id === id && !isClosed(change)));
  }

  async spawn(spec: WorkerSpec & { task: string }, sender: AgentRecord | undefined, warnings: string[]): Promise<void> {
    const key = this.state.nextKey;
    const mail = mailFrom(sender, 'task', spec.task);
    const recorded = this.record({ kind: 'spawned', key, spec: { ...spec, thread: mail.thread }, mail });
    for (const warning of warnings) this.member(agentWithKey(this.state, key)).chat.notice('warning', warning);
    await recorded;
  }

  /** Adds a member of a team run, a reviewer or a judge. It is assigned its tasks, and owes no report for them. */
  async enlist(spec: WorkerSpec, teamRole: TeamRole | undefined, spent?: Spend): Promise<Member> {
    const key = this.state.nextKey;
    const recorded = this.record({ kind: 'spawned', key, spec, spent });
    const member = this.member(agentWithKey(this.state, key));
    member.teamRole = teamRole;
    await recorded;
    return member;
  }

  /** Refuses unless `parent` may have `count` more workers. */
  checkRoom(parent: AgentRecord, count: number): void {
    const { maxDepth, maxAgents } = this.services.settings.current.limits;
    if (ancestry(this.state, parent).length > maxDepth) {
      throw new Refusal(
        `A worker of "${parent.name}" would be deeper than limits.maxDepth (${maxDepth}). Do the work yourself.`,
      );
    }
    const workers = this.liveNames(parent.ea).size - 1;
    if (workers + count > maxAgents) {
      throw new Refusal(
        `There are ${workers} workers, and limits.maxAgents is ${maxAgents}. Kill one that has finished first.`,
      );
    }
  }

  /** Kills a worker and all under it, and resolves to them once their processes are gone. */
  async kill(worker: AgentRecord, killer: AgentRecord | undefined): Promise<AgentRecord[]> {
    const killed = liveSubtree(this.state, worker);
    const mail = this.mailroom.reportOfKill(worker, killer);
    await Promise.all([
      this.record({ kind: 'killed', keys: killed.map(({ key }) => key) }),
      mail && this.record({ kind: 'reported', key: worker.key, mail, final: true }),
      ...killed.map((agent) => this.end(this.member(agent))),
    ]);
    this.onVacated.emit();
    return killed;
  }

  async dismiss(agents: AgentRecord[]): Promise<void> {
    await this.record({ kind: 'dismissed', keys: agents.map(({ key }) => key) });
    for (const { key } of agents) this.members.delete(key);
  }

  /** Ends an EA and all under it, and forgets them. */
  async dissolve(agents: AgentRecord[]): Promise<void> {
    const members = agents.map((agent) => this.member(agent));
    this.onStopAll.emit(agents[0]?.ea);
    const keys = agents.map(({ key }) => key);
    await Promise.all([
      this.record({ kind: 'killed', keys }),
      this.dismiss(agents),
      ...members.map((member) => this.end(member)),
    ]);
    this.onVacated.emit();
  }

  /** No turn starts and no report is sent until `work` is done. */
  async whilePaused(work: () => Promise<void>): Promise<void> {
    this.pauses++;
    try {
      await work();
    } finally {
      this.pauses--;
      this.advanceAll();
    }
  }

  async close(): Promise<void> {
    this.pauses++;
    const members = [...this.members.values()];
    await Promise.all([...members.map((member) => member.close()), this.changes.stop()]);
    await this.runners.close();
  }

  /**
   * The agents whose turns only wait: for a person, or for a run that they have started, as with `cadre run`. They lend
   * their slots to the others, and their silence is no fault.
   */
  waitingInTurn(): Set<Member> {
    const keys = this.services.gate.requests.flatMap(({ agent, action }) => ('goal' in action ? [] : agent));
    for (const { agent, teamRole, closed, diagnosis } of this.liveAgents.flatMap(
      ({ key }) => this.members.get(key) ?? [],
    )) {
      if (diagnosis.health === 'waiting') keys.push(agent.key);
      if (teamRole?.answersToPerson === false && !closed) keys.push(superiorOf(this.state, agent)?.key ?? -1);
    }
    const members = keys.flatMap((key) => this.members.get(key) ?? []);
    return new Set(members.filter(({ phase }) => phase === 'running' || phase === 'starting'));
  }

  private async end(member: Member): Promise<void> {
    const { change, run } = member.agent;
    // A team's member is replaced when its run is resumed, and the new one collects its turn.
    if (change !== undefined && run === undefined) this.runners.callOff(change);
    this.ending.add(member);
    await member.close().finally(() => this.ending.delete(member));
  }
}
