import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { finished } from 'node:stream/promises';
import { settlesWithin } from '../../../system/abort';
import { describeExit, type Child } from '../../../system/child';
import { messageOf } from '../../../system/errors';
import { LogTail } from '../../../system/log-tail';

const LAST_OUTPUT_MS = 500;

/** MCP over the streams of a guarded process. The SDK's own transport starts one that could outlive the window. */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why it has closed, unless it was told to. */
  failure: string | undefined;
  private readonly buffer = new ReadBuffer();
  private readonly log = new LogTail();
  private closing: Promise<void> | undefined;

  constructor(private readonly child: Child) {}

  start(): Promise<void> {
    const { stdout, stderr, exited } = this.child;
    stderr.setEncoding('utf8').on('data', (text: string) => this.log.add(text));
    stdout.on('data', (chunk: Buffer) => this.receive(chunk));
    void exited.then(async (exit) => {
      await settlesWithin(Promise.all([finished(stdout), finished(stderr)]), LAST_OUTPUT_MS);
      await this.fail(`It ${describeExit(exit)}. ${this.log.shown()}`.trim());
    });
    return Promise.resolve();
  }

  /** A write fails only once the process has gone, and its exit then says why. */
  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve) => this.child.stdin.write(serializeMessage(message), () => resolve()));
  }

  close(): Promise<void> {
    if (!this.closing) {
      this.closing = this.child.end();
      this.onclose?.();
    }
    return this.closing;
  }

  private fail(failure: string): Promise<void> {
    if (!this.closing) this.failure = failure;
    return this.close();
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch (error) {
      void this.fail(`It sent a message that is too long (${messageOf(error)}).`);
      return;
    }
    for (;;) {
      let message: JSONRPCMessage | null;
      try {
        message = this.buffer.readMessage();
      } catch {
        // Many servers also log to their standard output.
        continue;
      }
      if (!message) return;
      this.onmessage?.(message);
    }
  }
}
