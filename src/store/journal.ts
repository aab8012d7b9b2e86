import fs from 'node:fs/promises';
import path from 'node:path';
import type { ZodType } from 'zod';
import { Emitter } from '../system/emitter';
import { codeOf, messageOf } from '../system/errors';
import { isRecord, parseJson } from '../system/json';
import { PRIVATE_DIR, PRIVATE_FILE } from './layout';

const FORMAT = 1;
/** A journal at rest holds no file open, so that of a past run can simply be forgotten. */
const IDLE_MS = 1000;

/** One part of the state: its events, and how each changes it. */
export interface Fold<State, Event> {
  /** The key that its events stand under in the journal. */
  name: string;
  event: ZodType<Event>;
  initial(): State;
  /** `at` is when it was recorded, in epoch milliseconds. */
  apply(state: State, event: Event, at: number): void;
}

export interface Ledger<State, Event> {
  readonly state: State;
  /** Changes `state` at once, so that checks cannot race, and resolves once the event is on disk. */
  record(event: Event): Promise<void>;
}

export class StoreError extends Error {}

/** An append-only JSONL file of events. Events recorded while a flush is under way share the next one. */
export class Journal {
  /** Emits once, when a write fails. Nothing is recorded after that. */
  readonly onFailure = new Emitter<StoreError>();
  /** The lines, from 1, that could not be read. They stay in the file. */
  readonly damagedLines: number[] = [];
  private failure: StoreError | undefined;
  private unwritten = '';
  private lastFlush: Promise<void> = Promise.resolve();
  private readonly stored = new Map<string, { line: number; at: number; event: unknown }[]>();

  private handle: fs.FileHandle | undefined;
  private idle: NodeJS.Timeout | undefined;

  private constructor(readonly file: string) {}

  static async open(file: string): Promise<Journal> {
    const text = await fs.readFile(file, 'utf8').catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT') return '';
      throw error;
    });
    const records = text.split('\n').map((line) => (line === '' ? {} : parseJson(line)));
    const format = isRecord(records[0]) ? records[0].format : undefined;
    if (typeof format === 'number' && format > FORMAT) {
      throw new StoreError(`${file} was written by a newer Cadre (format ${format}). Update Cadre to open it.`);
    }

    const journal = new Journal(file);
    records.forEach((record, index) => journal.keep(record, index + 1));
    if (text === '') {
      await fs.mkdir(path.dirname(file), PRIVATE_DIR);
      await journal.append(`${JSON.stringify({ format: FORMAT })}\n`);
      await syncFolder(path.dirname(file));
    } else if (!text.endsWith('\n')) {
      // A torn last line must not swallow the next record.
      await journal.append('\n');
    }
    return journal;
  }

  /** Folds the stored events of one part, and records its new ones. Call it once for each part. */
  ledger<State, Event>(fold: Fold<State, Event>): Ledger<State, Event> {
    const state = fold.initial();
    for (const { line, at, event } of this.stored.get(fold.name) ?? []) {
      const parsed = fold.event.safeParse(event);
      if (parsed.success) fold.apply(state, parsed.data, at);
      else this.damagedLines.push(line);
    }
    this.stored.delete(fold.name);
    return {
      state,
      record: (event) => {
        if (this.failure) return Promise.reject(this.failure);
        const at = Date.now();
        fold.apply(state, event, at);
        return this.append(`${JSON.stringify({ at, [fold.name]: event })}\n`);
      },
    };
  }

  /** Resolves when all that was recorded so far is on disk, or has failed to get there. */
  async settled(): Promise<void> {
    await Promise.allSettled([this.lastFlush]);
  }

  async close(): Promise<void> {
    this.failure ??= new StoreError('Cadre is shutting down.');
    await this.settled();
    await this.release();
  }

  private async release(): Promise<void> {
    const { handle } = this;
    clearTimeout(this.idle);
    this.handle = undefined;
    // All that was written is flushed, so a failure to close loses nothing.
    await Promise.allSettled([handle?.close()]);
  }

  private keep(record: unknown, line: number): void {
    if (!isRecord(record)) {
      this.damagedLines.push(line);
      return;
    }
    for (const [name, event] of Object.entries(record)) {
      if (!isRecord(event)) continue;
      const events = this.stored.get(name) ?? [];
      this.stored.set(name, events);
      events.push({ line, at: Number(record.at), event });
    }
  }

  private append(text: string): Promise<void> {
    if (this.unwritten === '') this.lastFlush = this.lastFlush.then(() => this.flush());
    this.unwritten += text;
    return this.lastFlush;
  }

  private async flush(): Promise<void> {
    const text = this.unwritten;
    this.unwritten = '';
    clearTimeout(this.idle);
    try {
      this.handle ??= await fs.open(this.file, 'a', PRIVATE_FILE);
      await this.handle.appendFile(text);
      await this.handle.datasync();
      this.idle = setTimeout(() => void this.release(), IDLE_MS).unref();
    } catch (cause) {
      const advice = 'Work is paused. Fix the cause, then reload the window or start Cadre again.';
      this.failure = new StoreError(`Cadre cannot write ${this.file}: ${messageOf(cause)}. ${advice}`, { cause });
      this.onFailure.emit(this.failure);
      throw this.failure;
    }
  }
}

/** A new file survives a power cut only once its folder is synced. Windows cannot open a folder. */
async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await fs.open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}
