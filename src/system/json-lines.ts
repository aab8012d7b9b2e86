import { parseJson } from './json';

/** The largest mail that the other limits allow fits, also when each of its characters is written as an escape. */
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
export const MESSAGE_TOO_LARGE =
  'The message is larger than 64 MB, which is the limit. Put long texts in files, and send their paths.';

const NEWLINE = 0x0a;
/** How much of each end of a line is searched for its id. */
const END_BYTES = 1024;

const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const ID = String.raw`"id"\s*:\s*(-?\d+|${STRING})\s*`;
const PAIR = String.raw`${STRING}\s*:\s*(?:${STRING}|[\w.+-]+)\s*`;
const ID_AT_START = new RegExp(String.raw`^\s*\{\s*(?:${PAIR},\s*)*${ID},`);
const ID_AT_END = new RegExp(String.raw`,\s*${ID}(?:,\s*${PAIR})*\}\s*$`);

export type MessageId = string | number;

export interface LineListener {
  line(text: string): void;
  /** A line was over the limit, and has been skipped. Its sender waits for an answer with this id. */
  tooLarge(id: MessageId | undefined): void;
}

/** Splits bytes into lines of JSON. Of a line over the limit it keeps only the ends, and the next one is read as usual. */
export class JsonLines {
  private pieces: Buffer[] = [];
  private length = 0;
  /** The start of the line, once that is over the limit. */
  private start: string | undefined;

  constructor(
    private readonly listener: LineListener,
    private readonly limit = MAX_MESSAGE_BYTES,
  ) {}

  push(chunk: Buffer): void {
    let from = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, from)) >= 0; from = end + 1) {
      this.add(chunk.subarray(from, end));
      this.endLine();
    }
    if (from < chunk.length) this.add(chunk.subarray(from));
  }

  /** Also for the end of the input, since its last line may lack a line break. */
  endLine(): void {
    const { start } = this;
    const text = Buffer.concat(this.pieces).toString();
    [this.pieces, this.length, this.start] = [[], 0, undefined];
    if (start !== undefined) this.listener.tooLarge(idIn(start, text));
    else if (/\S/.test(text)) this.listener.line(text);
  }

  private add(piece: Buffer): void {
    this.pieces.push(piece);
    this.length += piece.length;
    if (this.length <= this.limit) return;
    const kept = Buffer.concat(this.pieces);
    this.start ??= kept.toString('utf8', 0, END_BYTES);
    this.pieces = [Buffer.from(kept.subarray(-END_BYTES))];
  }
}

/** The id of a message that cannot be parsed. It stands before or after the parameters, depending on the sender. */
export function idIn(start: string, end = start): MessageId | undefined {
  const [, written = ''] = ID_AT_START.exec(start.slice(0, END_BYTES)) ?? ID_AT_END.exec(end.slice(-END_BYTES)) ?? [];
  const id = parseJson(written);
  return typeof id === 'string' || typeof id === 'number' ? id : undefined;
}
