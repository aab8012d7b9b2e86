import net from 'node:net';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { addressExists, newAddress, removeAddress } from './address';
import { Deferred } from '../deferred';
import { greeting, GREETING_BYTES, STREAMS, type StreamName } from './protocol';

export interface Streams {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
}

/**
 * Accepts the sockets that the guard hands to a child as its standard streams. Bytes then pass between this process
 * and the child directly, with the system's own backpressure.
 */
export class StreamServer {
  private readonly expected = new Map<string, Deferred<net.Socket>>();
  private listening: { server: net.Server; address: string };

  constructor(private readonly nextAddress = newAddress) {
    this.listening = this.listen();
  }

  get address(): string {
    if (!addressExists(this.listening.address)) {
      this.close(new Error(`The socket ${this.listening.address} was removed.`));
      this.listening = this.listen();
    }
    return this.listening.address;
  }

  async expect(tag: string): Promise<Streams> {
    const arrival = (stream: StreamName): Promise<net.Socket> => {
      const socket = new Deferred<net.Socket>();
      this.expected.set(greeting(tag, stream), socket);
      return socket.promise;
    };
    const [stdin, stdout, stderr] = await Promise.all([
      arrival('stdin').then((socket) => socket.resume().unref()),
      arrival('stdout').then(output),
      arrival('stderr').then(output),
    ]);
    return { stdin, stdout, stderr };
  }

  abandon(tag: string): void {
    for (const stream of STREAMS) this.expected.delete(greeting(tag, stream));
  }

  /** Streams that have not arrived fail with `cause`. */
  close(cause: Error): void {
    this.failExpected(cause);
    this.listening.server.close();
    removeAddress(this.listening.address);
  }

  private listen(): { server: net.Server; address: string } {
    const address = this.nextAddress();
    const server = net.createServer((socket) => this.greet(socket));
    server.on('error', (error) => this.failExpected(error));
    return { server: server.listen({ path: address, exclusive: true }).unref(), address };
  }

  private failExpected(cause: Error): void {
    for (const socket of this.expected.values()) socket.reject(cause);
    this.expected.clear();
  }

  private greet(socket: net.Socket): void {
    // A child may exit without reading its input. Its exit tells that story, and a write's callback still gets the error.
    socket.on('error', () => socket.destroy());
    const onReadable = (): void => {
      const bytes: unknown = socket.read(GREETING_BYTES);
      if (!Buffer.isBuffer(bytes)) return;
      socket.off('readable', onReadable);
      const key = bytes.toString();
      const waiting = this.expected.get(key);
      this.expected.delete(key);
      if (waiting) waiting.resolve(socket);
      else socket.destroy();
    };
    socket.on('readable', onReadable);
  }
}

/** A quick child's socket ends before the caller has seen it. This stream ends only once it is read. */
function output(socket: net.Socket): Readable {
  const stream = new PassThrough();
  socket.once('close', () => stream.end()).pipe(stream, { end: false });
  return stream.once('close', () => socket.destroy());
}

/** Closes what the owner of an ended child left open. Output that it is still reading is not cut short. */
export function releaseStreams({ stdin, stdout, stderr }: Streams): void {
  stdin.destroy();
  for (const stream of [stdout, stderr]) if (stream.readableFlowing === null) stream.resume();
}
