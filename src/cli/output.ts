import stripAnsi from 'strip-ansi';
import type { Disposable } from '../system/disposable';

/** Text from agents must not move the cursor or restyle the terminal, least of all beside a permission prompt. */
export function printable(text: string): string {
  return stripAnsi(text).replace(/(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, (c) => (c === '\r' ? '' : '\uFFFD'));
}

/** The result, on stdout. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

let held: string[] | undefined;

/** Progress and trouble, on stderr. */
export function tell(text: string): void {
  if (held) held.push(text);
  else process.stderr.write(`${printable(text)}\n`);
}

/** Keeps progress back while a person is typing an answer. */
export function holdOutput(): Disposable {
  const lines: string[] = (held = []);
  return {
    dispose() {
      held = undefined;
      for (const line of lines) tell(line);
    },
  };
}

export function table(rows: string[][]): string {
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
