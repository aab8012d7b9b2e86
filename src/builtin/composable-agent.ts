import type { SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { LanguageModelV3 } from '@ai-sdk/provider';
import { randomUUID } from 'node:crypto';
import type { BuiltinOptions, ModelDefinition } from '../config/builtin';
import { unlessAborted } from '../system/abort';
import { AgentComposer } from './composer';
import { Dialogue, type ModelOptions } from './dialogue';
import { engineFor } from './engines/choose';
import type { ToolCallEngine } from './engines/engine';
import { NativeToolCallEngine } from './engines/native';
import { withGrace } from './grace';
import { instructionsFor } from './instructions';
import { notice, type Listener } from './listener';
import { localWorkplace, type LocalOptions, type LocalWorkplace } from './local-workplace';
import { Loop } from './loop';
import type { Memory, Usage } from './memory';
import { connectModel } from './models/connect';
import type { Model } from './models/model';
import type { AgentPlugin, PluginAgent } from './plugin';
import type { ToolImage, ToolResult } from './tool';
import { ToolSelection } from './tool-selection';
import type { Workplace } from './workplace';

export interface AgentOptions
  extends ModelOptions, LocalOptions, Pick<BuiltinOptions, 'dialect' | 'thinkTag' | 'maxTurns'> {
  /** A definition, any model of the AI SDK, or a function that is asked before each prompt. */
  model: ModelDefinition | LanguageModelV3 | (() => Promise<Model>);
  /** Connects the models that plugins name. Default: with the keys in the environment. */
  connect?: (definition: ModelDefinition) => Promise<Model>;
  plugins?: readonly AgentPlugin[];
  /** Goes ahead of the plugins' sections. */
  systemPrompt?: string;
  /** Replaces `dialect`. */
  toolCallEngine?: () => ToolCallEngine;
  /** Replaces `cwd`, `env` and `permission`. */
  workplace?: Workplace;
  /** A conversation to go on with, as `onMemory` gave it. */
  memory?: Memory;
  /** Awaited after each change of the conversation. */
  onMemory?: (memory: Memory) => void | Promise<void>;
  /** Text, thoughts, tool calls, usage and notices, in ACP's vocabulary. */
  onUpdate?: (update: SessionUpdate) => void;
  onToolOutput?: (toolCallId: string, text: string) => void;
  /** Told how long each plugin took to start. */
  log?: (message: string) => void;
}

export type DelegateOptions = Pick<AgentOptions, 'model' | 'plugins' | 'dialect' | 'maxTurns' | 'price'>;

export interface ComposableResult {
  /** The last thing that the model said. */
  output: string;
  stopReason: StopReason;
  loopDetected: boolean;
  tokenUsage: { input_tokens: number; output_tokens: number };
  toolCalls: { name: string; arguments: Record<string, unknown>; result: ToolResult }[];
}

/** A model, and plugins that give it tools. Each `run` goes on with the same conversation. */
export class ComposableAgent implements PluginAgent {
  readonly workplace: Workplace;
  private readonly owned: LocalWorkplace | undefined;
  private readonly composer: AgentComposer;
  private readonly engine: ToolCallEngine;
  private readonly listener: Listener;
  private readonly dialogue: Dialogue;
  private readonly selection = new ToolSelection();
  private readonly lifetime = new AbortController();
  private starting: Promise<void> | undefined;
  private running: Promise<ComposableResult> | undefined;
  private loop: Loop | undefined;

  constructor(private readonly options: AgentOptions) {
    const { plugins = [], onUpdate, log } = options;
    this.workplace = options.workplace ?? (this.owned = localWorkplace(options));
    const warn = onUpdate && ((message: string) => onUpdate(notice('warning', message)));
    this.composer = new AgentComposer({ plugins, warn, log });
    this.engine = options.toolCallEngine?.() ?? engineFor(options, this.workplace.env);
    this.listener = { update: (update) => onUpdate?.(update), toolOutput: options.onToolOutput };
    const { composer, engine, listener } = this;
    const memory = options.memory ?? { id: randomUUID(), messages: [], usage: { input: 0, output: 0 } };
    const save = (changed: Memory): void | Promise<void> => options.onMemory?.(changed);
    this.dialogue = new Dialogue(memory, { options, composer, engine, listener, save, clock: this.workplace.clock });
  }

  get memory(): Memory {
    return this.dialogue.memory;
  }

  get usesTextDialect(): boolean {
    const { toolCallEngine, dialect = 'native' } = this.options;
    return toolCallEngine ? !(this.engine instanceof NativeToolCallEngine) : dialect !== 'native';
  }

  warn(message: string): void {
    this.composer.warn(message);
  }

  async delegate(task: string, options: DelegateOptions, signal: AbortSignal): Promise<ComposableResult> {
    const { connect, modelRetries } = this.options;
    // Its calls must not take the cards of this agent's, whose ids some servers make from a counter.
    const prefix = randomUUID();
    let booked: Usage = { input: 0, output: 0 };
    const book = (): void => {
      const { usage } = other.memory;
      const cost = usage.cost === undefined ? undefined : usage.cost - (booked.cost ?? 0);
      const cacheRead = (usage.cacheRead ?? 0) - (booked.cacheRead ?? 0);
      this.dialogue.spend({ input: usage.input - booked.input, output: usage.output - booked.output, cacheRead, cost });
      booked = usage;
    };
    const onUpdate = (update: SessionUpdate): void => {
      if (update.sessionUpdate === 'usage_update') book();
      else if ('toolCallId' in update)
        this.listener.update({ ...update, toolCallId: `${prefix}:${update.toolCallId}` });
      else if (['agent_thought_chunk', 'notice'].includes(update.sessionUpdate)) this.listener.update(update);
    };
    const other = new ComposableAgent({ ...options, workplace: this.workplace, connect, modelRetries, onUpdate });
    try {
      return await other.run(task, { signal });
    } finally {
      book();
      await other.dispose();
    }
  }

  /** Starts the plugins, in order. The first `run` does it otherwise. */
  initialize(): Promise<void> {
    return (this.starting ??= this.composer.initialize(this));
  }

  /** One prompt. Aborting `signal` resolves it as `cancelled`. Rejects if the model cannot be reached. */
  async run(
    text: string,
    { images, signal }: { images?: ToolImage[]; signal?: AbortSignal } = {},
  ): Promise<ComposableResult> {
    if (this.lifetime.signal.aborted) throw new Error('This agent has been disposed of. Create another.');
    if (this.running) throw new Error('This agent is busy with a prompt. Await that first, or create another agent.');
    this.running = this.answer(text, images, AbortSignal.any([this.lifetime.signal, ...(signal ? [signal] : [])]));
    return this.running.finally(() => (this.running = undefined));
  }

  /** Adds a message to the prompt under way, which the model reads with its next request. False if there is none. */
  steer(text: string, images?: ToolImage[]): boolean {
    return this.loop?.steer({ role: 'user', text, images }) ?? false;
  }

  /** Cancels a prompt under way, and ends whatever the plugins started. */
  async dispose(): Promise<void> {
    this.lifetime.abort();
    // Their callers get their errors.
    await withGrace(Promise.allSettled([this.starting, this.running]), this.lifetime.signal);
    if (this.starting) await this.composer.dispose();
    await this.owned?.dispose();
  }

  private async answer(text: string, images: ToolImage[] | undefined, signal: AbortSignal): Promise<ComposableResult> {
    const { options, dialogue, composer, engine, listener } = this;
    const model = await this.model();
    await unlessAborted(this.initialize(), signal);
    const instructions = await instructionsFor(this.workplace, options.systemPrompt);
    const maxTurns = options.maxTurns ?? 200;
    // A text dialect has its tools in the prompt, where any number fits.
    const selection = this.usesTextDialect ? undefined : this.selection;
    const { stateDir } = this.workplace;
    const parts = { model, instructions, maxTurns, dialogue, composer, engine, selection, stateDir, listener, signal };
    const loop = (this.loop = new Loop(parts));
    const before = this.memory.usage;
    const stopReason = await loop.run({ role: 'user', text, images });
    const { input, output } = this.memory.usage;
    const tokenUsage = { input_tokens: input - before.input, output_tokens: output - before.output };
    return { output: loop.output, stopReason, loopDetected: loop.loopDetected, tokenUsage, toolCalls: loop.toolCalls };
  }

  private async model(): Promise<Model> {
    const { model } = this.options;
    if (typeof model === 'function') return model();
    if (typeof model === 'object' && 'doStream' in model) return { name: model.modelId, language: model };
    return this.options.connect?.(model) ?? connectModel(model, { env: this.workplace.env }, this.options);
  }
}
