import { Terminal, type IBuffer } from '@xterm/headless';
import type { TerminalSize } from '../../system/child';
import { Emitter } from '../../system/emitter';

const SCROLLBACK_ROWS = 2000;

/** The visible part of a screen at one moment. */
export interface View {
  lines: string[];
  /** `row` counts from the top of the scrollback. */
  cursor: { row: number; column: number; textBefore: string };
}

/** What a program's output looks like on a terminal. */
export class Screen {
  /** Its text has changed. Colours and a moving cursor do not count. */
  readonly changed = new Emitter();
  /** What a terminal says to the program's queries. */
  readonly answered = new Emitter<string>();
  private shown = '';
  private undrawn = 0;
  private readonly xterm = new Terminal({ allowProposedApi: true, scrollback: SCROLLBACK_ROWS, logLevel: 'off' });

  constructor() {
    this.xterm.onData((answer) => this.answered.emit(answer));
    this.xterm.onWriteParsed(() => this.compare());
  }

  get bracketsPastes(): boolean {
    return this.xterm.modes.bracketedPasteMode;
  }

  get isFullScreen(): boolean {
    return this.buffer.type === 'alternate';
  }

  write(data: string): void {
    this.undrawn++;
    this.xterm.write(data, () => this.undrawn--);
  }

  /** Resolves once all that was written shows. */
  async drawn(): Promise<void> {
    if (this.undrawn > 0) await new Promise<void>((resolve) => this.xterm.write('', resolve));
  }

  resize({ columns, rows }: TerminalSize): void {
    if (columns > 0 && rows > 0) this.xterm.resize(columns, rows);
  }

  view(): View {
    const { baseY, cursorX: column, cursorY } = this.buffer;
    const row = baseY + cursorY;
    const textBefore = this.buffer.getLine(row)?.translateToString(false, 0, column) ?? '';
    return { lines: this.linesFrom(baseY), cursor: { row, column, textBefore } };
  }

  /** The visible rows, and up to `scrollback` above them. */
  text(scrollback: number): string {
    return this.linesFrom(Math.max(0, this.buffer.baseY - scrollback)).join('\n');
  }

  /** Returns what reads, once, the text that has appeared since this call. Of a full-screen program that is all. */
  mark(): () => string {
    const { type, baseY, cursorY } = this.buffer;
    const before = this.linesFrom(0);
    const visible = this.linesFrom(baseY);
    const top = type === 'normal' ? this.xterm.registerMarker(-cursorY) : undefined;
    return () => {
      const row = top?.line ?? -1;
      top?.dispose();
      if (this.isFullScreen) return this.text(0);
      if (row >= 0) return linesAfter(visible, this.linesFrom(row));
      // The marked row was erased, or has left the scrollback, and then all that is left is new.
      return linesAfter(this.buffer.baseY < SCROLLBACK_ROWS ? before : [], this.linesFrom(0));
    };
  }

  private get buffer(): IBuffer {
    return this.xterm.buffer.active;
  }

  /** Rows that the terminal wrapped are joined again. */
  private linesFrom(first: number): string[] {
    const { buffer } = this;
    const lines: string[] = [];
    for (let y = first; y < buffer.length; y++) {
      const row = buffer.getLine(y);
      const start = row?.isWrapped ? (lines.pop() ?? '') : '';
      lines.push(start + (row?.translateToString(true) ?? ''));
    }
    const trimmed = lines.map((line) => line.trimEnd());
    return trimmed.slice(0, trimmed.findLastIndex(Boolean) + 1);
  }

  /** Counts rows up from the last that has text, so that the blank one which Enter scrolls in is no change. */
  private compare(): void {
    const { buffer } = this;
    let last = buffer.length - 1;
    while (last >= 0 && !buffer.getLine(last)?.translateToString(true).trim()) last--;
    const shown = this.linesFrom(Math.max(0, last - 2 * this.xterm.rows)).join('\n');
    if (shown === this.shown) return;
    this.shown = shown;
    this.changed.emit();
  }
}

function linesAfter(before: string[], now: string[]): string {
  const first = now.findIndex((line, index) => line !== before[index]);
  return first < 0 ? '' : now.slice(first).join('\n');
}
