import type net from 'node:net';
import { z } from 'zod';
import { parseJson } from '../../system/json';
import { JsonLines, MAX_MESSAGE_BYTES } from '../../system/json-lines';

const id = z.int();

export const clientMessage = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('call'), id, name: z.string(), input: z.unknown() }),
  z.object({ kind: z.literal('subscribe'), id, name: z.string(), input: z.unknown() }),
  z.object({ kind: z.literal('unsubscribe'), id }),
]);
export type ClientMessage = z.infer<typeof clientMessage>;

export const hostMessage = z.discriminatedUnion('kind', [
  /** A call's result, or one message of a subscription. */
  z.object({ kind: z.literal('value'), id, value: z.unknown() }),
  z.object({ kind: z.literal('error'), id, message: z.string(), refusal: z.boolean() }),
  /** The last message of a host whose work goes on in another. */
  z.object({ kind: z.literal('moving') }),
]);
export type HostMessage = z.infer<typeof hostMessage>;

/**
 * Hands over each line of the socket. A peer that sends anything else is cut off. With `onTooLarge`, a line over the
 * limit on a message is skipped.
 */
export function receive<T>(
  socket: net.Socket,
  schema: z.ZodType<T>,
  onMessage: (message: T) => void,
  onTooLarge?: (id: number) => void,
): void {
  const lines = new JsonLines(
    {
      line(text) {
        const parsed = schema.safeParse(parseJson(text));
        if (parsed.success) onMessage(parsed.data);
        else socket.destroy();
      },
      tooLarge(id) {
        if (typeof id === 'number') onTooLarge?.(id);
        else socket.destroy();
      },
    },
    onTooLarge ? MAX_MESSAGE_BYTES : Infinity,
  );
  socket.on('data', (chunk: Buffer) => lines.push(chunk)).resume();
}
