import net from 'node:net';
import { version } from '../../../package.json';
import { codeOf } from '../../system/errors';
import { isRecord, parseJson, sendLine } from '../../system/json';

// Every agent's MCP relay loads this file, so it imports no library.

/** The version of what follows each greeting. */
export const PROTOCOLS = { mcp: 1, calls: 2, leave: 1 };
const GREETING_LIMIT = 16 * 1024;

/** After the reply the connection carries MCP, or calls and subscriptions. */
export interface Visit {
  speak: 'mcp' | 'calls';
  token?: string;
}

/**
 * Asks the holder to let go of the folder, and the connection closes once it has. Every version must understand this
 * as it is, or an update would leave a background controller that nothing can stop.
 */
export interface Dismissal {
  speak: 'leave';
  /** Whoever holds the folder next goes on with the work that is cut off. */
  resume: boolean;
  /** The socket of the process that is to hold it next. */
  successor?: string;
}

/** An `editor` is a window or `cadre acp`. A `background` controller is a `serve` that a window started. */
const HOST_KINDS = ['editor', 'serve', 'background'] as const;
export type HostKind = (typeof HOST_KINDS)[number];

export interface Welcome {
  kind: 'welcome';
  /** Who holds the folder: "a VS Code window". */
  host: string;
  hostKind?: HostKind;
  folder: string;
}

/** `busy`: the owner cannot be attached to, and will let go of the folder soon. */
export type Reply = Welcome | { kind: 'busy' } | { kind: 'refused'; message: string };

export type Admitted = Welcome & { socket: net.Socket };
export type Knock = Exclude<Reply, Welcome> | { kind: 'absent' } | Admitted;

/** Takes one line of JSON, and leaves what follows it on the socket. `undefined` if there is no such line. */
export function readFirstLine(socket: net.Socket): Promise<unknown> {
  return new Promise((resolve) => {
    let received = Buffer.alloc(0);
    const finish = (line?: string): void => {
      socket.off('data', onData).off('close', onClose);
      resolve(line === undefined ? undefined : parseJson(line));
    };
    const onClose = (): void => finish();
    const onData = (chunk: Buffer): void => {
      received = Buffer.concat([received, chunk]);
      const end = received.indexOf('\n');
      if (end < 0 && received.length < GREETING_LIMIT) return;
      socket.pause();
      finish(end < 0 ? undefined : received.subarray(0, end).toString());
      if (end >= 0 && end + 1 < received.length) socket.unshift(received.subarray(end + 1));
    };
    socket.on('data', onData).on('close', onClose);
  });
}

/** Connects and greets. A welcomed socket is paused. */
export async function knock(address: string, greeting: Visit | Dismissal, giveUp?: AbortSignal): Promise<Knock> {
  const socket = net.connect(address);
  const abandon = (): void => void socket.destroy();
  giveUp?.addEventListener('abort', abandon);
  let failure: Error | undefined;
  // An error is always followed by 'close', which is what readers of the socket act on.
  socket.on('error', (error) => (failure = error));
  sendLine(socket, { protocol: PROTOCOLS[greeting.speak], version, ...greeting });
  const reply = await readFirstLine(socket);
  giveUp?.removeEventListener('abort', abandon);
  if (isRecord(reply) && reply.kind === 'welcome') {
    const hostKind = HOST_KINDS.find((kind) => kind === reply.hostKind);
    return { kind: 'welcome', host: String(reply.host), hostKind, folder: String(reply.folder), socket };
  }
  socket.destroy();
  if (isRecord(reply) && reply.kind === 'refused') return { kind: 'refused', message: String(reply.message) };
  const code = codeOf(failure);
  if (code === 'ENOENT' || code === 'ECONNREFUSED') return { kind: 'absent' };
  if (code === 'EACCES') return { kind: 'refused', message: `Cadre's socket ${address} belongs to another user.` };
  return { kind: 'busy' };
}
