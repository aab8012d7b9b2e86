import { structuredPatch } from 'diff';
import type { FileDiff } from '../../../src/permissions/action';

export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap';
  text: string;
}

/** Comparing takes time with the square of this. Past it the change is shown as a rewrite. */
const MOST_EDITS = 1000;

function linesOf(text: string, kind: DiffLine['kind']): DiffLine[] {
  return text === ''
    ? []
    : text
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)
        .map((line) => ({ kind, text: line }));
}

/** A fragment seldom ends in a line break, and its last line must not count as changed for that. */
function terminated(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`;
}

export function diffLines({ oldText = '', newText }: FileDiff): DiffLine[] {
  const options = { context: 2, maxEditLength: MOST_EDITS };
  const patch = structuredPatch('', '', terminated(oldText), terminated(newText), '', '', options);
  if (!patch) return [...linesOf(oldText, 'removed'), ...linesOf(newText, 'added')];
  return patch.hunks.flatMap((hunk, index) => {
    const lines = hunk.lines.map((line): DiffLine => {
      const kind = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'same';
      return { kind, text: line.slice(1).replace(/\r$/, '') };
    });
    return index === 0 ? lines : [{ kind: 'gap', text: '' }, ...lines];
  });
}
