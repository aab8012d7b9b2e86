import stripAnsi from 'strip-ansi';
import { wellFormed } from '../../engines/turns';

/** What moves the cursor or erases. Clearing the whole screen is ignored, since the scrollback keeps that text. */
// eslint-disable-next-line no-control-regex -- These are the characters that a terminal acts on.
const CONTROL = /\r*\n|\r+|\x08|\x1b\[(\d*)([A-GJK])/g;
/** Programs move far to the right to find the edge of the screen. */
const WIDEST = 500;

/** Output as a terminal leaves it: without colours, and with the last state of whatever redraws itself. */
export function asItLooks(output: string): string {
  const screen = new Screen();
  let at = 0;
  for (const { 0: control, 1: count, 2: letter, index } of output.matchAll(CONTROL)) {
    screen.write(stripAnsi(output.slice(at, index)));
    at = index + control.length;
    if (control.endsWith('\n')) screen.endLine(control);
    else screen.obey(letter ?? (control === '\b' ? 'D' : 'G'), Number(count ?? 0));
  }
  screen.write(stripAnsi(output.slice(at)));
  return wellFormed(screen.text());
}

interface Line {
  cells: string[];
  /** As it was written, so that a file's CRLF reads as that. */
  end: string;
}

/** Lines that never wrap, and a cursor. */
class Screen {
  private line: Line = { cells: [], end: '' };
  private readonly lines = [this.line];
  private row = 0;
  private column = 0;

  write(text: string): void {
    const { cells } = this.line;
    for (const character of text) {
      while (cells.length < this.column) cells.push(' ');
      cells[this.column++] = character;
    }
  }

  endLine(end: string): void {
    this.line.end = end;
    if (this.row === this.lines.length - 1) this.lines.push({ cells: [], end: '' });
    this.move(1, 0);
  }

  /** `letter` ends a control sequence of ECMA-48, and `count` is its parameter. */
  obey(letter: string, count: number): void {
    const { column, line } = this;
    const steps = Math.max(1, count);
    const moves: Partial<Record<string, [rows: number, column: number]>> = {
      A: [-steps, column],
      B: [steps, column],
      C: [0, column + steps],
      D: [0, column - steps],
      E: [steps, 0],
      F: [-steps, 0],
      G: [0, steps - 1],
    };
    const move = moves[letter];
    if (move) this.move(...move);
    else if (count === 0) line.cells.splice(column);
    else if (letter === 'K' && count === 1) line.cells.fill(' ', 0, column + 1);
    else if (letter === 'K') line.cells.splice(0);
    if (letter === 'J' && count === 0) {
      this.lines.splice(this.row + 1);
      line.end = '';
    }
  }

  /** Without the erased lines below the cursor. */
  text(): string {
    const last = this.lines.findLastIndex(({ cells }, row) => cells.length > 0 || row === this.row);
    const kept = this.lines.slice(0, last + 1);
    return kept.map(({ cells, end }, row) => cells.join('') + (row < last || cells.length > 0 ? end : '')).join('');
  }

  private move(rows: number, column: number): void {
    this.row = Math.max(0, Math.min(this.lines.length - 1, this.row + rows));
    this.line = this.lines[this.row] ?? this.line;
    this.column = Math.max(0, Math.min(column, Math.max(WIDEST, this.line.cells.length)));
  }
}
