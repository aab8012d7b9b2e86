import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../../system/errors';
import { outputFileIn } from '../../long-result';
import type { ToolContext } from '../../tool';
import { asItLooks } from './screen';

const BATCH_LENGTH = 256 * 1024;
/** Keeps a command that never stops printing from filling the disk. */
const MAX_FILE_LENGTH = 2 ** 30;

/** The output of one command or cell. Memory holds only the head and tail of what is unread; a file has it all. */
export class OutputLog {
  private readonly file: string;
  private head = '';
  private tail = '';
  private unread = 0;
  private unsaved = '';
  private saved = 0;
  private fileProblem: string | undefined;
  private card: { output: ToolContext['output']; shown: number; unfinished: string } | undefined;

  constructor(
    stateDir: string,
    private readonly limit: number,
  ) {
    this.file = outputFileIn(stateDir);
  }

  get hasUnread(): boolean {
    return this.unread > 0;
  }

  add(text: string): void {
    const room = Math.max(0, Math.ceil(this.limit / 2) - this.head.length);
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    if (this.tail.length > 2 * this.limit) this.tail = this.tail.slice(-this.limit);
    this.unread += text.length;
    this.unsaved += text;
    if (this.unsaved.length > BATCH_LENGTH) this.save();
    this.show(text);
  }

  /** Until the next `read`, a card gets each line as it is finished, up to the limit. */
  showOn(context: ToolContext): void {
    this.card = { output: (text) => context.output(text), shown: 0, unfinished: '' };
    if (this.unread <= this.limit) this.show(this.head + this.tail);
    else this.card.output(asItLooks(this.head) + this.gapAndTail());
  }

  /** What came since the last read, as plain text. */
  read(): string {
    const rest = this.unread <= this.limit ? undefined : this.gapAndTail();
    const text = rest === undefined ? asItLooks(this.head + this.tail) : asItLooks(this.head) + rest;
    const { card } = this;
    const unshown = card && asItLooks(card.unfinished) + (card.shown > this.limit ? (rest ?? '') : '');
    if (unshown) card.output(unshown);
    this.head = this.tail = '';
    this.unread = 0;
    this.card = undefined;
    return text;
  }

  /** A card cannot take text back, and a line may still be redrawn until it ends. */
  private show(text: string): void {
    if (!this.card) return;
    const part = text.slice(0, Math.max(0, this.limit - this.card.shown));
    this.card.shown += text.length;
    const end = part.lastIndexOf('\n') + 1;
    const lines = end > 0 ? asItLooks(this.card.unfinished + part.slice(0, end)) : '';
    this.card.unfinished = (end > 0 ? '' : this.card.unfinished) + part.slice(end);
    // Also when empty: a progress bar is a sign of life.
    if (text) this.card.output(lines);
  }

  private gapAndTail(): string {
    this.save();
    const tail = this.tail.slice(-Math.floor(this.limit / 2));
    const where = this.fileProblem ?? `The whole output is in ${this.file}`;
    return `\n[… ${this.unread - this.head.length - tail.length} characters left out. ${where} …]\n${asItLooks(tail)}`;
  }

  /** Writes synchronously: a pty cannot be paused from here, so a queue of writes would grow without bound. */
  private save(): void {
    const batch = this.unsaved;
    this.unsaved = '';
    if (this.fileProblem) return;
    try {
      fs.mkdirSync(path.dirname(this.file), { recursive: true, mode: 0o700 });
      fs.appendFileSync(this.file, batch, { mode: 0o600 });
      this.saved += batch.length;
      if (this.saved > MAX_FILE_LENGTH) this.fileProblem = `The first gigabyte is in ${this.file}`;
    } catch (error) {
      this.fileProblem = `It could not be saved: ${messageOf(error)}`;
    }
  }
}

/** Puts a note on a line of its own after some output. */
export function withNote(output: string, note: string): string {
  return `${output}${output === '' || output.endsWith('\n') ? '' : '\n'}${note}`;
}
