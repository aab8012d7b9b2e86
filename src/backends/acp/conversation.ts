import type { ContentBlock, SessionUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { onAbort, settlesWithin } from '../../system/abort';
import type { TreeMember } from '../../system/child';
import { redact } from '../../system/redact';
import {
  BackendError,
  type Choice,
  type Conversation,
  type Mode,
  type OptionValue,
  type SessionOption,
  type TurnResult,
} from '../contract';
import { isTrusted } from '../project/screening';
import { slashCommandIn } from '../slash-command';
import { commandsAmong } from './background-work';
import type { Briefing } from './briefing';
import type { ClientSide } from './client-side';
import type { Setup } from './launch';
import type { Link } from './link';
import { errorIn } from './response-error';
import type { SessionOptions } from './session-options';
import { TokenMeter } from './tokens';

/** An agent lists its commands a moment after its session opens, or never. */
const LISTING_MS = 3000;

const promptResponse = z.looseObject({
  stopReason: z.enum(['end_turn', 'max_tokens', 'max_turn_requests', 'refusal', 'cancelled']).catch('end_turn'),
});

const steeringResponse = z.object({ outcome: z.enum(['injected', 'startedNewTurn']) });

export interface Session {
  sessionId: string;
  loadable: boolean;
  resumed: boolean;
  takesImages: boolean;
  /** It has the method `_session/steering`. */
  takesSteering: boolean;
  options: SessionOptions;
  briefing: Briefing;
  /** Whether the folder was trusted when its agent started. */
  trusted: boolean;
  /** Runs when its agent has ended. */
  cleanUp(): Promise<void>;
}

export class AcpConversation implements Conversation {
  readonly id: string | undefined;
  readonly resumed: boolean;
  readonly takesImages: boolean;
  readonly takesSteering: boolean;
  readonly listsCommands = true;
  readonly ended: Promise<void>;
  private readonly meter: TokenMeter;
  private readonly closing = new AbortController();
  private mcpChecked = false;
  private isInTurn = false;
  /** Its processes before its first prompt, when none could be a command. */
  private atStart: TreeMember[] | undefined;

  constructor(
    private readonly setup: Setup,
    private readonly link: Link,
    private readonly side: ClientSide,
    private readonly session: Session,
  ) {
    this.id = session.loadable ? session.sessionId : undefined;
    this.resumed = session.resumed;
    this.takesImages = session.takesImages;
    this.takesSteering = session.takesSteering;
    this.meter = new TokenMeter(session.resumed ? (setup.context.resume?.contextUsed ?? 0) : 0);
    link.process.messages.onText = (update) => side.receive(update);
    side.updated.on((update) => {
      if (update.sessionUpdate === 'usage_update') this.meter.contextUsed(update.used);
    });
    this.ended = link.ended.then(async () => {
      this.closing.abort();
      side.consent.withdraw();
      await Promise.all([side.terminals.endAll(), session.cleanUp()]);
    });
  }

  get outdated(): boolean {
    const { preset, context, shared = [] } = this.setup;
    if (shared.some(({ renewAt = Infinity }) => renewAt <= Date.now())) return true;
    return preset.project !== undefined && this.session.trusted !== isTrusted(context);
  }

  get modes(): readonly Mode[] {
    return this.session.options.modes;
  }

  get models(): readonly Choice[] {
    return this.session.options.models;
  }

  get model(): string | undefined {
    return this.session.options.model;
  }

  get options(): readonly SessionOption[] {
    return this.session.options.others;
  }

  async prompt(content: ContentBlock[], signal: AbortSignal): Promise<TurnResult> {
    const { preset, timeouts } = this.setup;
    if (preset.waitsForMcp) await this.checkMcp(timeouts.mcpMs, signal);
    this.atStart ??= (await this.link.process.members()) ?? [];
    const isCommand = await this.beginsWithCommand(content, signal);
    if (signal.aborted) return { stopReason: 'cancelled' };
    const result = await this.turn(content, isCommand, signal);
    if (!preset.waitsForMcp) void this.checkMcp(timeouts.mcpGraceMs);
    return result;
  }

  async steer(prompt: ContentBlock[]): Promise<boolean> {
    const { sessionId, takesSteering } = this.session;
    if (!takesSteering || !this.isInTurn) return false;
    // Without this, an agent whose turn has just ended would begin another that nobody waits for.
    const _meta = { steering: { idleBehavior: 'promptRequired' } };
    const response = await this.link
      .ask('_session/steering', (agent) => agent.request('_session/steering', { sessionId, prompt, _meta }))
      .catch(() => undefined);
    return steeringResponse.safeParse(response).success;
  }

  setOption(id: string, value: OptionValue): Promise<void> {
    return this.session.options.setOption(id, value);
  }

  setMode(modeId: string): Promise<void> {
    return this.session.options.setMode(modeId);
  }

  setModel(modelId: string): Promise<void> {
    return this.session.options.setModel(modelId);
  }

  async hasBackgroundWork(): Promise<boolean> {
    const { atStart, setup } = this;
    if (await this.side.terminals.anyAtWork()) return true;
    if (!atStart) return false;
    const members = await this.link.process.members();
    const agent = { atStart, commandsLeaveGroup: setup.preset.commandsLeaveGroup };
    return !members || commandsAmong(members, agent).length > 0;
  }

  async dispose(): Promise<void> {
    this.closing.abort();
    this.side.consent.withdraw();
    await Promise.all([this.link.process.end('was stopped'), this.side.terminals.endAll()]);
    await this.ended;
  }

  private async turn(content: ContentBlock[], isCommand: boolean, signal: AbortSignal): Promise<TurnResult> {
    const { link, side } = this;
    const { preset } = this.setup;
    const { sessionId, briefing } = this.session;
    side.consent.beginTurn();
    side.terminals.beginTurn();
    const watch = preset.watchTurn?.();
    const progress = { began: false };
    const watching = side.updated.on((update) => {
      watch?.see(update);
      progress.began ||= isWork(update);
    });
    // The system prompt would hide a slash command, so it stays owed until the next prompt.
    const prompt = isCommand ? content : briefing.lead(content);
    const answered = link.wait(async (agent) =>
      promptResponse.parse(await agent.request('session/prompt', { sessionId, prompt })),
    );
    let cancelling: Promise<void> | undefined;
    const stopListening = onAbort(signal, () => {
      cancelling = this.cancel(answered);
    });
    this.isInTurn = true;
    const [outcome] = await Promise.allSettled([answered]);
    this.isInTurn = false;
    side.endTurn();
    stopListening();
    watching.dispose();
    await cancelling;

    const response = outcome.status === 'fulfilled' ? outcome.value : undefined;
    if (!response || response.stopReason === 'cancelled') side.consent.withdraw();
    const tokens = this.meter.endTurn(response);
    if (!isCommand && (progress.began || (response && !cancelling))) await briefing.delivered();
    // Whatever an agent answers to being cancelled, an error included, the turn was cancelled.
    if (cancelling) return { stopReason: 'cancelled', ...(tokens && { tokens }) };
    if (outcome.status === 'rejected') throw outcome.reason;
    const { stopReason, _meta } = outcome.value;
    const failure = watch?.failure() ?? (stopReason === 'end_turn' ? errorIn(_meta) : undefined);
    if (failure) {
      const error = new BackendError(link.faultFrom(redact(failure)));
      throw Object.assign(error, { tokens });
    }
    return { stopReason, ...(tokens && { tokens }) };
  }

  /** A task may begin with a route such as `/health`, so only a name that the agent lists counts. */
  private async beginsWithCommand([first]: ContentBlock[], signal: AbortSignal): Promise<boolean> {
    const name = first?.type === 'text' ? slashCommandIn(first.text) : undefined;
    if (name === undefined) return false;
    await settlesWithin(this.side.listed.promise, LISTING_MS, signal, this.setup.context.clock);
    return this.side.commands.includes(name);
  }

  private async cancel(answered: Promise<unknown>): Promise<void> {
    const { link, side } = this;
    const { preset, timeouts } = this.setup;
    const { sessionId } = this.session;
    // This fails only if the process has ended, and then `answered` does too.
    const told = Promise.allSettled([link.wait((agent) => agent.notify('session/cancel', { sessionId }))]);
    side.consent.withdraw();
    const [obeyed] = await Promise.all([
      settlesWithin(answered, timeouts.cancelMs),
      side.terminals.endThisTurns(),
      told,
    ]);
    if (obeyed && !(preset.commandsSurviveCancel && side.toolCalls.busy)) return;
    await link.process.end('was stopped, because cancelling its turn did not stop its work');
    await this.ended;
  }

  private async checkMcp(ms: number, signal?: AbortSignal): Promise<void> {
    const { preset, context } = this.setup;
    if (!context.mcp || this.mcpChecked) return;
    this.mcpChecked = true;
    const interrupted = AbortSignal.any([this.closing.signal, ...(signal ? [signal] : [])]);
    if (await settlesWithin(context.mcp.connected, ms, interrupted)) return;
    this.mcpChecked = !interrupted.aborted;
    if (!this.mcpChecked) return;
    context.update({
      sessionUpdate: 'notice',
      severity: 'warning',
      title: `${preset.label} has not connected to Cadre's MCP server, so it cannot delegate.`,
      description: 'It can still do its own work, but it cannot spawn workers or send mail.',
    });
  }
}

/** Whether an update shows that the model got the prompt. Agents also report errors as message text. */
function isWork({ sessionUpdate }: SessionUpdate): boolean {
  return sessionUpdate === 'tool_call' || sessionUpdate === 'agent_thought_chunk' || sessionUpdate === 'plan';
}
