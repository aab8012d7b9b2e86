import { loadAnthropic } from './anthropic';
import { chatCompletions } from './chat-completions';
import { keyed, type Connection } from './connection';
import type { Loaded } from './model';
import { loadOllama } from './ollama';

export interface Provider {
  label: string;
  /** Its own address. Absent if the user must give one. */
  baseURL?: string;
  /** A variable that moves its address, together with the key in `keyVariables`. */
  addressVariable?: string;
  /** Its own tools take the address without `/v1`, so that is added where it is missing. */
  addsVersion?: boolean;
  /** Where its key is by default. Absent if it needs none. */
  keyVariables?: string[];
  contextWindow?: number;
  /** How the key is sent, if not as a bearer token. */
  headers?(key: string): Record<string, string>;
  /** The parameter that asks for the models after a given one. Default: `after`. */
  listCursor?: string;
  load(id: string, connection: Connection, effort?: string): Promise<Loaded>;
}

const OPENAI_URL = 'https://api.openai.com/v1';

function loadOpenAI(speaksResponses: (baseURL: string) => boolean): Provider['load'] {
  return async (id, connection, reasoningEffort) => {
    const { createOpenAI } = await import('./model-clients.lazy');
    return {
      language: speaksResponses(connection.baseURL)
        ? createOpenAI(keyed(connection)).responses(id)
        : chatCompletions(id, connection, { client: (own) => createOpenAI(keyed(own)).chat(id) }),
      tune: (request) => ({
        ...request,
        providerOptions: { openai: { store: false, reasoningEffort } },
        // The Responses API is strict unless told otherwise, and then has no optional parameters.
        tools: request.tools?.map((tool) => (tool.type === 'function' ? { ...tool, strict: false } : tool)),
      }),
    };
  };
}

function loadCompatible(isOpenRouter?: true): Provider['load'] {
  return async (id, connection, reasoningEffort) => {
    const { createOpenAICompatible } = await import('./model-clients.lazy');
    const client = (own: Connection) =>
      createOpenAICompatible({ ...own, name: 'server', includeUsage: true }).chatModel(id);
    return {
      language: chatCompletions(id, connection, { client, isOpenRouter }),
      tune: (request) => ({ ...request, providerOptions: { server: { reasoningEffort } } }),
    };
  };
}

const openai: Provider = {
  label: 'OpenAI',
  baseURL: OPENAI_URL,
  addressVariable: 'OPENAI_BASE_URL',
  keyVariables: ['OPENAI_API_KEY'],
  contextWindow: 272_000,
  // Few proxies have the Responses API.
  load: loadOpenAI((baseURL) => baseURL === OPENAI_URL),
};

export const PROVIDERS: ReadonlyMap<string, Provider> = new Map(
  Object.entries<Provider>({
    anthropic: {
      label: 'Anthropic',
      baseURL: 'https://api.anthropic.com/v1',
      addressVariable: 'ANTHROPIC_BASE_URL',
      addsVersion: true,
      keyVariables: ['ANTHROPIC_API_KEY'],
      contextWindow: 200_000,
      headers: (key) => ({ 'x-api-key': key, 'anthropic-version': '2023-06-01' }),
      listCursor: 'after_id',
      load: loadAnthropic,
    },
    openai,
    'openai-responses': { ...openai, label: 'Responses API server', load: loadOpenAI(() => true) },
    google: {
      label: 'Google',
      baseURL: 'https://generativelanguage.googleapis.com/v1beta',
      keyVariables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
      contextWindow: 1_000_000,
      headers: (key) => ({ 'x-goog-api-key': key }),
      listCursor: 'pageToken',
      load: async (id, connection, thinkingLevel) => ({
        language: (await import('./model-clients.lazy')).createGoogleGenerativeAI(keyed(connection))(id),
        tune: (request) =>
          thinkingLevel ? { ...request, providerOptions: { google: { thinkingConfig: { thinkingLevel } } } } : request,
      }),
    },
    openrouter: {
      label: 'OpenRouter',
      baseURL: 'https://openrouter.ai/api/v1',
      keyVariables: ['OPENROUTER_API_KEY'],
      load: loadCompatible(true),
    },
    ollama: { label: 'Ollama', baseURL: 'http://127.0.0.1:11434/v1', addsVersion: true, load: loadOllama },
    'openai-compatible': { label: 'OpenAI-compatible server', load: loadCompatible() },
  }),
);
