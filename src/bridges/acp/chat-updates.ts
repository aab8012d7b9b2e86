import type { PlanEntry, SessionUpdate, ToolCall, ToolCallContent } from '@agentclientprotocol/sdk';
import stripAnsi from 'strip-ansi';
import type { Entry } from '../../chat/entry';
import { senderName } from '../../chat/entry-text';
import type { TranscriptMessage } from '../../controller/topics';
import { textChunk } from './channel';

export function textContent(text: string): ToolCallContent[] {
  return text === '' ? [] : [{ type: 'content', content: { type: 'text', text: stripAnsi(text) } }];
}

function toolCallOf(toolCallId: string, entry: Entry & { kind: 'tool' }): ToolCall {
  const { title, toolKind, status, input, text, diffs, locations } = entry;
  return {
    toolCallId,
    title,
    kind: toolKind,
    status: status === 'cancelled' ? 'failed' : status,
    rawInput: input || undefined,
    content: [...diffs.map((diff) => ({ type: 'diff' as const, ...diff })), ...textContent(text)],
    locations,
  };
}

/** Turns the part of an agent's chat that is on one thread back into ACP's updates. */
export class ChatUpdates {
  private readonly shown = new Map<number, Entry>();
  private isOnThread = false;
  private wasSpeaking = false;
  /** The newest entry that was considered. */
  private newest: number | undefined;

  constructor(
    private readonly source: { agent: number; thread: string },
    private readonly emit: (update: SessionUpdate) => void,
    private readonly onPlan: (steps: PlanEntry[]) => void,
  ) {}

  /** Follows a turn. What was there before it is left out, and a later snapshot is that of a new host. */
  follow(message: TranscriptMessage): void {
    if (message.kind === 'snapshot') {
      const { entries } = message.page;
      const newest = (this.newest ??= entries.at(-1)?.n ?? -1);
      for (const { n, entry } of entries) if (n > newest) this.add(n, entry, 'live');
      return;
    }
    for (const record of message.records) {
      if ('add' in record) this.add(record.n, record.add, 'live');
      else if ('set' in record) this.change(record.n, (entry) => Object.assign(entry, record.set));
      else this.change(record.n, (entry) => (entry.text += record.append), record.append);
    }
  }

  add(n: number, entry: Entry, mode: 'live' | 'replay'): void {
    this.newest = n;
    if (entry.kind === 'mail') this.isOnThread = entry.thread === this.source.thread;
    if (!this.isOnThread) return;
    this.shown.set(n, { ...entry });
    switch (entry.kind) {
      case 'mail': {
        const { from, purpose, text, repeated } = entry;
        const title = `${purpose === 'event' ? 'Scheduled event' : 'Report'} from ${senderName(from)}`;
        const card = { toolCallId: this.idOf(n), title, status: 'completed', content: textContent(text) } as const;
        if (from.kind !== 'user') this.show({ sessionUpdate: 'tool_call', ...card });
        else if (mode === 'replay' && !repeated) this.show(textChunk('user_message_chunk', text));
        break;
      }
      case 'message':
        this.say(entry.text);
        break;
      case 'thought':
        this.show(textChunk('agent_thought_chunk', entry.text));
        break;
      case 'tool':
        this.show({ sessionUpdate: 'tool_call', ...toolCallOf(this.idOf(n), entry) });
        break;
      case 'plan':
        this.onPlan(entry.steps);
        break;
      case 'notice':
        // While it happens, an error is the prompt's response.
        if (entry.severity === 'warning' || (entry.severity === 'error' && mode === 'replay'))
          this.say(`⚠ ${entry.text}`);
        break;
      default:
      // The rest is for Cadre's own chat.
    }
  }

  /** One session may show entries of two chats. */
  private idOf(n: number): string {
    return `entry-${this.source.agent}-${n}`;
  }

  private change(n: number, apply: (entry: Entry) => void, appended?: string): void {
    const entry = this.shown.get(n);
    if (!entry) return;
    apply(entry);
    if (entry.kind === 'tool') this.emit({ sessionUpdate: 'tool_call_update', ...toolCallOf(this.idOf(n), entry) });
    else if (entry.kind === 'plan') this.onPlan(entry.steps);
    else if (appended !== undefined)
      this.emit(textChunk(entry.kind === 'thought' ? 'agent_thought_chunk' : 'agent_message_chunk', appended));
  }

  /** An editor joins chunks, so a message straight after another needs a gap. */
  private say(text: string): void {
    this.emit(textChunk('agent_message_chunk', this.wasSpeaking ? `\n\n${text}` : text));
    this.wasSpeaking = true;
  }

  private show(update: SessionUpdate): void {
    this.emit(update);
    this.wasSpeaking = false;
  }
}
