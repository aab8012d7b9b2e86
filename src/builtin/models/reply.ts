import type { LanguageModelV3CallOptions, LanguageModelV3FinishReason } from '@ai-sdk/provider';
import { sleep, unlessAborted } from '../../system/abort';
import type { Clock } from '../../system/clock';
import { oneLine } from '../../system/excerpt';
import { isRecord, parseJson } from '../../system/json';
import { providerOptionsOf, type ReplyPart, type ToolCall } from '../message';
import { modelFailure } from './failure';
import { ModelError, type Model } from './model';

export interface Reply {
  parts: ReplyPart[];
  finishReason: LanguageModelV3FinishReason['unified'];
  /** `input` includes the cached tokens. All are 0 if the provider reports none. */
  tokens: { input: number; output: number; cacheRead: number; cacheWrite: number };
}

/** How far a request has come, for booking it however it ends. */
export interface Progress {
  /** Characters of text, reasoning and calls. */
  written: number;
  tokens?: Reply['tokens'];
}

type Prose = Exclude<ReplyPart, ToolCall>;

/** One request. Rejects with a `ModelError`, or with the signal's reason. */
export async function streamReply(
  model: Model,
  request: LanguageModelV3CallOptions,
  signal: AbortSignal,
  progress: Progress,
  onText: (type: Prose['type'], text: string) => void,
): Promise<Reply> {
  const finished = new AbortController();
  const abortSignal = AbortSignal.any([signal, finished.signal]);
  try {
    const reply = await unlessAborted(read(model, { ...request, abortSignal }, progress, onText), signal);
    if (reply) return reply;
    throw signal.reason;
  } catch (error) {
    signal.throwIfAborted();
    throw modelFailure(error, model);
  } finally {
    // Closes the connection after an error in the middle of the stream.
    finished.abort();
  }
}

async function read(
  model: Model,
  request: LanguageModelV3CallOptions,
  progress: Progress,
  onText: (type: Prose['type'], text: string) => void,
): Promise<Reply> {
  const parts: ReplyPart[] = [];
  const open = new Map<string, Prose>();
  let reply: Reply | undefined;
  const { stream } = await model.language.doStream(model.tune?.(request) ?? request);
  for await (const event of stream) {
    request.abortSignal?.throwIfAborted();
    if ('delta' in event) progress.written += event.delta.length;
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'text' : 'reasoning';
        let part = event.type.endsWith('start') ? undefined : open.get(type + event.id);
        if (!part) {
          part = { type, text: '' };
          open.set(type + event.id, part);
          parts.push(part);
        }
        part.providerOptions = providerOptionsOf(event.providerMetadata) ?? part.providerOptions;
        if ('delta' in event && event.delta !== '') {
          part.text += event.delta;
          onText(type, event.delta);
        }
        break;
      }
      case 'tool-call': {
        const providerOptions = providerOptionsOf(event.providerMetadata);
        parts.push({
          type: 'call',
          id: event.toolCallId,
          name: event.toolName,
          ...input(event.input),
          providerOptions,
        });
        break;
      }
      case 'finish': {
        const { total = 0, cacheRead = 0, cacheWrite = 0 } = event.usage.inputTokens;
        const tokens = { input: total, output: event.usage.outputTokens.total ?? 0, cacheRead, cacheWrite };
        if (tokens.input + tokens.output > 0 || event.finishReason.unified !== 'error') progress.tokens = tokens;
        reply = { parts, tokens, finishReason: event.finishReason.unified };
        break;
      }
      case 'error':
        throw modelFailure(event.error, model);
      default:
      // Nothing else bears on the conversation.
    }
  }
  if (reply && reply.finishReason !== 'error') return reply;
  throw new ModelError(`${model.name} broke off its reply.`, { kind: 'transient' });
}

function input(json: string): Pick<ToolCall, 'arguments' | 'malformed'> {
  const value = json.trim() === '' ? {} : parseJson(json);
  if (isRecord(value)) return { arguments: value };
  return { arguments: {}, malformed: `The arguments are not one whole JSON object: ${oneLine(json, 200)}` };
}

const LONGEST_WAIT_MS = 10 * 60_000;

interface RetryOptions {
  retries: number;
  signal: AbortSignal;
  clock: Clock | undefined;
  onRetry: (message: string) => void;
}

/** Repeats a request whose failure may pass: after the wait that the provider asks for, else after one that doubles. */
export async function withRetries<T>(
  attempt: () => Promise<T>,
  { retries, signal, clock, onRetry }: RetryOptions,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ModelError) || error.problem.kind !== 'transient' || failures >= retries) throw error;
      const wait = error.problem.retryAfterMs ?? Math.min(30_000, 1000 * 2 ** failures) * (1 - Math.random() / 4);
      const seconds = Math.ceil(wait / 1000);
      if (wait > LONGEST_WAIT_MS) {
        throw new ModelError(`${error.message} Try again in ${Math.ceil(seconds / 60)} minutes.`, error.problem);
      }
      onRetry(`${error.message} Trying again in ${seconds} s (${failures + 1} of ${retries}).`);
      await sleep(wait, signal, clock);
    }
  }
}
