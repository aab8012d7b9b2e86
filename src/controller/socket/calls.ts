import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type net from 'node:net';
import {
  CancellationTokenSource,
  ConnectionError,
  ErrorCodes,
  NotificationType,
  NullLogger,
  ProgressType,
  RequestType,
  ResponseError,
  type CancellationToken,
} from 'vscode-jsonrpc/node';
import { Refusal } from '../../operations/refusal';
import { onAbort } from '../../system/abort';
import { messageOf } from '../../system/errors';
import { MAX_MESSAGE_BYTES } from '../../system/json-lines';
import { redact } from '../../system/redact';
import { REFUSED, rpcOver } from '../../system/rpc';
import type { RawClient } from '../client';

/** The result is wrapped, because JSON-RPC would turn `undefined` into `null`. */
export const CALL = new RequestType<{ name: string; input: unknown }, { value: unknown }, void>('call');
/** Lasts until it is cancelled. The topic's messages come meanwhile, as its progress under `token`. */
export const SUBSCRIBE = new RequestType<{ name: string; input: unknown; token: string }, void, void>('subscribe');
export const TOPIC_MESSAGE = new ProgressType<unknown>();
/** The last message of a host whose work goes on in another. */
export const MOVING = new NotificationType<object>('moving');

/** The host's end: answers a socket's calls and subscriptions from `client`. Returns what ends it for a handover. */
export function serveCalls(socket: net.Socket, client: RawClient): () => void {
  const { rpc, closed } = rpcOver(socket, MAX_MESSAGE_BYTES);
  const underWay = new Set<AbortController>();

  /** The signal aborts when the caller cancels or goes away. */
  async function answer<T>(cancellation: CancellationToken, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const request = new AbortController();
    underWay.add(request);
    if (cancellation.isCancellationRequested) request.abort();
    else cancellation.onCancellationRequested(() => request.abort());
    try {
      return await work(request.signal);
    } catch (error) {
      if (error instanceof Refusal) throw new ResponseError(REFUSED, error.message);
      throw new ResponseError(ErrorCodes.InternalError, redact(messageOf(error)));
    } finally {
      underWay.delete(request);
    }
  }

  rpc.onRequest(CALL, ({ name, input }, cancellation) =>
    answer(cancellation, async (signal) => ({ value: await client.call(name, input, signal) })),
  );
  rpc.onRequest(SUBSCRIBE, ({ name, input, token }, cancellation) =>
    answer(cancellation, async (signal) => {
      const subscription = client.subscribe(name, input, (value) => void rpc.sendProgress(TOPIC_MESSAGE, token, value));
      if (!signal.aborted) await once(signal, 'abort');
      subscription.dispose();
    }),
  );
  void closed.then(() => {
    for (const request of underWay) request.abort();
  });

  return () => {
    void rpc.sendNotification(MOVING, {});
    rpc.end();
  };
}

export interface RemoteHost {
  client: RawClient;
  /** Resolves once the socket has closed. */
  lost: Promise<void>;
  isMoving: () => boolean;
}

/** The other end. `log` hears of a subscription that the host refused, or whose listener threw. */
export function remoteHost(socket: net.Socket, log: (message: string) => void): RemoteHost {
  const { rpc, closed } = rpcOver(socket, Infinity, { ...NullLogger, error: log });
  let moving = false;
  rpc.onNotification(MOVING, () => void (moving = true));

  const client: RawClient = {
    async call(name, input, signal) {
      const cancellation = new CancellationTokenSource();
      const stopListening = signal && onAbort(signal, () => cancellation.cancel());
      try {
        return (await rpc.sendRequest(CALL, { name, input }, cancellation.token)).value;
      } catch (error) {
        throw errorFrom(error);
      } finally {
        stopListening?.();
      }
    },
    subscribe(name, input, listener) {
      if (socket.destroyed) return { dispose: () => undefined };
      const token = randomUUID();
      const cancellation = new CancellationTokenSource();
      const progress = rpc.onProgress(TOPIC_MESSAGE, token, listener);
      rpc.sendRequest(SUBSCRIBE, { name, input, token }, cancellation.token).catch((error: unknown) => {
        if (!isHostGone(error)) log(messageOf(error));
      });
      return {
        dispose() {
          progress.dispose();
          cancellation.cancel();
        },
      };
    },
  };
  // Disposing rejects the calls that have no answer.
  return { client, lost: closed.then(() => rpc.dispose()), isMoving: () => moving };
}

function isHostGone(error: unknown): boolean {
  return (
    error instanceof ConnectionError ||
    (error instanceof ResponseError && error.code === ErrorCodes.PendingResponseRejected)
  );
}

function errorFrom(error: unknown): Error {
  if (isHostGone(error)) return new Error('The Cadre that held this folder has ended.');
  return error instanceof ResponseError && error.code === REFUSED
    ? new Refusal(error.message)
    : new Error(messageOf(error));
}
