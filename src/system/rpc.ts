import type net from 'node:net';
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  createMessageConnection,
  NullLogger,
  ResponseError,
  type DataCallback,
  type Disposable,
  type Logger,
  type Message,
  type MessageConnection,
} from 'vscode-jsonrpc/node';
import { z } from 'zod';
import { parseJson, sendLine } from './json';
import { JsonLines, MESSAGE_TOO_LARGE } from './json-lines';

/** The code of an error that is a `Refusal`. */
export const REFUSED = 1;

/** The library handles messages from a queue. The socket's end joins that queue, so that it overtakes none of them. */
const CLOSED = { jsonrpc: '2.0', method: 'closed' };

/** A peer that is this far behind is suspended. It is cut off, and gets snapshots when it comes back. */
const BACKLOG_LIMIT = 128 * 1024 * 1024;

const envelope = z.looseObject({ jsonrpc: z.literal('2.0') });
const messageSchema = z.union([
  envelope.extend({ method: z.string(), params: z.looseObject({}) }),
  envelope.extend({ method: z.never().optional(), id: z.int() }),
]);

/**
 * JSON-RPC on a socket, with a message on each line as in MCP and ACP. A request over `limit` bytes
 * is refused. `closed` resolves once the socket has closed and all that came before has been handled.
 */
export function rpcOver(
  socket: net.Socket,
  limit: number,
  logger: Logger = NullLogger,
): { rpc: MessageConnection; closed: Promise<void> } {
  const rpc = createMessageConnection(new LineReader(socket, limit), new LineWriter(socket), logger);
  const closed = new Promise<void>((resolve) => rpc.onNotification(CLOSED.method, () => resolve()));
  rpc.listen();
  return { rpc, closed };
}

/** The library's own reader has no limit, and keeps a message of any size in memory. */
class LineReader extends AbstractMessageReader {
  constructor(
    private readonly socket: net.Socket,
    private readonly limit: number,
  ) {
    super();
  }

  listen(onMessage: DataCallback): Disposable {
    const { socket } = this;
    const lines = new JsonLines(
      {
        line(text) {
          const { data } = messageSchema.safeParse(parseJson(text));
          if (data) onMessage(data);
          else socket.destroy();
        },
        tooLarge(id) {
          const error = new ResponseError(REFUSED, MESSAGE_TOO_LARGE).toJson();
          if (id === undefined) socket.destroy();
          else sendLine(socket, { jsonrpc: '2.0', id, error });
        },
      },
      this.limit,
    );
    socket.on('data', (chunk: Buffer) => lines.push(chunk)).resume();
    socket.on('close', () => onMessage(CLOSED));
    return { dispose: () => socket.destroy() };
  }
}

/** The library's own writer encodes a message later, when the state in it may have changed or the socket has ended. */
class LineWriter extends AbstractMessageWriter {
  constructor(private readonly socket: net.Socket) {
    super();
  }

  write(message: Message): Promise<void> {
    if (this.socket.writableLength > BACKLOG_LIMIT) this.socket.destroy();
    else sendLine(this.socket, message);
    return Promise.resolve();
  }

  end(): void {
    this.socket.end();
  }
}
