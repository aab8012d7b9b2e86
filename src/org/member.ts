import path from 'node:path';
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { BackendError, type Fault } from '../backends/contract';
import { Refusal } from '../operations/refusal';
import type { Decision, PermissionQuestion } from '../permissions/action';
import { StoreError } from '../store/journal';
import { Transcript } from '../store/transcript';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { AgentTerminal } from '../system/terminal/agent-terminal';
import { Chat } from './chat';
import type { OrgEvent, Outcome } from './events';
import { childrenOf, isLive, parentOf } from './hierarchy';
import { Line, type LineOwner } from './line';
import type { Org } from './org';
import { askerFor } from './policy';
import { mailPrompt, recapFor } from './prompts';
import { shortfallOf } from './reports';
import type { AgentRecord, Envelope } from './state';

export type Phase = 'idle' | 'queued' | 'starting' | 'running' | 'signing-in';

/** The living side of one agent: it takes turns on its mail, one at a time. */
export class Member implements LineOwner {
  readonly chat: Chat;
  readonly terminal: AgentTerminal;
  readonly line: Line;
  phase: Phase = 'idle';
  /** How many of its questions are at the gate. */
  questions = 0;
  mode: string | undefined;
  context: AgentRecord['context'];
  private work: { abort: AbortController; done: Promise<void> } | undefined;
  private denials: string[] = [];
  private readonly lifetime = new AbortController();

  constructor(
    readonly agent: AgentRecord,
    private readonly org: Org,
  ) {
    const { services } = org;
    const file = path.join(services.stateDir, 'transcripts', `${agent.key}.jsonl`);
    this.chat = new Chat(new Transcript(file, (error) => services.onError(error)));
    this.terminal = new AgentTerminal(services.processes);
    this.line = new Line(this, services, org.roster);
    const firstOutput = this.terminal.onOutput.on(() => {
      firstOutput.dispose();
      this.onChange();
    });
  }

  get workdir(): string {
    return this.agent.workdir ?? this.org.services.folder;
  }

  get parentName(): string {
    return parentOf(this.org.state, this.agent)?.name ?? 'the user';
  }

  get busy(): boolean {
    return this.work !== undefined;
  }

  get hasTurnToTake(): boolean {
    return this.busy || this.hasDeliverableMail();
  }

  /** Starts a turn if there is mail and nothing stands in the way. */
  wake(): void {
    if (this.work || this.closed || !this.hasDeliverableMail()) return;
    this.begin('queued', (signal) => this.takeTurn(signal));
  }

  signIn(methodId: string): void {
    this.begin('signing-in', async (signal) => {
      try {
        await this.line.signIn(methodId, signal);
        if (!signal.aborted) await this.record({ kind: 'released', key: this.agent.key });
      } catch (error) {
        if (!signal.aborted) this.chat.notice('error', `Sign-in failed. ${faultOf(error).message}`);
      }
    });
  }

  /** Ends the turn or the sign-in, if there is one. */
  async stop(): Promise<void> {
    this.work?.abort.abort();
    await this.work?.done;
  }

  /** Ends its processes and records nothing, so a turn under way counts as cut off. */
  async close(): Promise<void> {
    this.lifetime.abort();
    await Promise.all([this.stop(), this.line.hangUp()]);
    // A conversation may have finished opening meanwhile.
    await this.line.hangUp();
    this.chat.endTurn();
  }

  record(event: OrgEvent): Promise<void> {
    return this.closed ? Promise.resolve() : this.org.record(event);
  }

  onChange(): void {
    this.org.onChange.emit(this.agent.key);
  }

  onUpdate(update: SessionUpdate): void {
    const { activity } = this.chat;
    this.chat.update(update);
    if (update.sessionUpdate === 'current_mode_update') this.mode = update.currentModeId;
    else if (update.sessionUpdate === 'usage_update') this.bookUsage(update);
    else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'agent_thought_chunk') this.remember();
    if (update.sessionUpdate === 'tool_call' && !update.title.includes('send_input')) {
      this.org.exchanges.reset(this.agent.key);
    }
    if (update.sessionUpdate !== 'agent_message_chunk' || activity !== this.chat.activity) this.onChange();
  }

  async askPermission(question: PermissionQuestion, signal: AbortSignal): Promise<Decision> {
    this.questions++;
    this.onChange();
    const withdrawn = AbortSignal.any([signal, this.lifetime.signal]);
    const ruling = await this.org.services.gate.decide(askerFor(this.org, this), question, withdrawn);
    this.questions--;
    this.onChange();
    if (ruling.by === 'withdrawn' || (ruling.allowed && ruling.by === 'rule')) return ruling;

    const { title } = question;
    const text = ruling.allowed ? '' : ruling.reason;
    this.chat.add({ kind: 'decision', at: Date.now(), title, allowed: ruling.allowed, by: ruling.by, text });
    if (!ruling.allowed) this.denials.push(`${title}: ${text}`);
    // ACP has no place for a reason in the answer.
    if (ruling.personsWords) await this.org.send(undefined, this.agent, `I denied "${title}": ${ruling.personsWords}`);
    return ruling;
  }

  private get closed(): boolean {
    return this.lifetime.signal.aborted;
  }

  private hasDeliverableMail(): boolean {
    return this.agent.mailbox.length > 0 && !this.agent.hold && this.org.admitsTurns;
  }

  private begin(phase: Phase, run: (signal: AbortSignal) => Promise<void>): void {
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
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    this.onChange();
  }

  private async takeTurn(signal: AbortSignal): Promise<void> {
    const slot = await this.org.admission.enter(signal);
    try {
      if (this.closed || !this.hasDeliverableMail()) return;
      const { key, mailbox } = this.agent;
      const batch = mailbox.map((envelope) => ({ ...envelope }));
      this.denials = [];
      this.enter('starting');
      const started = this.record({ kind: 'turn_started', key, mail: batch.map(({ mail }) => mail.id) });
      this.chat.beginTurn(batch);
      await started;
      await this.endTurn(batch, await this.deliver(batch, signal));
    } finally {
      slot?.dispose();
    }
  }

  private async deliver(batch: Envelope[], signal: AbortSignal): Promise<Pick<Outcome, 'end' | 'fault'>> {
    const { key } = this.agent;
    try {
      signal.throwIfAborted();
      const { conversation, fresh } = await this.line.open(signal);
      signal.throwIfAborted();
      const recap = fresh ? recapFor(this.agent, childrenOf(this.org.state, this.agent).filter(isLive)) : undefined;
      await this.record({ kind: 'delivered', key });
      this.enter('running');
      const { stopReason, tokens } = await conversation.prompt(mailPrompt(batch, recap), signal);
      this.remember();
      this.note({ kind: 'usage', key, tokens, context: this.context });
      return { end: signal.aborted && stopReason === 'cancelled' ? 'stopped' : stopReason };
    } catch (error) {
      if (error instanceof StoreError) throw error;
      if (signal.aborted) return { end: 'stopped' };
      const fault = faultOf(error);
      if (fault.kind !== 'failed') await this.line.hangUp();
      return { end: 'fault', fault };
    }
  }

  private async endTurn(batch: Envelope[], { end, fault }: Pick<Outcome, 'end' | 'fault'>): Promise<void> {
    if (this.closed) return;
    const { key } = this.agent;
    const outcome = { end, fault, answer: this.chat.answer.trim(), denials: this.denials };
    const shortfall = end === 'stopped' ? 'Stopped.' : shortfallOf(outcome);
    if (shortfall) this.chat.notice(fault ? 'error' : end === 'stopped' ? 'info' : 'warning', shortfall);
    this.chat.endTurn();

    // A stop before the agent got its mail takes back the user's own words, and keeps what other agents sent.
    const reached = this.phase === 'running';
    const done = fault
      ? []
      : batch.filter(({ mail }) => reached || (mail.from.kind === 'user' && mail.purpose !== 'task'));
    if (!fault && done.length < batch.length) {
      this.note({ kind: 'held', keys: [key], hold: { kind: 'paused', message: 'Stopped before it read its mail.' } });
    }
    await this.record({ kind: 'turn_ended', key, outcome, acknowledged: done.map(({ mail }) => mail.id) });
  }

  /** A conversation is worth loading only once the model has taken a prompt, and with it the system prompt. */
  private remember(): void {
    const id = this.line.conversation?.id;
    if (id !== undefined && id !== this.agent.conversation)
      this.note({ kind: 'conversation', key: this.agent.key, id });
  }

  private bookUsage({ used, size, cost }: SessionUpdate & { sessionUpdate: 'usage_update' }): void {
    this.context = { used, size };
    if (cost?.currency !== 'USD' || cost.amount === this.agent.costTotal) return;
    this.note({ kind: 'usage', key: this.agent.key, costTotal: cost.amount, context: this.context });
  }

  /** Records an event that nobody waits for. */
  private note(event: OrgEvent): void {
    this.record(event).catch((error: unknown) => this.org.services.onError(error));
  }
}

function faultOf(error: unknown): Fault {
  if (error instanceof BackendError) return error.fault;
  return { kind: error instanceof Refusal ? 'missing' : 'failed', message: redact(messageOf(error)) };
}
