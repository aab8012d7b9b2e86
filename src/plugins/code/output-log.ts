import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import stripAnsi from 'strip-ansi';
import type { ToolContext } from '../../agent/tool';
import { messageOf } from '../../system/errors';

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
  private card: { output: ToolContext['output']; shown: number } | undefined;

  constructor(
    stateDir: string,
    private readonly limit: number,
  ) {
    this.file = path.join(stateDir, 'output', `${randomBytes(6).toString('hex')}.log`);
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

  /** Until the next `read`, a card gets the output as it comes, up to the limit. */
  showOn(context: ToolContext): void {
    this.card = { output: (text) => context.output(text), shown: 0 };
    if (this.unread <= this.limit) this.show(this.head + this.tail);
    else this.card.output(this.head + this.gapAndTail());
  }

  /** What came since the last read, as plain text. */
  read(): string {
    const whole = this.unread <= this.limit;
    const rest = whole ? this.tail : this.gapAndTail();
    if (this.card && this.card.shown > this.limit) this.card.output(rest);
    const text = plain(this.head + rest);
    this.head = this.tail = '';
    this.unread = 0;
    this.card = undefined;
    return text;
  }

  private show(text: string): void {
    if (!this.card) return;
    const part = text.slice(0, Math.max(0, this.limit - this.card.shown));
    this.card.shown += text.length;
    if (part) this.card.output(part);
  }

  private gapAndTail(): string {
    this.save();
    const tail = this.tail.slice(-Math.floor(this.limit / 2));
    const where = this.fileProblem ?? `The whole output is in ${this.file}`;
    return `\n[… ${this.unread - this.head.length - tail.length} characters left out. ${where} …]\n${tail}`;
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

/** Without colours, and with only the last state of a line that redraws itself. */
function plain(output: string): string {
  const lines = stripAnsi(output).split('\n');
  const shown = lines.map((line) => line.slice(line.trimEnd().lastIndexOf('\r') + 1)).join('\n');
  // A cut may have split a surrogate pair, and model APIs refuse half of one.
  return Buffer.from(shown).toString();
}

/** Puts a note on a line of its own after some output. */
export function withNote(output: string, note: string): string {
  return `${output}${output === '' || output.endsWith('\n') ? '' : '\n'}${note}`;
}
