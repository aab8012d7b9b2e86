import type { Disposable } from '../system/disposable';
import type { InputOf, OperationName, OutputOf } from './catalogue';
import type { Topics } from './topics';

/** All that a view has of a controller, whether that is in this process or behind the socket. */
export interface Client {
  /** Rejects with a `Refusal` whose message is fit to show. */
  call<N extends OperationName>(operation: N, input: InputOf<N>): Promise<OutputOf<N>>;
  subscribe<T extends keyof Topics>(
    topic: T,
    input: Topics[T]['input'],
    listener: (message: Topics[T]['message']) => void,
  ): Disposable;
}
