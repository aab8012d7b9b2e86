import stripAnsi from 'strip-ansi';

/** A tool's output as a terminal would leave it, without the code fence that some agents put around it. */
export function plainOutput(output: string): string {
  const text = stripAnsi(output).trimEnd();
  const unfenced = /^(`{3,})\w*\n([^]*)\n\1$/.exec(text)?.[2] ?? text;
  return unfenced
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .trimEnd();
}

/** The end of a text, or nothing if it is short enough to show whole. */
export function tailOf(text: string, lines: number): string | undefined {
  const tail = text
    .split('\n')
    .slice(-lines)
    .join('\n')
    .slice(-lines * 200);
  return tail.length < text.length ? tail : undefined;
}
