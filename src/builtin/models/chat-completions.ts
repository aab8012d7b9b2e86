import type {
  LanguageModelV3,
  LanguageModelV3Prompt,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from '@ai-sdk/provider';
import { z } from 'zod';
import { isRecord } from '../../system/json';
import { cachePoints, type Connection } from './connection';
import { streamingModel } from './model';
import { SignedReasoning, withSignedReasoning } from './signed-reasoning';

const wireMessage = z.looseObject({
  role: z.string(),
  content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]).nullish(),
  tool_calls: z.array(z.looseObject({})).optional(),
});
type WireMessage = z.infer<typeof wireMessage>;
const wireRequest = z.looseObject({ model: z.string(), messages: z.array(wireMessage) });

const count = z.number().optional().catch(undefined);
const wireUsage = z.object({
  total_tokens: count,
  prompt_tokens_details: z.object({ cache_write_tokens: count }).nullish(),
  /** Where DeepSeek, Moonshot and LiteLLM count the cache. */
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
  cache_creation_input_tokens: count,
});

interface Options {
  /** Makes the AI SDK's client. */
  client(connection: Connection): LanguageModelV3;
  isOpenRouter?: boolean;
}

/** A model behind Chat Completions, with the parts that servers have added to that API and the AI SDK's clients drop. */
export function chatCompletions(id: string, connection: Connection, options: Options): LanguageModelV3 {
  const isOpenRouter = options.isOpenRouter ?? new URL(connection.baseURL).hostname === 'openrouter.ai';
  // The models of these two cache by themselves, and Gemini would charge for storing each marked prompt.
  const marksCache = isOpenRouter && !/^~?(?:google|openai)\//.test(id);
  return streamingModel('chat-completions', id, async (request) => {
    const amended: typeof fetch = (input, init) => {
      const body = wireRequest.parse(typeof init?.body === 'string' && JSON.parse(init.body));
      const signed = withSignatures(body.messages, request.prompt, id);
      const messages = marksCache ? withCachePoints(signed) : signed;
      return connection.fetch(input, { ...init, body: JSON.stringify({ ...body, messages }) });
    };
    const client = options.client({ ...connection, fetch: amended });
    const { stream } = await client.doStream({ ...request, includeRawChunks: true });
    return completed(stream, new SignedReasoning(id));
  });
}

async function* completed(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  signed: SignedReasoning,
): AsyncGenerator<LanguageModelV3StreamPart> {
  let counted: unknown;
  for await (const event of stream) {
    if (event.type === 'raw') {
      signed.see(event.rawValue);
      if (isRecord(event.rawValue)) counted = event.rawValue.usage ?? counted;
    } else if (event.type === 'finish')
      yield* [...signed.events, { ...event, usage: wholeUsage(event.usage, counted) }];
    else yield event;
  }
}

function withSignatures(messages: WireMessage[], prompt: LanguageModelV3Prompt, id: string): WireMessage[] {
  const replies = prompt.filter(({ role }) => role === 'assistant');
  return messages.map((each) => (each.role === 'assistant' ? withSignedReasoning(each, replies.shift(), id) : each));
}

/** A marker stands on a part of text, so the message becomes a list of parts. */
function withCachePoints(messages: WireMessage[]): WireMessage[] {
  const points = cachePoints(messages);
  return messages.map((message, index) => {
    const { content } = message;
    if (!points.includes(index) || !content) return message;
    const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
    const last = parts.findLast(({ type }) => type === 'text');
    const marked = parts.map((part) => (part === last ? { ...part, cache_control: { type: 'ephemeral' } } : part));
    return { ...message, content: marked };
  });
}

function wholeUsage({ inputTokens, outputTokens }: LanguageModelV3Usage, counted: unknown): LanguageModelV3Usage {
  const more = wireUsage.safeParse(counted).data ?? {};
  const cacheRead = inputTokens.cacheRead || (more.prompt_cache_hit_tokens ?? more.cached_tokens);
  const cacheWrite = more.prompt_tokens_details?.cache_write_tokens ?? more.cache_creation_input_tokens;
  // Gemini and xAI count their thinking in the total alone.
  const output = Math.max(outputTokens.total ?? 0, (more.total_tokens ?? 0) - (inputTokens.total ?? Infinity));
  return { inputTokens: { ...inputTokens, cacheRead, cacheWrite }, outputTokens: { ...outputTokens, total: output } };
}
