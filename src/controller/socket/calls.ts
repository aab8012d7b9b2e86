import type net from 'node:net';
import { Refusal } from '../../operations/refusal';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { MESSAGE_TOO_LARGE } from '../../system/json-lines';
import { redact } from '../../system/redact';
import type { RawClient } from '../client';
import { sendLine } from './handshake';
import { clientMessage, hostMessage, receive, type ClientMessage, type HostMessage } from './messages';

/** A client that is this far behind is suspended. It is cut off, and gets snapshots when it comes back. */
const BACKLOG_LIMIT = 128 * 1024 * 1024;

/** The host's end: answers a socket's calls and subscriptions from `client`. */
export function serveCalls(socket: net.Socket, client: RawClient): void {
  const subscriptions = new Map<number, Disposable>();
  const gone = new AbortController();
  const send = (message: HostMessage): void => {
    if (socket.writableLength > BACKLOG_LIMIT) socket.destroy();
    else sendLine(socket, message);
  };

  async function handle(message: ClientMessage): Promise<void> {
    const { id } = message;
    const answer = (value: unknown): void => send({ kind: 'value', id, value });
    if (message.kind === 'call') answer(await client.call(message.name, message.input, gone.signal));
    else if (message.kind === 'subscribe') subscriptions.set(id, client.subscribe(message.name, message.input, answer));
    else {
      subscriptions.get(id)?.dispose();
      subscriptions.delete(id);
    }
  }

  function fail(id: number, error: unknown): void {
    const refusal = error instanceof Refusal;
    send({ kind: 'error', id, message: refusal ? error.message : redact(messageOf(error)), refusal });
  }

  receive(
    socket,
    clientMessage,
    (message) => void handle(message).catch((error: unknown) => fail(message.id, error)),
    (id) => fail(id, new Refusal(MESSAGE_TOO_LARGE)),
  );
  socket.on('close', () => {
    gone.abort();
    for (const subscription of subscriptions.values()) subscription.dispose();
  });
}

/** The other end. `onError` hears of a subscription that the host refused. */
export function remoteClient(socket: net.Socket, onError: (error: Error) => void, onMoving: () => void): RawClient {
  const calls = new Map<number, { resolve: (value: unknown) => void; reject: (error: Error) => void }>();
  const listeners = new Map<number, (message: unknown) => void>();
  const send = (message: ClientMessage): void => sendLine(socket, message);
  const hostEnded = (): Error => new Error('The Cadre that held this folder has ended.');
  let lastId = 0;

  receive(socket, hostMessage, (message) => {
    if (message.kind === 'moving') {
      onMoving();
      return;
    }
    const call = calls.get(message.id);
    calls.delete(message.id);
    if (message.kind === 'value') (call?.resolve ?? listeners.get(message.id))?.(message.value);
    else (call?.reject ?? onError)(message.refusal ? new Refusal(message.message) : new Error(message.message));
  });
  socket.on('close', () => {
    for (const call of calls.values()) call.reject(hostEnded());
  });

  return {
    call(name, input) {
      if (socket.destroyed) return Promise.reject(hostEnded());
      const id = ++lastId;
      send({ kind: 'call', id, name, input });
      return new Promise((resolve, reject) => calls.set(id, { resolve, reject }));
    },
    subscribe(name, input, listener) {
      const id = ++lastId;
      listeners.set(id, listener);
      send({ kind: 'subscribe', id, name, input });
      return { dispose: () => listeners.delete(id) && send({ kind: 'unsubscribe', id }) };
    },
  };
}
