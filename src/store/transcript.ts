import fs from 'node:fs';
import path from 'node:path';
import { Emitter } from '../system/emitter';
import { isRecord, parseJson } from '../system/json';
import { PRIVATE_DIR, PRIVATE_FILE } from './layout';
import { linesBackward } from './lines-backward';
import type { TranscriptPage, TranscriptRecord } from './transcript-record';

/** Streamed chunks within this time become one record, and one delta for the views. */
const FLUSH_MS = 40;
/** For text that is added to an entry while no view shows it. */
const UNWATCHED_FLUSH_MS = 500;
const RECORD_START = /^\{"n":(\d+),/;

/** One agent's chat: an append-only file that is read from its end, so that opening it costs one page. */
export class Transcript<E extends { text: string }> {
  readonly onRecords = new Emitter<TranscriptRecord<E>[]>();
  private unwritten: TranscriptRecord<E>[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isUrgent = false;
  private next: number | undefined;
  private written = false;

  constructor(
    readonly file: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Returns the new entry's number. */
  add(entry: E): number {
    const n = this.count();
    this.next = n + 1;
    this.push({ n, add: entry });
    return n;
  }

  set(n: number, fields: Partial<E>): void {
    this.push({ n, set: fields });
  }

  append(n: number, text: string): void {
    const last = this.unwritten.at(-1);
    if (last?.n === n && 'append' in last) last.append += text;
    else if (last?.n === n && 'add' in last) last.add = { ...last.add, text: last.add.text + text };
    else this.push({ n, append: text });
  }

  /** Synchronous, so that no record can fall between a page and the deltas that follow it. */
  page(limit: number, before = this.count()): TranscriptPage<E> {
    this.flush();
    const first = Math.max(0, Math.min(before, this.count()) - limit);
    const records: TranscriptRecord<E>[] = [];
    for (const record of this.recordsBackward((n) => n < before)) {
      if (record.n >= first) records.push(record);
      if (record.n <= first && 'add' in record) break;
    }

    return { entries: folded(records.reverse()), ...(first > 0 && { earlier: first }) };
  }

  /** Every entry, each as soon as all of it has been read. What is written meanwhile is left out. */
  *newestFirst(): Generator<{ n: number; entry: E }, void> {
    this.flush();
    const unfinished = new Map<number, TranscriptRecord<E>[]>();
    for (const record of this.recordsBackward(() => true)) {
      const records = unfinished.get(record.n) ?? [];
      records.push(record);
      unfinished.set(record.n, records);
      if (!('add' in record)) continue;
      unfinished.delete(record.n);
      yield* folded(records.reverse());
    }
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.isUrgent = false;
    const records = this.unwritten;
    if (records.length === 0) return;
    this.unwritten = [];
    try {
      if (!this.written) fs.mkdirSync(path.dirname(this.file), PRIVATE_DIR);
      // The first write starts a new line, in case the file's last one was torn.
      const lines = records.map((record) => `${JSON.stringify(record)}\n`).join('');
      fs.appendFileSync(this.file, this.written ? lines : `\n${lines}`, { mode: PRIVATE_FILE });
      this.written = true;
    } catch (error) {
      this.written = false;
      this.onError(error);
    }
    this.onRecords.emit(records);
  }

  private count(): number {
    if (this.next !== undefined) return this.next;
    let highest = -1;
    for (const record of this.recordsBackward(() => true)) {
      highest = Math.max(highest, record.n);
      if ('add' in record) break;
    }
    return (this.next = highest + 1);
  }

  private *recordsBackward(wanted: (n: number) => boolean): Generator<TranscriptRecord<E>, void> {
    for (const line of linesBackward(this.file)) {
      const n = RECORD_START.exec(line)?.[1];
      if (n === undefined || !wanted(Number(n))) continue;
      const record = parseJson(line);
      if (this.isWhole(record)) yield record;
    }
  }

  private isWhole(record: unknown): record is TranscriptRecord<E> {
    if (!isRecord(record)) return false;
    if (isRecord(record.add)) return typeof record.add.text === 'string';
    return isRecord(record.set) || typeof record.append === 'string';
  }

  private push(record: TranscriptRecord<E>): void {
    this.unwritten.push(record);
    if (this.isUrgent) return;
    this.isUrgent = this.onRecords.isHeard || !('append' in record);
    if (this.timer && !this.isUrgent) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), this.isUrgent ? FLUSH_MS : UNWATCHED_FLUSH_MS);
  }
}

function folded<E extends { text: string }>(records: TranscriptRecord<E>[]): TranscriptPage<E>['entries'] {
  const entries = new Map<number, E>();
  for (const record of records) {
    const entry = entries.get(record.n);
    if ('add' in record) entries.set(record.n, record.add);
    else if (entry && 'set' in record) Object.assign(entry, record.set);
    else if (entry && 'append' in record) entry.text += record.append;
  }
  return [...entries].map(([n, entry]) => ({ n, entry }));
}
