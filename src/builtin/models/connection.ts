/** How a provider's client reaches one model. */
export interface Connection {
  baseURL: string;
  apiKey: string | undefined;
  fetch: typeof fetch;
  /** The user's setting, for a server that is told how much to read. */
  contextWindow?: number;
}

/** Given no key, the AI SDK's clients would read one from `process.env` and send it to any address. */
export function keyed(connection: Connection): Connection & { apiKey: string } {
  return { ...connection, apiKey: connection.apiKey ?? 'none' };
}

/**
 * Which messages a request marks for the provider's cache: the system prompt, its own end and the last request's. So each
 * request reads what the last one wrote.
 */
export function cachePoints(messages: readonly { role: string }[]): number[] {
  return [0, messages.findLastIndex(({ role }) => role === 'assistant') - 1, messages.length - 1];
}
