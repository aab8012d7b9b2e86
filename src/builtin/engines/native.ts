import type { LanguageModelV3CallOptions, LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { schemaOf } from '../arguments';
import type { AssistantMessage, Message, ReplyPart } from '../message';
import type { UsageExample } from '../plugin';
import type { Tool } from '../tool';
import type { FinishedReply, ReplyStream, ToolCallEngine } from './engine';
import { joinUserTurns, userTurn, wellFormed } from './turns';

/** The provider's own function calling. */
export class NativeToolCallEngine implements ToolCallEngine {
  preparePrompt(instructions: string): string {
    return instructions;
  }

  renderCall(call: UsageExample): string {
    return `Call the tool ${call.name} with ${JSON.stringify(call.arguments)}`;
  }

  renderHistory(messages: readonly Message[]): LanguageModelV3Prompt {
    const turns: LanguageModelV3Prompt = [];
    // Few wire formats take an image in a tool result, and none lets anything come between one reply's results.
    const images: LanguageModelV3Prompt = [];
    for (const message of messages) {
      if (message.role === 'tool') {
        const { callId, name, isError } = message;
        const text = wellFormed(message.text);
        const output = isError
          ? ({ type: 'error-text', value: `Error: ${text}` } as const)
          : ({ type: 'text', value: text || '(no output)' } as const);
        const result = { type: 'tool-result', toolCallId: callId, toolName: sendable(name), output } as const;
        const last = turns.at(-1);
        if (last?.role === 'tool') last.content.push(result);
        else turns.push({ role: 'tool', content: [result] });
        if (message.images?.length) images.push(userTurn(`From the tool ${name}:`, message.images));
      } else {
        turns.push(...images.splice(0));
        turns.push(...(message.role === 'user' ? [userTurn(message.text, message.images)] : assistantTurn(message)));
      }
    }
    return joinUserTurns([...turns, ...images]);
  }

  prepareRequest(request: LanguageModelV3CallOptions, tools: readonly Tool[]): LanguageModelV3CallOptions {
    if (tools.length === 0) return request;
    const functions = tools.map((tool) => ({
      type: 'function' as const,
      name: tool.name,
      description: tool.description,
      inputSchema: schemaOf(tool),
    }));
    return { ...request, tools: [...(request.tools ?? []), ...functions] };
  }

  createStream(): ReplyStream {
    return { push: (text) => [{ kind: 'answer', text }], end: () => [] };
  }

  finalize(parts: ReplyPart[]): FinishedReply {
    return { message: { role: 'assistant', parts } };
  }
}

/** A model may make up a name that its own provider refuses to read back. */
function sendable(name: string): string {
  return name.replace(/[^\w-]/g, '_').slice(0, 64) || '_';
}

/** Providers refuse blank text, and a turn that holds only reasoning. */
function assistantTurn({ parts }: AssistantMessage): LanguageModelV3Message[] {
  const content = parts
    .filter((part) => part.type !== 'text' || part.text.trim() !== '')
    .map((part) => {
      const { providerOptions } = part;
      if (part.type !== 'call') return { type: part.type, text: part.text, providerOptions };
      const { id, name } = part;
      return {
        type: 'tool-call' as const,
        toolCallId: id,
        toolName: sendable(name),
        input: part.arguments,
        providerOptions,
      };
    });
  return content.some(({ type }) => type !== 'reasoning') ? [{ role: 'assistant', content }] : [];
}
