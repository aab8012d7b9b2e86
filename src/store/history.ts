import fs from 'node:fs/promises';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { rename } from '../system/rename';
import { replaceFile, syncFolder, unlessMissing } from './files';
import { readLines, type Place, type StoredEvent } from './journal-lines';
import { PRIVATE_DIR } from './layout';
import { pack, unpack } from './packed-lines';
import { freeze, readSnapshot, thaw, writeSnapshot, type Part } from './snapshot';

const NUMBERED = /^(\d+)\.jsonl(?:\.gz)?$/;

/** What a journal held before it was compacted: its earlier files, whole and packed, and a snapshot of their state. */
export class History {
  readonly damage: Place[] = [];
  /** How many files it has. */
  length = 0;
  /** The state after the files that there were when it was opened. */
  private snapshot = { length: 0, parts: new Map<string, Part>() };
  private saving: Promise<unknown> = Promise.resolve();
  private isSaveDue = false;

  private constructor(private readonly folder: string) {}

  /** `expected`: how many files the journal says came before it. Opening changes nothing on disk. */
  static async open(journal: string, expected: number): Promise<History> {
    const history = new History(path.join(path.dirname(journal), 'history'));
    const names = await unlessMissing(fs.readdir(history.folder), []);
    if (names.length > 0) history.snapshot = (await readSnapshot(history.snapshotFile)) ?? history.snapshot;
    const numbers = [...new Set(names.map((name) => Number(NUMBERED.exec(name)?.[1] ?? 0)))].sort((a, b) => a - b);
    history.length = history.snapshot.length;
    for (const number of numbers) {
      if (number <= history.length) continue;
      history.skipTo(number - 1);
      await history.read(++history.length, names);
    }
    history.skipTo(expected);
    history.snapshot.length = history.length;
    return history;
  }

  /** The state of one part at the end of the history. */
  stateOf<State>(name: string, initial: () => State, replay: (state: State, events: StoredEvent[]) => void): State {
    const { frozen, events = [] } = this.snapshot.parts.get(name) ?? {};
    const state = frozen ? thaw<State>(frozen) : initial();
    replay(state, events);
    const refrozen = events.length > 0 && freeze(state);
    if (refrozen) {
      this.snapshot.parts.set(name, { frozen: refrozen, events: [] });
      this.saveSoon();
    }
    return state;
  }

  /** One rename makes the journal's file the history's next. No step after it can lose a line. */
  async take(journal: string): Promise<void> {
    await fs.mkdir(this.folder, PRIVATE_DIR);
    await rename(journal, this.fileOf(this.length + 1));
    this.length++;
    await Promise.all([syncFolder(this.folder), syncFolder(path.dirname(journal))]);
    // A file that cannot be packed, as on a full disk, is read as it is and tried again next time.
    await Promise.allSettled([this.packAll()]);
  }

  async settled(): Promise<void> {
    await this.saving;
  }

  private get snapshotFile(): string {
    return path.join(this.folder, 'snapshot.bin');
  }

  private fileOf(number: number): string {
    return path.join(this.folder, `${String(number).padStart(6, '0')}.jsonl`);
  }

  private skipTo(length: number): void {
    if (length <= this.length) return;
    this.damage.push({ file: `${this.fileOf(this.length + 1)}.gz` });
    this.length = length;
  }

  private async read(number: number, names: string[]): Promise<void> {
    const isPacked = !names.includes(path.basename(this.fileOf(number)));
    const file = this.fileOf(number) + (isPacked ? '.gz' : '');
    const bytes = await fs.readFile(file);
    const { lines, isWhole } = isPacked ? await unpack(bytes) : { lines: bytes, isWhole: true };
    const { events, damage } = readLines(lines, file);
    for (const place of isWhole ? damage : [{ file }]) this.damage.push(place);
    const { parts } = this.snapshot;
    for (const event of events) {
      if (!parts.get(event.part)?.events.push(event)) parts.set(event.part, { events: [event] });
    }
  }

  private async packAll(): Promise<void> {
    for (const name of await fs.readdir(this.folder)) {
      if (!NUMBERED.test(name) || name.endsWith('.gz')) continue;
      const file = path.join(this.folder, name);
      await replaceFile(`${file}.gz`, await pack(await fs.readFile(file)));
      await fs.rm(file);
    }
  }

  /** Parts are folded one after another, and share one write. A file that is put right must be read again. */
  private saveSoon(): void {
    if (this.isSaveDue || this.damage.some(({ line }) => line === undefined)) return;
    this.isSaveDue = true;
    const saved = this.saving.then(async () => {
      await setImmediate();
      this.isSaveDue = false;
      await writeSnapshot(this.snapshotFile, this.snapshot);
    });
    this.saving = Promise.allSettled([saved]);
  }
}
