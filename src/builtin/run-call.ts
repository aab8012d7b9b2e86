import type { ToolCallContent } from '@agentclientprotocol/sdk';
import { messageOf } from '../system/errors';
import { didYouMean } from '../system/suggest';
import { parseArguments } from './arguments';
import { withGrace } from './grace';
import type { Listener } from './listener';
import type { ToolCall } from './message';
import { toolResult, type ShownImage, type Tool, type ToolCard, type ToolResult } from './tool';

interface CallSetting {
  tools: readonly Tool[];
  listener: Listener;
  signal: AbortSignal;
  /** Lets the plugins replace the result. */
  after(result: ToolResult): Promise<ToolResult>;
}

/** Runs one call and shows its card. Whatever goes wrong becomes the result. */
export async function runCall(call: ToolCall, setting: CallSetting): Promise<ToolResult> {
  const { listener, signal } = setting;
  const toolCallId = call.id;
  const { card, execute } = prepare(call, setting.tools);
  // The chat takes a field named `command` for a shell line, and shows nothing else.
  const misleads = card.kind !== 'execute' && 'command' in call.arguments;
  const rawInput = misleads ? JSON.stringify(call.arguments, null, 2) : call.arguments;
  listener.update({ sessionUpdate: 'tool_call', toolCallId, status: 'in_progress', ...card, rawInput });

  const live = { used: false };
  const output = (text: string): void => {
    live.used ||= text !== '';
    listener.toolOutput?.(toolCallId, text);
  };
  const work = async (): Promise<ToolResult> => {
    let result: ToolResult;
    try {
      result = toolResult(await execute({ callId: toolCallId, signal, output }));
    } catch (error) {
      result = { text: signal.aborted ? CANCELLED : messageOf(error), isError: true };
    }
    return setting.after(result);
  };
  const result = (await withGrace(work(), signal)) ?? { text: CANCELLED, isError: true };

  const content = contentOf(result, live.used && listener.toolOutput !== undefined);
  // ACP has no status for a cancelled call. Its card stays open, and closes with the turn.
  const status = signal.aborted ? undefined : result.isError ? 'failed' : 'completed';
  listener.update({ sessionUpdate: 'tool_call_update', toolCallId, status, content });
  return result;
}

const CANCELLED = 'The user stopped this call. It may have been done in part.';

function prepare(
  call: ToolCall,
  tools: readonly Tool[],
): { card: ToolCard; execute: (context: Parameters<Tool['execute']>[1]) => ReturnType<Tool['execute']> } {
  try {
    const tool =
      tools.find(({ name }) => name === call.name) ?? tools.find(({ aliases }) => aliases?.includes(call.name));
    if (!tool) {
      const names = tools.map(({ name }) => name);
      const hint = `${didYouMean(call.name, names)} Tools: ${names.join(', ') || 'none'}.`;
      throw new Error(`There is no tool "${call.name}".${hint}`);
    }
    if (call.malformed !== undefined) throw new Error(call.malformed);
    const input = parseArguments(tool, tool.adapt?.(call.arguments, call.name) ?? call.arguments);
    return { card: tool.card?.(input) ?? { title: tool.name }, execute: (context) => tool.execute(input, context) };
  } catch (error) {
    return { card: { title: call.name }, execute: () => ({ text: messageOf(error), isError: true }) };
  }
}

function contentOf(
  { text, images = [], shown, diffs = [], isError }: ToolResult,
  shownLive: boolean,
): ToolCallContent[] {
  const pictures: ShownImage[] = shown ?? images;
  const showsText = text !== '' && !shownLive && (diffs.length === 0 || isError);
  return [
    ...(showsText ? [{ type: 'content', content: { type: 'text', text } } as const] : []),
    ...pictures.map(
      ({ marks, ...image }) =>
        ({ type: 'content', content: { type: 'image', ...image, ...(marks && { _meta: { marks } }) } }) as const,
    ),
    ...diffs.map((diff) => ({ type: 'diff', ...diff }) as const),
  ];
}
