// Ollama's own API. Its OpenAI-compatible one cannot set the size of the context, and cuts a longer prompt without a word.
import type { LanguageModelV3CallOptions, LanguageModelV3Message, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import { z } from 'zod';
import { parseJson } from '../../system/json';
import type { Connection } from './connection';
import { streamingModel, type Loaded } from './model';

/** Room for the prompt and for work. A model's whole context can take more memory than the machine has. */
const USUAL_WINDOW = 32_768;
const SHOW_MS = 8000;

const shown = z.object({ parameters: z.string().optional(), model_info: z.record(z.string(), z.unknown()).optional() });
const chunk = z.object({
  error: z.string().optional(),
  message: z
    .object({
      content: z.string().optional(),
      thinking: z.string().optional(),
      tool_calls: z
        .array(
          z.object({ id: z.string().optional(), function: z.object({ name: z.string(), arguments: z.unknown() }) }),
        )
        .optional(),
    })
    .optional(),
  done: z.boolean().optional(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().optional(),
});

type Post = (route: string, body: object, signal: AbortSignal | undefined) => Promise<Response>;

export async function loadOllama(id: string, connection: Connection, effort?: string): Promise<Loaded> {
  const { baseURL, apiKey } = connection;
  const headers = { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  const post: Post = (route, body, signal) =>
    connection.fetch(baseURL.replace(/\/v1$/, `/api/${route}`), {
      method: 'POST',
      headers,
      body: JSON.stringify({ model: id, ...body }),
      signal,
    });
  const contextWindow = await windowOf(post, connection.contextWindow);
  const language = streamingModel('ollama', id, async (request) => {
    const response = await post('chat', bodyOf(request, contextWindow, effort), request.abortSignal);
    if (response.ok && response.body) return eventsOf(response.body);
    const responseBody = await response.text();
    const message = chunk.safeParse(parseJson(responseBody)).data?.error ?? responseBody;
    throw Object.assign(new Error(message), { statusCode: response.status, responseBody });
  });
  return { language, contextWindow, isWindowFixed: true };
}

/** The user's setting, or else the usual size or a larger one of the model's own. None goes past what it was trained for. */
async function windowOf(post: Post, wanted: number | undefined): Promise<number> {
  // The first request to the model says what is wrong, if this one fails.
  const { parameters = '', model_info = {} } = await post('show', {}, AbortSignal.timeout(SHOW_MS))
    .then(async (response) => shown.parse(await response.json()))
    .catch((): z.infer<typeof shown> => ({}));
  const own = Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1] ?? 0);
  const trained = Number(model_info[`${String(model_info['general.architecture'])}.context_length`]) || Infinity;
  return Math.min(wanted ?? Math.max(own, USUAL_WINDOW), trained);
}

function bodyOf(request: LanguageModelV3CallOptions, contextWindow: number, effort: string | undefined): object {
  const { prompt, tools, temperature, maxOutputTokens } = request;
  return {
    messages: prompt.flatMap(messagesOf),
    tools: tools
      ?.filter((tool) => tool.type === 'function')
      .map(({ type, name, description, inputSchema }) => ({
        type,
        function: { name, description, parameters: inputSchema },
      })),
    think: effort === 'none' ? false : effort,
    // With these it refuses a prompt that is too long, which Cadre answers with a summary.
    truncate: false,
    shift: false,
    options: { num_ctx: contextWindow, num_predict: maxOutputTokens, temperature },
  };
}

function messagesOf(turn: LanguageModelV3Message): object[] {
  if (turn.role === 'system') return [{ role: 'system', content: turn.content }];
  if (turn.role === 'tool') {
    return turn.content
      .filter((part) => part.type === 'tool-result')
      .map(({ toolCallId, toolName, output }) => {
        const content = output.type === 'text' || output.type === 'error-text' ? output.value : JSON.stringify(output);
        return { role: 'tool', content, tool_name: toolName, tool_call_id: toolCallId };
      });
  }
  const parts = [...turn.content];
  const text = (type: 'text' | 'reasoning'): string =>
    parts.map((part) => (part.type === type ? part.text : '')).join('');
  const images = parts.filter((part) => part.type === 'file').map(({ data }) => data);
  const tool_calls = parts
    .filter((part) => part.type === 'tool-call')
    .map(({ toolCallId, toolName, input }) => ({ id: toolCallId, function: { name: toolName, arguments: input } }));
  return [{ role: turn.role, content: text('text'), thinking: text('reasoning') || undefined, images, tool_calls }];
}

async function* eventsOf(body: ReadableStream<Uint8Array>): AsyncGenerator<LanguageModelV3StreamPart> {
  for await (const line of linesOf(body)) {
    const { error, message, done, done_reason, prompt_eval_count, eval_count } = chunk.parse(JSON.parse(line));
    if (error !== undefined) throw new Error(error);
    if (message?.thinking) yield { type: 'reasoning-delta', id: '', delta: message.thinking };
    if (message?.content) yield { type: 'text-delta', id: '', delta: message.content };
    for (const { id = '', function: call } of message?.tool_calls ?? [])
      yield { type: 'tool-call', toolCallId: id, toolName: call.name, input: JSON.stringify(call.arguments ?? {}) };
    if (!done) continue;
    yield {
      type: 'finish',
      finishReason: { unified: done_reason === 'length' ? 'length' : 'stop', raw: done_reason },
      usage: {
        inputTokens: { total: prompt_eval_count, noCache: prompt_eval_count, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: eval_count, text: eval_count, reasoning: 0 },
      },
    };
  }
}

async function* linesOf(body: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  let rest = '';
  const decoder = new TextDecoder();
  for await (const bytes of body) {
    const lines = (rest + decoder.decode(bytes, { stream: true })).split('\n');
    rest = lines.pop() ?? '';
    yield* lines.filter((line) => line.trim() !== '');
  }
  // A reply that breaks off in a line has no end, which its reader notices.
  if (parseJson(rest) !== undefined) yield rest;
}
