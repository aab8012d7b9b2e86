import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3StreamPart } from '@ai-sdk/provider';

/** A model that is ready for requests. */
export interface Model {
  /** For people: `anthropic/claude-sonnet-4-6`. */
  name: string;
  language: LanguageModelV3;
  contextWindow?: number;
  /** The server is told `contextWindow`, which already follows the user's setting as far as the model can. */
  isWindowFixed?: boolean;
  /** The limit to ask for, where the provider's own would cut ordinary edits short. */
  maxOutputTokens?: number;
  /** The origin that its key is for. Absent if it takes none. */
  address?: string;
  /** Adds what only this provider understands. */
  tune?(request: LanguageModelV3CallOptions): LanguageModelV3CallOptions;
}

/** What a provider makes of a model's id. */
export type Loaded = Omit<Model, 'name' | 'address'>;

/** In tokens: enough to write a large file in one call. */
export const LONG_REPLY = 32_000;

/** A model of the AI SDK from a function that gives the events of one reply. */
export function streamingModel(
  provider: string,
  modelId: string,
  reply: (request: LanguageModelV3CallOptions) => Promise<AsyncIterator<LanguageModelV3StreamPart>>,
): LanguageModelV3 {
  return {
    specificationVersion: 'v3',
    provider,
    modelId,
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error(`The model ${modelId} only streams.`)),
    doStream: async (request) => ({ stream: streamOf(await reply(request)) }),
  };
}

function streamOf<T>(source: AsyncIterator<T>): ReadableStream<T> {
  return new ReadableStream({
    async pull(controller) {
      const next = await source.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    async cancel() {
      await source.return?.();
    },
  });
}

export type ModelProblem =
  /** No model is named, or the one that is does not exist. */
  | { kind: 'missing' }
  | { kind: 'key'; address: string }
  /** `limit` is the context window, where the provider's message names it. */
  | { kind: 'overflow'; limit?: number }
  | { kind: 'transient'; retryAfterMs?: number }
  | { kind: 'failed' };

export class ModelError extends Error {
  constructor(
    message: string,
    readonly problem: ModelProblem,
  ) {
    super(message);
  }
}
