import type { AnyMessage, SessionUpdate } from '@agentclientprotocol/sdk';
import { textChunkIn } from './text-chunk';

/**
 * An agent's messages on their way to the SDK. Text takes a shorter way, but never out of order: the SDK asks for a
 * message only once the last has taken effect, and nothing is handed on until it asks.
 */
export class MessageQueue {
  /** Takes streamed text in place of `readable`, through which a chunk costs ten times as much. */
  onText: ((update: SessionUpdate) => void) | undefined;
  readonly readable = new ReadableStream<AnyMessage>(
    {
      pull: (reader) => {
        this.asking = reader;
        this.handOn();
      },
      cancel: () => {
        this.asking = undefined;
        this.closed = true;
      },
    },
    { highWaterMark: 0 },
  );
  private asking: ReadableStreamDefaultController<AnyMessage> | undefined;
  private arrived: AnyMessage[] = [];
  /** Older than all that has `arrived`, with the oldest last, because `shift` copies a long array. */
  private due: AnyMessage[] = [];
  private closed = false;

  push(message: AnyMessage): void {
    if (this.closed) return;
    this.arrived.push(message);
    this.handOn();
  }

  /** What was pushed is still handed on. */
  close(): void {
    this.closed = true;
    this.handOn();
  }

  private handOn(): void {
    for (let reader = this.asking; reader; reader = this.asking) {
      if (this.due.length === 0) [this.due, this.arrived] = [this.arrived.reverse(), this.due];
      const message = this.due.pop();
      if (!message && !this.closed) return;
      const chunk = message && this.onText && textChunkIn(message);
      if (chunk) {
        this.onText?.(chunk);
        continue;
      }
      this.asking = undefined;
      if (message) reader.enqueue(message);
      else reader.close();
    }
  }
}
