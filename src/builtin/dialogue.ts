import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { randomUUID } from 'node:crypto';
import type { BuiltinOptions } from '../config/builtin';
import type { Clock } from '../system/clock';
import { compact, sizeOf, SUMMARY_INSTRUCTIONS } from './compaction';
import type { AgentComposer } from './composer';
import type { ReplyStream, Shown, ToolCallEngine } from './engines/engine';
import { userTurn, wellFormed } from './engines/turns';
import { withGrace } from './grace';
import { notice, type Listener } from './listener';
import { addUsage, type Memory, type Usage } from './memory';
import { textOf, withoutImages, withoutReasoning, withRecentImages, type Message } from './message';
import { ModelError, type Model } from './models/model';
import { streamReply, withRetries, type Progress, type Reply } from './models/reply';
import { ReplyLimit } from './reply-limit';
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
  clock: Clock | undefined;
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
/** How providers refuse reasoning that was signed for another model, key or history. */
const STALE_REASONING =
  /bound to a different conversation|(?:invalid|corrupted)\W+(?:thought\W)?signature|encrypted.content/i;

/** One conversation with a model: its history, what it has cost, and keeping it within the model's context. */
export class Dialogue {
  /** The answer so far of a reply that has not ended. */
  unfinished = '';
  /** What Cadre has learnt about one model from its provider's refusals. */
  private learned: { model: string; window: number } | undefined;
  /** A guess until the provider has counted a request. */
  private charsPerToken = 3.5;
  /** How much of the last request was in the provider's cache afterwards. */
  private cached = 0;
  private reported: { model: Model; used: number } | undefined;
  private readonly replyLimit: ReplyLimit;

  constructor(
    public memory: Memory,
    private readonly parts: DialogueParts,
  ) {
    this.replyLimit = new ReplyLimit(parts.options.maxOutputTokens);
  }

  async add(...messages: Message[]): Promise<void> {
    await this.replace([...this.memory.messages, ...messages]);
  }

  async replace(messages: readonly Message[]): Promise<void> {
    this.memory = { ...this.memory, messages };
    await this.parts.save(this.memory);
  }

  /** Books what another model has used for this conversation, and reports it at once. */
  spend({ input, output, cacheRead, cost }: Usage): void {
    const { usage } = this.memory;
    const sum = { ...usage, input: usage.input + input, output: usage.output + output };
    if (cacheRead) sum.cacheRead = (usage.cacheRead ?? 0) + cacheRead;
    this.memory = { ...this.memory, usage: cost === undefined ? sum : { ...sum, cost: (usage.cost ?? 0) + cost } };
    if (this.reported && input + output + (cost ?? 0) > 0) this.report(this.reported.model, this.reported.used);
  }

  /** In characters. One result may not crowd out the rest of the conversation. */
  resultLimit(model: Model): number {
    return Math.min(200_000, Math.max(2000, (this.windowOf(model) * this.charsPerToken) / 3));
  }

  /** The model's next reply. What was spent on the way is reported and saved even if there is none. */
  async ask(question: Question): Promise<Reply> {
    const { usage, messages } = this.memory;
    try {
      return await this.fitAndSend(question);
    } catch (error) {
      if (!question.signal.aborted) this.unfinished = '';
      if (this.memory.usage !== usage) {
        this.report(question.model, this.tokensIn(this.fixedSize(question) + sizeOf(messages)));
        await this.parts.save(this.memory);
      }
      throw error;
    }
  }

  /** The history is compacted if it is nearly too long, and again if the model says it is. */
  private async fitAndSend(question: Question): Promise<Reply> {
    const { model } = question;
    const fixed = this.fixedSize(question);
    const room = (): number => this.windowOf(model) * this.charsPerToken - fixed;
    // A history that is shortened in vain, say because the tools alone are too long, is not kept.
    const whole = withRecentImages(this.memory.messages, this.parts.composer.maxImages);
    let messages = whole;
    const shorten = async (budget: number): Promise<void> => {
      const shorter = await compact(messages, budget, (text) => this.summarise(question, text));
      if (sizeOf(shorter) >= sizeOf(messages)) return;
      if (messages === whole) this.tell('info', "Shortening the conversation to fit the model's context.");
      messages = shorter;
    };

    if (room() > 0 && sizeOf(messages) > room() * COMPACT_AT) await shorten(room() * 0.4);
    this.replyLimit.beginRequest();
    for (let compactions = 0; ;) {
      const size = sizeOf(messages);
      const left = (): number => this.windowOf(model) - this.tokensIn(fixed + size);
      try {
        const request = { ...this.request(question, messages), maxOutputTokens: this.replyLimit.of(model, left()) };
        const reply = await this.send(question, request, fixed + size, true);
        this.measure(model, reply, fixed + size);
        if (this.replyLimit.raiseAfter(model, reply, left())) {
          this.tell('info', "The reply was cut off at the provider's usual length. Asking again with a higher limit.");
          continue;
        }
        if (messages !== whole) await this.replace(messages);
        return reply;
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        if (error.problem.kind === 'overflow' && error.problem.limit)
          this.learned = { model: model.name, window: error.problem.limit };
        if (this.replyLimit.lowerAfter(model, error)) continue;
        const unsigned = STALE_REASONING.test(error.message) && withoutReasoning(messages);
        if (unsigned) {
          this.tell('info', 'The provider no longer accepts its earlier reasoning. Going on without that.');
          messages = unsigned;
          continue;
        }
        // A damaged image, or any for a model that cannot see, would otherwise spoil every later request.
        const bare = mayBeAboutImages(error) && withoutImages(messages);
        if (bare) {
          this.tell('warning', `${error.message} Trying again without the images.`);
          messages = bare;
          continue;
        }
        if (error.problem.kind !== 'overflow') throw error;
        if (compactions++ < MOST_COMPACTIONS) await shorten(Math.max(0, Math.min(size / 2, room() * 0.4)));
        if (sizeOf(messages) < size) continue;
        const advice = 'Shortening the conversation did not help. Use a model with a larger context, or fewer plugins.';
        throw new ModelError(`${error.message} ${advice}`, error.problem);
      }
    }
  }

  private fixedSize(question: Question): number {
    return JSON.stringify(this.request(question, [])).length;
  }

  private tokensIn(characters: number): number {
    return Math.round(characters / this.charsPerToken);
  }

  private windowOf(model: Model): number {
    const set = model.isWindowFixed ? model.contextWindow : this.parts.options.contextWindow;
    if (this.learned?.model === model.name) return Math.min(this.learned.window, set ?? Infinity);
    return set ?? model.contextWindow ?? DEFAULT_WINDOW;
  }

  private request({ system, tools }: Question, messages: readonly Message[]): LanguageModelV3CallOptions {
    const { engine, options } = this.parts;
    const prompt = [{ role: 'system' as const, content: wellFormed(system) }, ...engine.renderHistory(messages)];
    return engine.prepareRequest({ prompt, temperature: options.temperature }, tools, messages);
  }

  private async summarise(question: Question, transcript: string): Promise<string> {
    const prompt = [{ role: 'system' as const, content: SUMMARY_INSTRUCTIONS }, userTurn(transcript)];
    const { maxOutputTokens } = this.parts.options;
    return textOf((await this.send(question, { prompt, maxOutputTokens }, transcript.length, false)).parts);
  }

  private async send(
    { model, signal }: Question,
    request: LanguageModelV3CallOptions,
    size: number,
    show: boolean,
  ): Promise<Reply> {
    const { composer, options, engine, clock } = this.parts;
    const { id } = this.memory;
    await withGrace(
      composer.each('onLLMRequest', (plugin) => plugin.onLLMRequest?.(id, { model: model.name, request })),
      signal,
    );
    const attempt = (): Promise<Reply> => {
      const progress: Progress = { written: 0 };
      const reply = this.stream(model, request, signal, progress, show && engine.createStream());
      return reply.finally(() => this.book(progress, size));
    };
    const response = await withRetries(attempt, {
      retries: options.modelRetries ?? 4,
      signal,
      clock,
      onRetry: (message) => this.tell('warning', message),
    });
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
    progress: Progress,
    stream: ReplyStream | false,
  ): Promise<Reply> {
    const messageId = randomUUID();
    const show = ({ kind, text }: Shown): void => {
      if (kind === 'answer') this.unfinished += text;
      const sessionUpdate = kind === 'answer' ? 'agent_message_chunk' : 'agent_thought_chunk';
      this.parts.listener.update({ sessionUpdate, messageId, content: { type: 'text', text } });
    };
    this.unfinished = '';
    const reply = await streamReply(model, request, signal, progress, (type, text) => {
      if (stream) (type === 'text' ? stream.push(text) : [{ kind: 'reasoning', text } as const]).forEach(show);
    });
    if (stream) stream.end().forEach(show);
    this.unfinished = '';
    return reply;
  }

  /** A reply that is stopped or breaks off is paid for too, but its count never arrives. */
  private book({ tokens, written }: Progress, size: number): void {
    if (!tokens && written === 0) return;
    const input = this.tokensIn(size);
    const estimate = { input, output: this.tokensIn(written), cacheRead: Math.min(input, this.cached), cacheWrite: 0 };
    if (tokens) this.cached = tokens.cacheRead + tokens.cacheWrite;
    this.memory = { ...this.memory, usage: addUsage(this.memory.usage, tokens ?? estimate, this.parts.options.price) };
  }

  private measure(model: Model, { tokens }: Reply, size: number): void {
    // Bounded, since some servers count only the part of the prompt that was not in their cache.
    if (tokens.input > 0) this.charsPerToken = Math.min(5, Math.max(0.5, size / tokens.input));
    this.report(model, (tokens.input || this.tokensIn(size)) + tokens.output);
  }

  private report(model: Model, used: number): void {
    const { cost } = this.memory.usage;
    this.reported = { model, used };
    this.parts.listener.update({
      sessionUpdate: 'usage_update',
      used,
      size: this.windowOf(model),
      cost: cost === undefined ? undefined : { amount: cost, currency: 'USD' },
    });
  }

  private tell(severity: 'info' | 'warning', message: string): void {
    this.parts.listener.update(notice(severity, message));
  }
}

/** llama.cpp says so with status 500, and OpenRouter with 404. */
function mayBeAboutImages({ problem, message }: ModelError): boolean {
  return problem.kind === 'failed' || (problem.kind !== 'overflow' && /image input/i.test(message));
}
