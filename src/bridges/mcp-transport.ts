import type { Duplex } from 'node:stream';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, JSONRPCMessageSchema, type JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { parseJson } from '../system/json';
import { idIn, JsonLines, MESSAGE_TOO_LARGE, type MessageId } from '../system/json-lines';

/**
 * MCP over a stream, where every request gets an answer. The SDK's `StdioServerTransport` (1.32) stops reading for good
 * at a message over 10 MB and ignores one that it cannot parse, so its client would wait for ever.
 */
export class StreamTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  private readonly lines = new JsonLines({
    line: (text) => this.receive(text),
    tooLarge: (id) => this.refuse(id, ErrorCode.InvalidRequest, MESSAGE_TOO_LARGE),
  });
  private readonly onData = (chunk: Buffer): void => this.lines.push(chunk);
  private readonly onEnd = (): void => this.lines.endLine();

  constructor(private readonly stream: Duplex) {}

  start(): Promise<void> {
    this.stream.on('data', this.onData).on('end', this.onEnd).resume();
    return Promise.resolve();
  }

  /** A write fails only once the client has gone, which the stream's `close` tells. */
  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve) => this.stream.write(`${JSON.stringify(message)}\n`, () => resolve()));
  }

  close(): Promise<void> {
    this.stream.off('data', this.onData).off('end', this.onEnd);
    this.onclose?.();
    return Promise.resolve();
  }

  private receive(text: string): void {
    const value = parseJson(text);
    const message = JSONRPCMessageSchema.safeParse(value).data;
    if (message) this.onmessage?.(message);
    else if (value === undefined)
      this.refuse(idIn(text), ErrorCode.ParseError, 'The line is not JSON. Send each message on one line.');
    else this.refuse(idIn(text), ErrorCode.InvalidRequest, 'The line is not a JSON-RPC 2.0 message.');
  }

  private refuse(id: MessageId | undefined, code: ErrorCode, message: string): void {
    void this.send({ jsonrpc: '2.0', id, error: { code, message } });
  }
}
