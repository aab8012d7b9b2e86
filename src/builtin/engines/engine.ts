import type { LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';
import type { AssistantMessage, Message, ReplyPart, ToolCall } from '../message';
import type { UsageExample } from '../plugin';
import type { Tool } from '../tool';

/** Text to show while a reply arrives. */
export interface Shown {
  kind: 'answer' | 'reasoning';
  text: string;
}

export interface ReplyStream {
  push(chunk: string): Shown[];
  end(): Shown[];
}

export interface FinishedReply {
  message: AssistantMessage;
  /** What the model is told about calls that could not be read. */
  malformed?: string;
}

/** What is known at the moment of routing. Each step fills in only what it has. */
export interface RoutingContext {
  tools?: readonly Tool[];
  toolCalls?: readonly ToolCall[];
  messageHistory?: readonly Message[];
  latestAssistantMessage?: string;
}

/** One way of telling a model about tools and of reading its calls. An engine keeps nothing between replies. */
export interface ToolCallEngine {
  /** The system prompt, with whatever the model needs to call these tools. */
  preparePrompt(instructions: string, tools: readonly Tool[]): string;
  /** One call as the model should write it. */
  renderCall(call: UsageExample): string;
  renderHistory(messages: readonly Message[]): LanguageModelV3Prompt;
  prepareRequest(
    request: LanguageModelV3CallOptions,
    tools: readonly Tool[],
    history: readonly Message[],
  ): LanguageModelV3CallOptions;
  /** Takes the text of one reply as it arrives. */
  createStream(): ReplyStream;
  /** Finds the answer and the calls in a whole reply. */
  finalize(parts: ReplyPart[], history: readonly Message[]): FinishedReply;
  /** May rewrite one call before it runs. */
  finalizeCall?(call: ToolCall): ToolCall;
}

/** Offers an engine for the tools, calls or replies that it accepts. */
export abstract class ToolCallEngineProvider<Engine extends ToolCallEngine = ToolCallEngine> {
  abstract readonly name: string;
  /** Higher is asked first. */
  readonly priority: number = 0;
  readonly description?: string;
  private engine: Engine | undefined;

  getEngine(): Engine {
    return (this.engine ??= this.createEngine());
  }

  /** Without this, it accepts everything. */
  canHandle?(context: RoutingContext): boolean;

  protected abstract createEngine(): Engine;
}
