import type { ProcessDefinition } from '../config/backends';
import { quoteCommand } from '../system/shell-line';

/**
 * The shell line that does what a process backend does with this text, for the gate. The program is the user's own,
 * but it may well run the text, as `sh` does. Nothing for one that never sees it.
 */
export function fedCommand(
  { command, args = [], input = 'stdin' }: Omit<ProcessDefinition, 'kind'>,
  text: string,
): string | undefined {
  if (input === 'none') return undefined;
  if (input === 'argument') return quoteCommand([command, ...args, text]);
  return `${quoteCommand([command, ...args])} <<< ${quoteCommand([text])}`;
}
