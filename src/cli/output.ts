import stripAnsi from 'strip-ansi';
import { escapeControls, replaceControls } from '../system/controls';
import type { Disposable } from '../system/disposable';

/** Text from agents must not move the cursor or restyle the terminal, least of all beside a permission prompt. */
export function printable(text: string): string {
  return replaceControls(stripAnsi(text));
}

/** The result, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${escapeControls(JSON.stringify(value, null, 2))}\n`);
}

const ERASE_LINE = '\r\x1b[2K';
let held: string[] | undefined;
let status = '';

/** Progress and trouble, on stderr. */
export function tell(text: string): void {
  if (held) held.push(text);
  else process.stderr.write(`${status && ERASE_LINE}${printable(text)}\n${status}`);
}

/** On a terminal, one line that stays below the progress and is redrawn in place. Empty text removes it. */
export function showStatus(text: string): void {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return;
  // With wrapping off, a long line is cut at the edge, however wide its characters are.
  status = text && `\x1b[?7l\x1b[2m${printable(text).replace(/\s/g, ' ')}\x1b[0m\x1b[?7h`;
  if (!held) process.stderr.write(ERASE_LINE + status);
}

/** Keeps progress back while a person is typing an answer. */
export function holdOutput(): Disposable {
  const lines: string[] = (held = []);
  if (status) process.stderr.write(ERASE_LINE);
  return {
    dispose() {
      held = undefined;
      for (const line of lines) tell(line);
    },
  };
}

export function table(cells: string[][]): string {
  // A line break in a cell would pass for another row.
  const rows = cells.map((row) => row.map((cell) => printable(cell).replace(/[\n\t]/g, ' ')));
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}
