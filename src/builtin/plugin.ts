import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { ComposableResult, DelegateOptions } from './composable-agent';
import type { ReplyPart, ToolCall } from './message';
import type { Tool, ToolResult } from './tool';
import type { Workplace } from './workplace';

/** What a plugin sees of the agent that it belongs to. */
export interface PluginAgent {
  readonly workplace: Workplace;
  /** Whether its model writes calls as text. */
  readonly usesTextDialect: boolean;
  /** Tells the user of a problem that stops nothing. */
  warn(message: string): void;
  /** Has another model do a task here. Its calls show in this agent's chat, and its tokens count as this agent's. */
  delegate(task: string, options: DelegateOptions, signal: AbortSignal): Promise<ComposableResult>;
}

export interface UsageExample {
  name: string;
  arguments: Record<string, unknown>;
}

/** A request in the AI SDK's form. It holds no key. */
export interface LLMRequest {
  model: string;
  request: LanguageModelV3CallOptions;
}

/** A reply as the model wrote it, before any dialect is parsed. */
export interface LLMResponse {
  model: string;
  response: { parts: ReplyPart[]; finishReason: string; tokens: { input: number; output: number } };
}

// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a hook that only watches has no `return`.
type Replacement = ToolResult | string | void;

/**
 * One ability of the built-in agent. An instance belongs to one agent.
 * Hooks are awaited one by one, in the order of the plugins. Their `id` is the conversation's.
 */
export abstract class AgentPlugin {
  abstract readonly name: string;
  /** Its part of the system prompt. Read after `initialize`. */
  environmentSection?: string;
  /** Calls that the prompt shows as examples, in whichever dialect the model speaks. */
  usageExamples?: UsageExample[];
  /** How many of the newest images each request holds. The lowest among the plugins counts. Default: 8. */
  maxImages?: number;
  private injected: PluginAgent | undefined;

  get agent(): PluginAgent {
    if (!this.injected) throw new Error(`The plugin "${this.name}" has no agent yet. Use it from initialize() on.`);
    return this.injected;
  }

  setAgent(agent: PluginAgent): void {
    this.injected = agent;
  }

  /** Asked before each request to the model, so the list may change. */
  getTools(): Tool[] {
    return [];
  }

  initialize?(): void | Promise<void>;
  /** Ends whatever it started. */
  dispose?(): void | Promise<void>;

  /** A prompt begins. What it returns is added to the conversation, after the prompt. */
  onAgentLoopStart?(id: string, signal: AbortSignal): Replacement | Promise<Replacement>;
  onLLMRequest?(id: string, payload: LLMRequest): void | Promise<void>;
  onLLMResponse?(id: string, payload: LLMResponse): void | Promise<void>;
  /** A loop is one reply of the model and the calls in it. */
  onEachAgentLoopStart?(id: string): void | Promise<void>;
  onEachAgentLoopEnd?(id: string): void | Promise<void>;
  /** The prompt is over, also if it failed or was cancelled. */
  onAgentLoopEnd?(id: string): void | Promise<void>;
  /** What it returns replaces the result, for the model and for later plugins. `undefined` keeps it. */
  onAfterToolCall?(id: string, call: ToolCall, result: ToolResult): Replacement | Promise<Replacement>;
}
