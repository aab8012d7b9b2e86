import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { randomUUID } from 'node:crypto';
import type { BuiltinOptions } from '../config/builtin';
import { compact, sizeOf, SUMMARY_INSTRUCTIONS } from './compaction';
import type { AgentComposer } from './composer';
import type { ReplyStream, Shown, ToolCallEngine } from './engines/engine';
import { userTurn } from './engines/turns';
import { withGrace } from './grace';
import { notice, type Listener } from './listener';
import { addUsage, type Memory } from './memory';
import { textOf, withRecentImages, type Message } from './message';
import { ModelError, type Model } from './models/model';
import { streamReply, withRetries, type Reply } from './models/reply';
import type { Tool } from './tool';

export type ModelOptions = Pick<
  BuiltinOptions,
  'contextWindow' | 'maxOutputTokens' | 'temperature' | 'modelRetries' | 'price'
>;

interface DialogueParts {
  options: ModelOptions;
  composer: AgentComposer;
  engine: ToolCallEngine;
  listener: Listener;
  save(memory: Memory): Promise<void> | void;
}

export interface Question {
  model: Model;
  system: string;
  tools: readonly Tool[];
  signal: AbortSignal;
}

const DEFAULT_WINDOW = 128_000;
const COMPACT_AT = 0.8;
const MOST_COMPACTIONS = 4;
const MOST_IMAGES = 8;

/** One conversation with a model: its history, what it has cost, and keeping it within the model's context. */
export class Dialogue {
  /** The answer so far of a reply that has not ended. */
  unfinished = '';
  /** What a provider's refusal has taught about one model. */
  private learned: { model: string; window: number } | undefined;
  /** A guess until the provider has counted a request. */
  private charsPerToken = 3.5;

  constructor(
    public memory: Memory,
    private readonly parts: DialogueParts,
  ) {}

  async add(...messages: Message[]): Promise<void> {
    await this.replace([...this.memory.messages, ...messages]);
  }

  async replace(messages: readonly Message[]): Promise<void> {
    this.memory = { ...this.memory, messages };
    await this.parts.save(this.memory);
  }

  /** In characters. One result may not crowd out the rest of the conversation. */
  resultLimit(model: Model): number {
    return Math.min(200_000, Math.max(2000, (this.windowOf(model) * this.charsPerToken) / 3));
  }

  /** The model's next reply. The history is compacted if it is nearly too long, and again if the model says it is. */
  async ask(question: Question): Promise<Reply> {
    const { model } = question;
    const fixed = JSON.stringify(this.request(question, [])).length;
    const room = (): number => this.windowOf(model) * this.charsPerToken - fixed;
    // A history that is shortened in vain, say because the tools alone are too long, is not kept.
    const whole = withRecentImages(this.memory.messages, MOST_IMAGES);
    let messages = whole;
    const shorten = async (budget: number): Promise<void> => {
      const shorter = await compact(messages, budget, (text) => this.summarise(question, text));
      if (sizeOf(shorter) >= sizeOf(messages)) return;
      if (messages === whole) this.tell('info', "Shortening the conversation to fit the model's context.");
      messages = shorter;
    };

    if (room() > 0 && sizeOf(messages) > room() * COMPACT_AT) await shorten(room() * 0.4);
    for (let attempt = 0; ; attempt++) {
      const size = sizeOf(messages);
      try {
        const reply = await this.send(question, this.request(question, messages), true);
        this.measure(model, reply, fixed + size);
        if (messages !== whole) await this.replace(messages);
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError) || error.problem.kind !== 'overflow') throw error;
        if (error.problem.limit) this.learned = { model: model.name, window: error.problem.limit };
        if (attempt < MOST_COMPACTIONS) await shorten(Math.max(0, Math.min(size / 2, room() * 0.4)));
        if (sizeOf(messages) < size) continue;
        const advice = 'Shortening the conversation did not help. Use a model with a larger context, or fewer plugins.';
        throw new ModelError(`${error.message} ${advice}`, error.problem);
      }
    }
  }

  private windowOf(model: Model): number {
    const set = this.parts.options.contextWindow;
    if (this.learned?.model === model.name) return Math.min(this.learned.window, set ?? Infinity);
    return set ?? model.contextWindow ?? DEFAULT_WINDOW;
  }

  private request({ system, tools }: Question, messages: readonly Message[]): LanguageModelV3CallOptions {
    const { engine, options } = this.parts;
    const prompt = [{ role: 'system' as const, content: system }, ...engine.renderHistory(messages)];
    const { maxOutputTokens, temperature } = options;
    return engine.prepareRequest({ prompt, maxOutputTokens, temperature }, tools, messages);
  }

  private async summarise(question: Question, transcript: string): Promise<string> {
    const prompt = [{ role: 'system' as const, content: SUMMARY_INSTRUCTIONS }, userTurn(transcript)];
    const { maxOutputTokens } = this.parts.options;
    return textOf((await this.send(question, { prompt, maxOutputTokens }, false)).parts);
  }

  private async send({ model, signal }: Question, request: LanguageModelV3CallOptions, show: boolean): Promise<Reply> {
    const { composer, options, engine } = this.parts;
    const { id } = this.memory;
    await withGrace(
      composer.each('onLLMRequest', (plugin) => plugin.onLLMRequest?.(id, { model: model.name, request })),
      signal,
    );
    const response = await withRetries(() => this.stream(model, request, signal, show && engine.createStream()), {
      retries: options.modelRetries ?? 4,
      signal,
      onRetry: (message) => this.tell('warning', message),
    });
    this.memory = { ...this.memory, usage: addUsage(this.memory.usage, response.tokens, options.price) };
    await withGrace(
      composer.each('onLLMResponse', (plugin) => plugin.onLLMResponse?.(id, { model: model.name, response })),
      signal,
    );
    return response;
  }

  private async stream(
    model: Model,
    request: LanguageModelV3CallOptions,
    signal: AbortSignal,
    stream: ReplyStream | false,
  ): Promise<Reply> {
    const messageId = randomUUID();
    const show = ({ kind, text }: Shown): void => {
      if (kind === 'answer') this.unfinished += text;
      const sessionUpdate = kind === 'answer' ? 'agent_message_chunk' : 'agent_thought_chunk';
      this.parts.listener.update({ sessionUpdate, messageId, content: { type: 'text', text } });
    };
    this.unfinished = '';
    const reply = await streamReply(model, request, signal, (type, text) => {
      if (stream) (type === 'text' ? stream.push(text) : [{ kind: 'reasoning', text } as const]).forEach(show);
    });
    if (stream) stream.end().forEach(show);
    this.unfinished = '';
    return reply;
  }

  private measure(model: Model, { tokens }: Reply, size: number): void {
    // Bounded, since some servers count only the part of the prompt that was not in their cache.
    if (tokens.input > 0) this.charsPerToken = Math.min(5, Math.max(0.5, size / tokens.input));
    const { cost } = this.memory.usage;
    this.parts.listener.update({
      sessionUpdate: 'usage_update',
      used: (tokens.input || Math.round(size / this.charsPerToken)) + tokens.output,
      size: this.windowOf(model),
      cost: cost === undefined ? undefined : { amount: cost, currency: 'USD' },
    });
  }

  private tell(severity: 'info' | 'warning', message: string): void {
    this.parts.listener.update(notice(severity, message));
  }
}
