import type { ToolContext, ToolResult } from '../../../tool';
import { withNote } from '../output-log';

export const STILL_RUNNING = -1;
export const NOTHING_RUNS = 'No command is running.';

/** The output with a last line that tells how the command stands. The card, which has the output, gets that line too. */
export function commandResult(output: string, code: number, notes: string[], context: ToolContext): ToolResult {
  const hint = code === STILL_RUNNING ? ['It is still running. An empty command reads more; C-c interrupts it.'] : [];
  const status = `[${[`Exit code ${code}.`, ...hint, ...notes].join(' ')}]`;
  const text = withNote(output, status);
  if (output !== '' && code !== 0) context.output(text.slice(output.length));
  return { text, isError: code !== 0 && code !== STILL_RUNNING };
}
