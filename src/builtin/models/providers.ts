import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3Prompt } from '@ai-sdk/provider';

interface Connection {
  baseURL: string;
  apiKey: string | undefined;
  fetch: typeof fetch;
}

export interface Provider {
  label: string;
  /** Its own address. Absent if the user must give one. */
  baseURL?: string;
  /** A variable that moves its address, together with the key in `keyVariables`. */
  addressVariable?: string;
  /** Where its key is by default. Absent if it needs none. */
  keyVariables?: string[];
  contextWindow?: number;
  /** How the key is sent, if not as a bearer token. */
  headers?(key: string): Record<string, string>;
  load(id: string, connection: Connection): Promise<LanguageModelV3>;
  tune?(request: LanguageModelV3CallOptions, effort: string | undefined): LanguageModelV3CallOptions;
}

/** Given no key, these SDKs would read one from `process.env` and send it to any address. */
function keyed(connection: Connection): Connection & { apiKey: string } {
  return { ...connection, apiKey: connection.apiKey ?? 'none' };
}

/** Marks the system prompt, this request's end and the last one's, so each request reads what the last one wrote. */
function withCachePoints(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const lastReply = prompt.findLastIndex(({ role }) => role === 'assistant');
  const points = [0, lastReply - 1, prompt.length - 1];
  const providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };
  return prompt.map((turn, index) => (points.includes(index) ? { ...turn, providerOptions } : turn));
}

/** Anthropic refuses the ids that some other models have left in a conversation, such as Kimi's `functions.read:0`. */
function withPlainIds(prompt: LanguageModelV3Prompt): LanguageModelV3Prompt {
  const plain = <Part extends { type: string; toolCallId?: string }>(part: Part): Part =>
    part.toolCallId === undefined ? part : { ...part, toolCallId: part.toolCallId.replace(/[^\w-]/g, '_') };
  return prompt.map((turn) => {
    if (turn.role === 'assistant') return { ...turn, content: turn.content.map(plain) };
    return turn.role === 'tool' ? { ...turn, content: turn.content.map(plain) } : turn;
  });
}

const OPENAI_URL = 'https://api.openai.com/v1';

const openai: Provider = {
  label: 'OpenAI',
  baseURL: OPENAI_URL,
  addressVariable: 'OPENAI_BASE_URL',
  keyVariables: ['OPENAI_API_KEY'],
  contextWindow: 272_000,
  async load(id, connection) {
    const provider = (await import('./model-clients.lazy')).createOpenAI(keyed(connection));
    // Few proxies have the Responses API.
    return connection.baseURL === OPENAI_URL ? provider.responses(id) : provider.chat(id);
  },
  tune: (request, reasoningEffort) => ({
    ...request,
    providerOptions: { openai: { store: false, reasoningEffort } },
    // The Responses API is strict unless told otherwise, and then has no optional parameters.
    tools: request.tools?.map((tool) => (tool.type === 'function' ? { ...tool, strict: false } : tool)),
  }),
};

const compatible: Provider = {
  label: 'OpenAI-compatible server',
  async load(id, connection) {
    const { createOpenAICompatible } = await import('./model-clients.lazy');
    return createOpenAICompatible({ ...connection, name: 'server', includeUsage: true }).chatModel(id);
  },
  tune: (request, reasoningEffort) => ({ ...request, providerOptions: { server: { reasoningEffort } } }),
};

export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  Object.entries<Provider>({
    anthropic: {
      label: 'Anthropic',
      baseURL: 'https://api.anthropic.com/v1',
      addressVariable: 'ANTHROPIC_BASE_URL',
      keyVariables: ['ANTHROPIC_API_KEY'],
      contextWindow: 200_000,
      headers: (key) => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
      async load(id, connection) {
        // Anthropic's own tools take this address without its version, and the AI SDK with it.
        const baseURL = connection.baseURL.replace(/(?:\/v1)?$/, '/v1');
        return (await import('./model-clients.lazy')).createAnthropic({ ...keyed(connection), baseURL })(id);
      },
      tune: (request, effort) => ({
        ...request,
        prompt: withCachePoints(withPlainIds(request.prompt)),
        providerOptions: { anthropic: { effort } },
      }),
    },
    openai,
    'openai-responses': {
      ...openai,
      label: 'Responses API server',
      load: async (id, connection) =>
        (await import('./model-clients.lazy')).createOpenAI(keyed(connection)).responses(id),
    },
    google: {
      label: 'Google',
      baseURL: 'https://generativelanguage.googleapis.com/v1beta',
      keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
      contextWindow: 1_000_000,
      headers: (key) => ({ 'x-goog-api-key': key }),
      load: async (id, connection) =>
        (await import('./model-clients.lazy')).createGoogleGenerativeAI(keyed(connection))(id),
      tune: (request, thinkingLevel) =>
        thinkingLevel ? { ...request, providerOptions: { google: { thinkingConfig: { thinkingLevel } } } } : request,
    },
    openrouter: {
      ...compatible,
      label: 'OpenRouter',
      baseURL: 'https://openrouter.ai/api/v1',
      keyVariables: ['OPENROUTER_API_KEY'],
    },
    ollama: { ...compatible, label: 'Ollama', baseURL: 'http://127.0.0.1:11434/v1' },
    'openai-compatible': compatible,
  }),
);
