import type { ContentBlock, PlanEntry, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Transcript } from '../store/transcript';
import { oneLine } from '../system/excerpt';
import { TextBuffer } from '../system/text-buffer';
import { TextTail } from '../system/text-tail';
import type { Entry } from './entry';
import { isAssignment, type Envelope } from './mail';
import { BLANK_TOOL, CARD_LIMIT, toolFields } from './tool-entry';

interface ToolCard {
  n: number;
  title: string;
  outputLength: number;
  /** The end of output that no longer fits on the card. */
  overflow: string;
}

type Severity = (Entry & { kind: 'notice' })['severity'];
/** No model says this much at once, but a process may print without end. */
const MESSAGE_LIMIT = 500_000;
const OVERFLOW_KEPT = 8000;
const RECENT_ENTRIES = 200;

function textOf(block: ContentBlock): string {
  if (block.type === 'text') return block.text;
  return block.type === 'resource_link' ? `[${block.name}](${block.uri})` : `[${block.type}]`;
}

/** Turns what happens to one agent into its transcript, and knows what it is doing now. */
export class Chat {
  /** The latest message of this turn. `tail` is there once that is too long to keep. */
  private latest: { head: TextBuffer; tail?: TextTail } = { head: new TextBuffer() };
  private streaming:
    { n: number; kind: 'message' | 'thought'; messageId: string | undefined; length: number } | undefined;
  private isTask = false;
  private lastNotice = '';
  private plan: number | undefined;
  private tools = new Map<string, ToolCard>();
  private earlierTools = new Map<string, ToolCard>();
  private readonly openTools = new Set<ToolCard>();

  constructor(
    readonly transcript: Transcript<Entry>,
    private readonly workdir: () => string,
  ) {}

  get answer(): string {
    const { head, tail } = this.latest;
    return tail ? `${head.text.slice(0, MESSAGE_LIMIT / 2)}\n…\n${tail.text}` : head.text;
  }

  get activity(): string | undefined {
    const tool = [...this.openTools].at(-1);
    if (tool) return oneLine(tool.title, 80);
    return this.streaming && { message: 'Writing', thought: 'Thinking' }[this.streaming.kind];
  }

  /** The end of its last message or notice, unless something has come after that. */
  get lastWords(): string {
    return this.streaming?.kind === 'message' ? this.answer.slice(-1000) : this.lastNotice;
  }

  beginTurn(batch: Envelope[]): void {
    this.latest = { head: new TextBuffer() };
    this.isTask = batch.every(({ mail }) => isAssignment(mail));
    this.streaming = this.plan = undefined;
    [this.earlierTools, this.tools] = [this.tools, new Map<string, ToolCard>()];
    this.addMail(batch);
  }

  addMail(batch: Envelope[]): void {
    for (const { mail, stage } of batch) {
      if (stage === 'taken') continue;
      const { from, purpose, text, thread } = mail;
      const attachments = (mail.attachments ?? []).map(({ path, startLine, endLine }) => ({
        path,
        startLine,
        endLine,
      }));
      this.add({
        kind: 'mail',
        at: Date.now(),
        from,
        purpose,
        text,
        thread,
        attachments,
        repeated: stage === 'delivered',
      });
    }
  }

  endTurn(): void {
    for (const card of [...this.openTools]) {
      this.closeCard(card);
      this.transcript.set(card.n, { status: 'cancelled' });
    }
    this.streaming = undefined;
    // A task's output is in its run's journal, so quick tasks can share a write.
    if (!this.isTask || this.tools.size > 0) this.transcript.flush();
    this.isTask = false;
  }

  /** For a turn that ended with its controller: no card may stay spinning. */
  closeStaleCards(): void {
    for (const { n, entry } of this.transcript.page(RECENT_ENTRIES).entries) {
      if (entry.kind !== 'tool' || (entry.status !== 'pending' && entry.status !== 'in_progress')) continue;
      this.transcript.set(n, { status: 'cancelled' });
    }
  }

  update(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
      case 'agent_thought_chunk': {
        const kind = update.sessionUpdate === 'agent_message_chunk' ? 'message' : 'thought';
        this.stream(kind, textOf(update.content), update.messageId ?? undefined);
        break;
      }
      case 'tool_call':
      case 'tool_call_update':
        this.updateTool(update, update.sessionUpdate === 'tool_call');
        break;
      case 'plan':
        this.updatePlan(update.entries);
        break;
      case 'notice': {
        const severity = update.severity === 'error' ? 'error' : update.severity === 'warning' ? 'warning' : 'info';
        this.notice(severity, [update.title, update.description].filter(Boolean).join(' '));
        break;
      }
      default:
      // The rest describe the conversation, and are no part of the chat.
    }
  }

  toolOutput(toolCallId: string, text: string): void {
    const card = this.tools.get(toolCallId) ?? this.earlierTools.get(toolCallId);
    if (!card) return;
    const room = Math.max(0, CARD_LIMIT - card.outputLength);
    if (room > 0) this.transcript.append(card.n, text.slice(0, room));
    card.overflow = (card.overflow + text.slice(room)).slice(-OVERFLOW_KEPT);
    card.outputLength += text.length;
  }

  notice(severity: Severity, text: string): void {
    this.add({ kind: 'notice', at: Date.now(), severity, text });
  }

  add(entry: Entry): number {
    this.streaming = undefined;
    this.lastNotice = entry.kind === 'notice' ? entry.text : '';
    return this.transcript.add(entry);
  }

  private stream(kind: 'message' | 'thought', text: string, messageId: string | undefined): void {
    const open = this.streaming;
    const sameMessage = !messageId || !open?.messageId || open.messageId === messageId;
    if (open?.kind !== kind || !sameMessage) {
      if (text.trim() === '') return;
      this.streaming = { n: this.add({ kind, at: Date.now(), text: '' }), kind, messageId, length: 0 };
      if (kind === 'message') this.latest = { head: new TextBuffer() };
    }
    const message = this.streaming;
    if (!message) return;
    const room = MESSAGE_LIMIT - message.length;
    message.length += text.length;
    if (room >= 0)
      this.transcript.append(
        message.n,
        text.length > room ? `${text.slice(0, room)}\n\n… The rest is too long to show.` : text,
      );
    if (kind === 'message') this.addToAnswer(text);
  }

  private addToAnswer(text: string): void {
    const { latest } = this;
    (latest.tail ?? latest.head).add(text);
    if (!latest.tail && latest.head.length > 2 * MESSAGE_LIMIT)
      (latest.tail = new TextTail(MESSAGE_LIMIT / 2)).add(latest.head.text);
  }

  /** An update may come late, for a call of the turn before. A new call may reuse that turn's id. */
  private updateTool(update: ToolCallUpdate, isNew: boolean): void {
    const fields = toolFields(update, this.workdir());
    let card = this.tools.get(update.toolCallId) ?? (isNew ? undefined : this.earlierTools.get(update.toolCallId));
    if (card) {
      if (Object.keys(fields).length > 0) this.transcript.set(card.n, fields);
    } else {
      const n = this.add({ ...BLANK_TOOL, ...fields, at: Date.now() });
      card = { n, title: BLANK_TOOL.title, outputLength: 0, overflow: '' };
      this.tools.set(update.toolCallId, card);
      this.openTools.add(card);
    }
    card.title = fields.title ?? card.title;
    if (fields.status === 'completed' || fields.status === 'failed') this.closeCard(card);
  }

  private closeCard(card: ToolCard): void {
    if (!this.openTools.delete(card) || card.overflow === '') return;
    const leftOut = card.outputLength - CARD_LIMIT - card.overflow.length;
    this.transcript.append(card.n, `${leftOut > 0 ? `\n… ${leftOut} characters left out …\n` : ''}${card.overflow}`);
  }

  private updatePlan(steps: PlanEntry[]): void {
    if (this.plan === undefined) this.plan = this.add({ kind: 'plan', at: Date.now(), text: '', steps });
    else this.transcript.set(this.plan, { steps });
  }
}
