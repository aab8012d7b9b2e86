import { writeFileSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { ZodType } from 'zod';
import { Emitter } from '../system/emitter';
import { messageOf } from '../system/errors';
import { readIfPresent, syncFolder } from './files';
import { History } from './history';
import { FORMAT, header, readLines, StoreError, type Place, type StoredEvent } from './journal-lines';
import { PRIVATE_DIR, PRIVATE_FILE } from './layout';

export { StoreError };

const COMPACT_AT = 2 * 1024 * 1024;
const NEWLINE = 0x0a;
/** A journal at rest holds no file open, so that of a past run can simply be forgotten. */
const IDLE_MS = 1000;

/** One part of the state: its events, and how each changes it. A state of plain data, maps and sets is kept in snapshots. */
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

/** An append-only JSONL file of events. Events of one turn of the event loop, or from during a flush, share the next one. */
export class Journal {
  /** Emits once, when a write fails. Nothing is recorded after that. */
  readonly onFailure = new Emitter<StoreError>();
  private failure: StoreError | undefined;
  private unwritten = '';
  /** New events in a file of an earlier format get a header of their own, so that an earlier Cadre refuses the file. */
  private hasOwnHeader = false;
  private lastFlush: Promise<void> = Promise.resolve();
  private readonly stored = new Map<string, StoredEvent[]>();

  private handle: fs.FileHandle | undefined;
  private idle: NodeJS.Timeout | undefined;

  private constructor(
    readonly file: string,
    private readonly history: History,
    private readonly damaged: Place[],
    private size: number,
    private readonly compactAt: number,
  ) {}

  /** Past `compactAt` bytes the file moves into its history, and a new one begins. */
  static async open(file: string, compactAt = COMPACT_AT): Promise<Journal> {
    const bytes = await readIfPresent(file);
    const { after, format, events, damage } = readLines(bytes, file);
    const history = await History.open(file, after);
    const journal = new Journal(file, history, [...history.damage, ...damage], bytes.length, compactAt);
    journal.hasOwnHeader = format === FORMAT;
    for (const event of events) {
      if (!journal.stored.get(event.part)?.push(event)) journal.stored.set(event.part, [event]);
    }
    if (bytes.length === 0) await fs.mkdir(path.dirname(file), PRIVATE_DIR);
    // A torn last line must not swallow the next record.
    else if (bytes.at(-1) !== NEWLINE) await journal.append('\n');
    return journal;
  }

  /** Says where the journal could not be read, if anywhere. Ask once every part is folded. */
  get damage(): string | undefined {
    const files = [...new Set(this.damaged.map(({ file }) => file))].map((file) => {
      const lines = this.damaged.flatMap((place) => (place.file === file ? (place.line ?? []) : []));
      const [first, ...more] = lines.sort((a, b) => a - b);
      if (first === undefined) return `${file} is damaged or missing.`;
      return `${file} is damaged at ${more.length > 0 ? `${lines.length} lines, from line` : 'line'} ${first}.`;
    });
    return files.length > 0 ? `${files.join(' ')} Everything else was loaded, and nothing was deleted.` : undefined;
  }

  /** Folds the stored events of one part, and records its new ones. Call it once for each part. */
  ledger<State, Event>(fold: Fold<State, Event>): Ledger<State, Event> {
    const replay = (state: State, events: StoredEvent[]): void => {
      for (const { file, line, at, event } of events) {
        const parsed = fold.event.safeParse(event);
        if (parsed.success) fold.apply(state, parsed.data, at);
        else this.damaged.push({ file, line });
      }
    };
    const state = this.history.stateOf(fold.name, () => fold.initial(), replay);
    replay(state, this.stored.get(fold.name) ?? []);
    this.stored.delete(fold.name);
    return {
      state,
      record: (event) => {
        if (this.failure) return Promise.reject(this.failure);
        const at = Date.now();
        // First, so that an event that cannot be written changes nothing.
        const line = `{"at":${at},"${fold.name}":${JSON.stringify(event)}}\n`;
        fold.apply(state, event, at);
        return this.append(line);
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
    await Promise.all([this.release(), this.history.settled()]);
  }

  private async release(): Promise<void> {
    const { handle } = this;
    clearTimeout(this.idle);
    this.handle = undefined;
    // All that was written is flushed, so a failure to close loses nothing.
    await Promise.allSettled([handle?.close()]);
  }

  private append(text: string): Promise<void> {
    if (this.unwritten === '') this.lastFlush = this.lastFlush.then(() => setImmediate()).then(() => this.flush());
    this.unwritten += text;
    return this.lastFlush;
  }

  private async flush(): Promise<void> {
    const text = this.unwritten;
    this.unwritten = '';
    clearTimeout(this.idle);
    try {
      if (this.size > this.compactAt) await this.compact();
      await this.write(text);
      this.idle = setTimeout(() => void this.release(), IDLE_MS).unref();
    } catch (cause) {
      const advice = 'Work is paused. Fix the cause, then reload the window or start Cadre again.';
      this.failure = new StoreError(`Cadre cannot write ${this.file}: ${messageOf(cause)}. ${advice}`, { cause });
      this.onFailure.emit(this.failure);
      throw this.failure;
    }
  }

  private async compact(): Promise<void> {
    await this.release();
    await this.history.take(this.file);
    this.size = 0;
  }

  private async write(text: string): Promise<void> {
    const isNew = this.size === 0;
    const bytes = Buffer.from(
      isNew || (!this.hasOwnHeader && text !== '\n') ? header(this.history.length) + text : text,
    );
    this.hasOwnHeader ||= text !== '\n';
    this.handle ??= await fs.open(this.file, 'a', PRIVATE_FILE);
    // Only the flush waits for the disk. Handing the write to another thread would cost more than the write.
    writeFileSync(this.handle.fd, bytes);
    await this.handle.datasync();
    this.size += bytes.length;
    if (isNew) await syncFolder(path.dirname(this.file));
  }
}
