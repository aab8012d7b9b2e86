import { Refusal } from '../operations/refusal';
import { messageOf } from '../system/errors';
import { MAX_MESSAGE_BYTES, MESSAGE_TOO_LARGE } from '../system/json-lines';
import { decodeText } from '../system/text';

export const OR_STANDARD_INPUT = '"-" reads it from standard input';

/** The argument, or standard input if it is `-`. The system's limit on an argument is far below Cadre's on a text. */
export async function textOf(argument: string): Promise<string> {
  if (argument !== '-') return argument;
  const input: AsyncIterable<Buffer> = process.stdin;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of input) {
    if ((length += chunk.length) > MAX_MESSAGE_BYTES) throw new Refusal(MESSAGE_TOO_LARGE);
    chunks.push(chunk);
  }
  try {
    return decodeText(Buffer.concat(chunks), 'Standard input');
  } catch (error) {
    throw new Refusal(messageOf(error));
  }
}
