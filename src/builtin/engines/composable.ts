import type { LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { callsOf, textOf, type Message, type ReplyPart, type ToolCall } from '../message';
import type { UsageExample } from '../plugin';
import type { Tool } from '../tool';
import type { FinishedReply, ReplyStream, RoutingContext, ToolCallEngine, ToolCallEngineProvider } from './engine';

export interface EngineComposition {
  engines: readonly ToolCallEngineProvider[];
  /** Takes what no other accepts, and always does the streaming and the history. Default: the highest priority. */
  defaultEngine?: ToolCallEngineProvider;
}

/** Several engines as one. Each tool and each call goes by itself to the first provider that accepts it. */
export class ComposableToolCallEngine implements ToolCallEngine {
  private readonly providers: ToolCallEngineProvider[];
  private readonly fallback: ToolCallEngineProvider;
  private active: ToolCallEngineProvider | undefined;

  constructor({ engines, defaultEngine }: EngineComposition) {
    this.providers = engines.toSorted((a, b) => b.priority - a.priority);
    const fallback = defaultEngine ?? this.providers[0];
    if (!fallback)
      throw new Error('A composable engine needs at least one provider in "engines", or a "defaultEngine".');
    this.fallback = fallback;
  }

  /** The providers, in the order in which they are asked. */
  getEngineInfo(): { name: string; priority: number; description?: string }[] {
    return this.providers.map(({ name, priority, description }) => ({ name, priority, description }));
  }

  /** The provider that was chosen last. */
  getActiveEngineName(): string | undefined {
    return this.active?.name;
  }

  preparePrompt(instructions: string, tools: readonly Tool[]): string {
    return this.share(tools).reduce((prompt, [engine, own]) => engine.preparePrompt(prompt, own), instructions);
  }

  renderCall(call: UsageExample): string {
    return this.route({ toolCalls: [{ type: 'call', id: '', ...call }] }).renderCall(call);
  }

  renderHistory(messages: readonly Message[]): LanguageModelV3Prompt {
    return this.fallback.getEngine().renderHistory(messages);
  }

  prepareRequest(
    request: LanguageModelV3CallOptions,
    tools: readonly Tool[],
    history: readonly Message[],
  ): LanguageModelV3CallOptions {
    const shares = this.share(tools, history);
    return shares.reduce((prepared, [engine, own]) => engine.prepareRequest(prepared, own, history), request);
  }

  createStream(): ReplyStream {
    return this.fallback.getEngine().createStream();
  }

  finalize(parts: ReplyPart[], messageHistory: readonly Message[]): FinishedReply {
    const context = { latestAssistantMessage: textOf(parts), toolCalls: callsOf(parts), messageHistory };
    return this.route(context).finalize(parts, messageHistory);
  }

  finalizeCall(call: ToolCall): ToolCall {
    return this.route({ toolCalls: [call] }).finalizeCall?.(call) ?? call;
  }

  private share(tools: readonly Tool[], messageHistory?: readonly Message[]): [ToolCallEngine, Tool[]][] {
    if (tools.length === 0) return [[this.route({ tools, messageHistory }), []]];
    const shares = new Map<ToolCallEngine, Tool[]>();
    for (const tool of tools) {
      const engine = this.route({ tools: [tool], messageHistory });
      shares.set(engine, [...(shares.get(engine) ?? []), tool]);
    }
    return [...shares];
  }

  private route(context: RoutingContext): ToolCallEngine {
    this.active = this.providers.find((provider) => provider.canHandle?.(context) ?? true) ?? this.fallback;
    return this.active.getEngine();
  }
}

/** For the option `toolCallEngine`: each agent gets an engine of its own over the same providers. */
export function createComposableToolCallEngineFactory(composition: EngineComposition): () => ComposableToolCallEngine {
  return () => new ComposableToolCallEngine(composition);
}
