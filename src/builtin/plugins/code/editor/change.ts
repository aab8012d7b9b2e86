import type { FileDiff } from '../../../../permissions/action';
import { lineAt } from './lines';
import { viewLines } from './view';

/** Diffs are stored with the conversation, so a larger file gives only the changed part. */
const WHOLE_FILE_LENGTH = 100_000;
const CONTEXT_LINES = 4;
const SNIPPET_LENGTH = 4000;

export function diffOf(path: string, before: string | undefined, after: string): FileDiff {
  if (before === undefined) return { path, newText: after };
  if (before.length <= WHOLE_FILE_LENGTH) return { path, oldText: before, newText: after };
  const { head, tail } = unchangedEnds(before, after);
  const margin = CONTEXT_LINES * 100;
  const part = (text: string): string => text.slice(Math.max(0, head - margin), text.length - tail + margin);
  return { path, oldText: part(before), newText: part(after) };
}

/** The changed lines as they now are, with a few around them. */
export function snippetOf(before: string, after: string): string {
  const { head, tail } = unchangedEnds(before, after);
  const first = Math.max(1, lineAt(after, head) - CONTEXT_LINES);
  return viewLines(after, [first, lineAt(after, after.length - tail) + CONTEXT_LINES], SNIPPET_LENGTH);
}

function unchangedEnds(before: string, after: string): { head: number; tail: number } {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { head, tail };
}
