import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';

/** A model that is ready for requests. */
export interface Model {
  /** For people: `anthropic/claude-sonnet-4-6`. */
  name: string;
  language: LanguageModelV3;
  contextWindow?: number;
  /** The origin that its key is for. Absent if it takes none. */
  address?: string;
  /** Adds what only this provider understands. */
  tune?(request: LanguageModelV3CallOptions): LanguageModelV3CallOptions;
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
