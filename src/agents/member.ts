import path from 'node:path';
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { faultOf, type Backend, type BackendContext, type Tokens } from '../backends/contract';
import type { Change } from '../changes/state';
import { Chat } from '../chat/chat';
import { PastedImages } from '../chat/pasted-images';
import { Refusal } from '../operations/refusal';
import type { Decision, PermissionQuestion } from '../permissions/action';
import type { Sandbox } from '../sandbox/sandbox';
import { Transcript } from '../store/transcript';
import type { Environment } from '../system/child';
import { AgentTerminal } from '../system/terminal/agent-terminal';
import { askGate } from './asking';
import { spendSince } from './budget';
import type { CheckoutWatcher } from './checkout-watcher';
import { ChoicesCache } from './choices';
import { confine, confinementKey, prepareSandbox } from './confinement';
import type { OrgEvent } from './events';
import type { Diagnosis } from './health';
import { parentOf, seatOf } from './hierarchy';
import type { Org } from './org';
import { AgentSession, type SessionOwner } from './session';
import type { AgentRecord } from './state';
import type { TeamRole } from './team-role';
import { TurnState, type StopCause } from './turn-state';
import { followUpdate } from './updates';
import type { SandboxStatus } from './view';
import { workerBriefing } from './worker-briefing';

export type Phase = 'idle' | 'queued' | 'starting' | 'running' | 'landing' | 'signing-in';

/** The running part of one agent. It does one thing at a time: a turn, a sign-in, or the offer of its change. */
export class Member implements SessionOwner {
  readonly chat: Chat;
  readonly terminal: AgentTerminal;
  readonly session: AgentSession;
  readonly choices = new ChoicesCache(() => this.org.backends.backendOf(this.agent));
  phase: Phase = 'idle';
  /** How many of its questions are at the gate. */
  questions = 0;
  mode: string | undefined;
  context: AgentRecord['context'];
  /** Its latest. */
  turn = new TurnState();
  teamRole: TeamRole | undefined;
  /** Epoch milliseconds of its last sign of life; 0 if it has not run in this process. */
  lastActive = 0;
  /** How long its latest turn waited for a slot. */
  queuedMs = 0;
  diagnosis: Diagnosis = {};
  /** Epoch milliseconds of the first limit that it has met since it last got anything done. */
  limitedSince: number | undefined;
  /** An EA that has just started, or whose context was compacted, must be told where things stand. */
  needsBriefing = false;
  /** Only in a worktree. `checkout` is the user's, and `folder` stands for the workspace folder. */
  bounds: { checkout: string; folder: string; watcher: CheckoutWatcher } | undefined;
  /** As of its latest turn. */
  sandbox: SandboxStatus | undefined;
  /** The name of the runner that has, or last had, its turn. */
  runner: string | undefined;
  /** A person has let it run unconfined though a sandboxed agent started it. */
  mayRunOutside = false;
  /** The hosts that it has been told it cannot reach. */
  readonly refusedHosts = new Set<string>();
  private work: { abort: AbortController; done: Promise<void> } | undefined;
  private readonly lifetime = new AbortController();

  constructor(
    readonly agent: AgentRecord,
    readonly org: Org,
  ) {
    const { services } = org;
    const file = path.join(services.stateDir, 'transcripts', `${agent.key}.jsonl`);
    this.chat = new Chat(new Transcript(file, (error) => services.onError(error)), () => this.workdir);
    this.terminal = new AgentTerminal(services.processes);
    this.session = new AgentSession(this, services, org.backends);
    const firstOutput = this.terminal.onOutput.on(() => {
      firstOutput.dispose();
      this.onChange();
    });
  }

  get workdir(): string {
    const { folder, relocate } = this.org.services;
    return this.agent.workdir === undefined ? folder : relocate(this.agent.workdir);
  }

  briefing(): Promise<string[]> {
    return workerBriefing(this);
  }

  confine(backend: Backend, context: BackendContext): ReturnType<typeof confine> {
    return confine(this, backend, context);
  }

  prepareSandbox(sandbox: Sandbox): Promise<void> {
    return prepareSandbox(this, sandbox);
  }

  get confinedBy(): string | undefined {
    return this.sandbox?.isConfined ? confinementKey(this) : undefined;
  }

  get editorServers(): BackendContext['editorServers'] {
    return this.org.editorServersOf(this);
  }

  /** For its programs. In a worktree, none of it leads to the user's checkout. */
  async environment(): Promise<Environment> {
    const { org, workplace } = this;
    return workplace ? (await org.changes.workspaceOf(workplace)).environment() : org.services.environment();
  }

  /** The change that it is the author of. */
  get change(): Change | undefined {
    return this.org.changes.state.changes.get(this.agent.change ?? '');
  }

  /** The change in whose worktree it works: its own, or that of an agent above it. */
  get workplace(): Change | undefined {
    return this.org.changes.at(this.workdir);
  }

  /** Its turns are taken on runners. */
  get isRemote(): boolean {
    return this.agent.runOn === 'remote' && this.agent.change !== undefined;
  }

  get images(): PastedImages {
    return new PastedImages(this.org.services.stateDir, this.agent.key);
  }

  get parentName(): string {
    const { state } = this.org;
    return parentOf(state, seatOf(state, this.agent))?.name ?? 'the user';
  }

  get inTerminal(): boolean {
    return this.session.knownBackend?.typesInto !== undefined;
  }

  get busy(): boolean {
    return this.work !== undefined;
  }

  /** A short-lived command wakes no agent that hit a rate limit before the command began. */
  get waitsOutLimit(): boolean {
    const isOurs = this.org.services.attended === true || this.lastActive > 0;
    return this.agent.hold?.kind === 'limited' && isOurs && !this.closed;
  }

  get hasTurnToTake(): boolean {
    return (
      this.busy || this.waitsOutLimit || this.hasDeliverableMail() || (this.agent.run !== undefined && !this.closed)
    );
  }

  signIn(methodId: string): void {
    void this.begin('signing-in', async (signal) => {
      try {
        await this.session.signIn(methodId, signal);
        if (!signal.aborted) await this.record({ kind: 'released', key: this.agent.key });
      } catch (error) {
        if (!signal.aborted) this.chat.notice('error', `Sign-in failed. ${faultOf(error).message}`);
      }
    });
  }

  /** Ends the turn or the sign-in, if there is one. */
  async stop(cause?: StopCause): Promise<void> {
    this.work?.abort.abort(cause && new Error('The turn was stopped.', { cause }));
    await this.work?.done;
  }

  /** Ends its processes and records nothing, so a turn under way counts as cut off. */
  async close(): Promise<void> {
    this.lifetime.abort();
    this.org.onClosing.emit(this);
    await Promise.all([this.stop(), this.session.end()]);
    // A conversation may have finished opening meanwhile.
    await this.session.end();
    this.chat.endTurn();
  }

  record(event: OrgEvent): Promise<void> {
    if (this.closed) return Promise.resolve();
    const before = this.agent.spend;
    const recorded = this.org.record(event);
    if (event.kind !== 'usage') return recorded;
    const spend = spendSince(before, this.agent.spend);
    for (const teamRole of this.org.teamRolesOver(this.agent)) teamRole.onSpend(spend);
    this.org.onSpend.emit({ agent: this.agent, spend });
    return recorded;
  }

  onChange(): void {
    this.org.onChange.emit(this.agent.key);
  }

  onSignOfLife(): void {
    this.lastActive = this.org.services.clock.now();
    if (!this.diagnosis.quiet) return;
    this.diagnosis = {};
    this.onChange();
  }

  onUpdate(update: SessionUpdate): void {
    this.onSignOfLife();
    const { activity } = this.chat;
    this.chat.update(update);
    this.turn.record?.see(update);
    followUpdate(this, update);
    // Only the first chunk of a stream changes how the agent is shown.
    const isChunk = update.sessionUpdate === 'agent_message_chunk' || update.sessionUpdate === 'agent_thought_chunk';
    if (!isChunk || activity !== this.chat.activity) this.onChange();
  }

  onTokens(tokens: Tokens): void {
    this.turn.contextBefore = undefined;
    this.note({ kind: 'usage', key: this.agent.key, tokens, context: this.context });
  }

  onToolOutput(toolCallId: string, text: string): void {
    this.onSignOfLife();
    this.chat.toolOutput(toolCallId, text);
    this.turn.record?.toolOutput(toolCallId, text);
  }

  askPermission(question: PermissionQuestion, signal: AbortSignal): Promise<Decision> {
    return askGate(this, question, AbortSignal.any([signal, this.lifetime.signal]));
  }

  /** Refuses unless the gate allows it. */
  async require(question: PermissionQuestion, signal: AbortSignal): Promise<void> {
    const decision = await this.askPermission(question, signal);
    if (!decision.allowed) throw new Refusal(`Denied: ${question.title}. ${decision.reason}`);
  }

  get closed(): boolean {
    return this.lifetime.signal.aborted;
  }

  /** Moves to a change's worktree, or back from one. Its conversation stays with the folder that it leaves. */
  async moveTo(workdir: string, change?: string, runOn?: 'remote'): Promise<void> {
    await this.session.end();
    this.context = this.mode = undefined;
    await this.record({ kind: 'moved', key: this.agent.key, workdir, change, runOn });
  }

  hasDeliverableMail(): boolean {
    return this.agent.mailbox.length > 0 && !this.agent.hold && this.org.admitsTurns(this.agent);
  }

  /** Resolves when what it is doing now has ended. */
  get finished(): Promise<void> | undefined {
    return this.work?.done;
  }

  /** Only while it is not busy. `stop` aborts the signal. */
  begin(phase: Phase, run: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const abort = new AbortController();
    this.enter(phase);
    const done = Promise.resolve()
      .then(() => run(abort.signal))
      .catch((error: unknown) => this.org.services.onError(error))
      .finally(() => {
        this.work = undefined;
        this.enter('idle');
        this.org.advance(this.agent);
      });
    this.work = { abort, done };
    return done;
  }

  enter(phase: Phase): void {
    if (this.phase === 'queued') this.queuedMs = this.org.services.clock.now() - this.lastActive;
    this.phase = phase;
    // A terminal agent's turn ends because it is still, which is no sign of life.
    if (phase !== 'idle' || !this.inTerminal) this.lastActive = this.org.services.clock.now();
    this.diagnosis = {};
    this.onChange();
  }

  /** A conversation is worth loading only once the model has taken a prompt, and with it the system prompt. */
  remember(): void {
    const id = this.session.conversation?.id;
    if (id !== undefined && id !== this.agent.conversation)
      this.note({ kind: 'conversation', key: this.agent.key, id });
  }

  /** Records an event that nobody waits for. */
  note(event: OrgEvent): void {
    this.record(event).catch((error: unknown) => this.org.services.onError(error));
  }
}
