import type { Disposable } from '../system/disposable';
import type { InputOf, OperationName, OutputOf } from './catalogue';
import type { Topics } from './topics';

/** All that a view has of a controller, whether that is in this process or behind the socket. */
export interface Client {
  /** Rejects with a `Refusal` whose message is fit to show. `signal` aborts the operation's own, wherever that runs. */
  call<N extends OperationName>(operation: N, input: InputOf<N>, signal?: AbortSignal): Promise<OutputOf<N>>;
  subscribe<T extends keyof Topics>(
    topic: T,
    input: Topics[T]['input'],
    listener: (message: Topics[T]['message']) => void,
  ): Disposable;
}

/** The same for callers that learn names and input only at run time. The controller checks both. */
export interface RawClient {
  call(operation: string, input: unknown, signal?: AbortSignal): Promise<unknown>;
  subscribe(topic: string, input: unknown, listener: (message: unknown) => void): Disposable;
}

/** Results need no parsing: they come from this very catalogue, or from a host that speaks the same protocol version. */
export function typed(client: RawClient): Client {
  return client as Client;
}
