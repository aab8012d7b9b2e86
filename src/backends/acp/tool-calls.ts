import type { SessionUpdate, ToolCall, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { isRecord } from '../../system/json';
import { textOf } from '../tool-text';
import type { Setup } from './launch';
import type { CadreCall, KnownCall } from './preset';
import { commandOf } from './questions';

const REMEMBERED_CALLS = 500;
/** How much of the output so far is kept to find where a later copy of it goes on. */
const OVERLAP_LENGTH = 200;

const piece = z.object({ data: z.string() }).optional().catch(undefined);
const streamedOutput = z.object({ terminal_output: piece, terminal_output_delta: piece });
const fields = z.record(z.string(), z.unknown());

/** The terminals that the agent created through Cadre. */
export interface CreatedTerminals {
  /** Sends that terminal's output to the call's card. False if there is no such terminal. */
  showOn(terminalId: string, toolCallId: string): boolean;
}

type Via = 'tool_call' | 'tool_call_update' | 'permission request';

interface Tracked {
  call: KnownCall;
  /** Whether the layer above has a card for it. */
  shown: boolean;
  denied: boolean;
  announced: boolean;
  /** Where its output comes from: a terminal of Cadre's, pieces in `_meta`, or copies of it all as text content. */
  source?: 'terminal' | 'pieces';
  copied: Copied;
}

interface Copied {
  length: number;
  tail: string;
}

/** Merges the updates of each tool call, and passes them on in one shape whichever agent sent them. */
export class ToolCalls {
  private readonly calls = new Map<string, Tracked>();

  constructor(
    private readonly setup: Setup,
    private readonly terminals: CreatedTerminals,
  ) {}

  /** Returns all that is known of the call so far. */
  report(update: ToolCallUpdate, via: Via): KnownCall {
    const tracked = this.merge(update, via);
    const { call } = tracked;
    const cadre = this.cadreCall(call);
    const line = cadre ? undefined : commandOf(call, this.setup.preset)?.line;
    const forwarded = { ...update };
    let output = '';
    if (cadre) {
      Object.assign(forwarded, { title: `cadre: ${cadre.tool}`, kind: 'other', rawInput: cadre.input });
      if (cadre.result) forwarded.content = [{ type: 'content', content: { type: 'text', text: cadre.result } }];
    } else if (line !== undefined) {
      forwarded.rawInput = { ...fields.safeParse(call.rawInput).data, command: line, args: undefined };
    }
    const isCommand = !cadre && call.kind === 'execute' && !tracked.denied;
    if (isCommand) {
      output = this.takeOutput(tracked, update, via);
      const content = update.content?.filter((item) => item.type !== 'content' || item.content.type !== 'text');
      forwarded.content = content?.length ? content : undefined;
      if (update.status === 'completed' && this.setup.preset.commandFailed?.(call)) forwarded.status = 'failed';
    }
    this.setup.context.update(asSessionUpdate(forwarded, tracked));
    tracked.shown = true;
    for (const item of update.content ?? []) {
      if (item.type === 'terminal' && this.terminals.showOn(item.terminalId, call.toolCallId))
        tracked.source = 'terminal';
    }
    if (isCommand && tracked.source !== 'terminal') this.print(tracked, line, output);
    return call;
  }

  cadreCall(call: KnownCall): CadreCall | undefined {
    const { preset, context } = this.setup;
    return context.mcp && preset.cadreCall?.(call, context.mcp.name);
  }

  markDenied(toolCallId: string): void {
    const tracked = this.calls.get(toolCallId);
    if (tracked) tracked.denied = true;
  }

  /** The unfinished call of this shell line, which from now on gets its output from a terminal of Cadre's. */
  handOver(line: string): string | undefined {
    const tracked = this.unfinished().find(
      ({ call, source }) => !source && commandOf(call, this.setup.preset)?.line === line,
    );
    if (tracked) tracked.source = 'terminal';
    return tracked?.call.toolCallId;
  }

  /** Whether a call is still running that could be a process of the agent's. */
  get busy(): boolean {
    return this.unfinished().some(({ call }) => call.status === 'in_progress' && !this.cadreCall(call));
  }

  private unfinished(): Tracked[] {
    return [...this.calls.values()].filter(({ call, denied }) => !denied && !isFinished(call));
  }

  private merge(update: ToolCallUpdate, via: Via): Tracked {
    const { toolCallId } = update;
    const known = this.calls.get(toolCallId);
    // Some agents number their calls afresh in every turn.
    const reused = known && (isFinished(known.call) || known.denied) && via !== 'tool_call_update';
    const tracked: Tracked = (!reused && known) || {
      call: { toolCallId, title: '', firstTitle: (via === 'tool_call' && update.title) || undefined },
      shown: false,
      denied: false,
      announced: false,
      copied: { length: 0, tail: '' },
    };
    const before = tracked.call;
    // claude-agent-acp 0.101 reports a plan with its call, and leaves it out when it asks to go ahead.
    const keepsInput = before.kind === 'switch_mode' && isRecord(before.rawInput) && isRecord(update.rawInput);
    tracked.call = {
      toolCallId,
      firstTitle: before.firstTitle,
      title: update.title ?? before.title,
      name: update.name ?? before.name,
      kind: update.kind ?? before.kind,
      status: update.status ?? before.status,
      content: update.content ?? before.content,
      locations: update.locations ?? before.locations,
      rawInput: keepsInput ? Object.assign({}, before.rawInput, update.rawInput) : (update.rawInput ?? before.rawInput),
      rawOutput: update.rawOutput ?? before.rawOutput,
      _meta: { ...before._meta, ...update._meta },
    };
    this.calls.delete(toolCallId);
    this.calls.set(toolCallId, tracked);
    for (const oldest of this.calls.keys()) {
      if (this.calls.size <= REMEMBERED_CALLS) break;
      this.calls.delete(oldest);
    }
    return tracked;
  }

  private takeOutput(tracked: Tracked, update: ToolCallUpdate, via: Via): string {
    if (tracked.source === 'terminal') return '';
    const meta = streamedOutput.safeParse(update._meta).data;
    const streamed = (meta?.terminal_output ?? meta?.terminal_output_delta)?.data;
    if (streamed) tracked.source = 'pieces';
    if (tracked.source === 'pieces') return streamed ?? '';
    // Until a command runs, its text says what it is for.
    const started = isFinished(tracked.call) || (tracked.call.status === 'in_progress' && via === 'tool_call_update');
    const text = started ? textOf(update) : '';
    const copy = this.setup.preset.plainOutput?.(text) ?? text;
    if (!copy) return '';
    const added = addedText(tracked.copied, copy);
    tracked.copied = { length: copy.length, tail: copy.slice(-OVERLAP_LENGTH) };
    return added;
  }

  /** A command is announced with its first output, since agents call it running even while they ask about it. */
  private print(tracked: Tracked, line: string | undefined, output: string): void {
    const { context } = this.setup;
    if (line !== undefined && !tracked.announced && (output || isFinished(tracked.call))) {
      tracked.announced = true;
      context.terminal.announce(line);
    }
    if (!output) return;
    if (tracked.announced) context.terminal.print(output);
    context.toolOutput(tracked.call.toolCallId, output);
  }
}

function isFinished({ status }: ToolCall): boolean {
  return status === 'completed' || status === 'failed';
}

function asSessionUpdate(update: ToolCallUpdate, { call, shown }: Tracked): SessionUpdate {
  if (shown) return { ...update, sessionUpdate: 'tool_call_update' };
  return {
    ...update,
    sessionUpdate: 'tool_call',
    title: update.title ?? call.title,
    kind: update.kind ?? undefined,
    status: update.status ?? undefined,
    content: update.content ?? undefined,
    locations: update.locations ?? undefined,
  };
}

/** What a copy of the output so far adds to the last one. A long copy may have lost its start. */
function addedText({ length, tail }: Copied, copy: string): string {
  if (copy.startsWith(tail, length - tail.length)) return copy.slice(length);
  const trimmed = tail.trimEnd();
  const overlap = copy.lastIndexOf(trimmed);
  if (overlap < 0) return copy;
  return copy.slice(overlap + (copy.startsWith(tail, overlap) ? tail : trimmed).length);
}
