import { isRecord, parseJson } from '../system/json';

/** Raise it when an older Cadre would misread what this one writes. */
export const FORMAT = 3;

const NEWLINE = 0x0a;

export class StoreError extends Error {}

export interface Place {
  file: string;
  /** From 1. Absent when the whole file is meant. */
  line?: number;
}

export interface StoredEvent extends Place {
  part: string;
  at: number;
  event: unknown;
}

export interface JournalLines {
  /** How many files of history came before this one. */
  after: number;
  /** That of its last header. */
  format?: number;
  events: StoredEvent[];
  damage: Place[];
}

export function header(after: number): string {
  return `${JSON.stringify({ format: FORMAT, ...(after > 0 && { after }) })}\n`;
}

/** Reads whatever can be read. Only a later format is refused. */
export function readLines(bytes: Buffer, file: string): JournalLines {
  const read: JournalLines = { after: 0, events: [], damage: [] };
  for (let start = 0, line = 1; start < bytes.length; line++) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    // Trimming also drops the byte order mark and the carriage returns that an editor may have added.
    const text = bytes.toString('utf8', start, end).trim();
    start = end + 1;
    if (text !== '' && !take(parseJson(text), { file, line }, read)) read.damage.push({ file, line });
  }
  return read;
}

function take(record: unknown, place: Place, read: JournalLines): boolean {
  if (!isRecord(record)) return false;
  const { format, after, at } = record;
  if (typeof format === 'number') {
    if (format > FORMAT)
      throw new StoreError(`${place.file} was written by a newer Cadre (format ${format}). Update Cadre to open it.`);
    read.format = format;
    if (typeof after === 'number') read.after = after;
    return true;
  }
  const [part, event] = Object.entries(record).find(([, value]) => isRecord(value)) ?? [];
  if (part === undefined || typeof at !== 'number') return false;
  read.events.push({ ...place, part, at, event });
  return true;
}
