import { createHash } from 'node:crypto';
import type { Git } from './git';

/** Lines count from 1. With a count of 0, `start` is the line after which the other side's lines stand. */
export interface Span {
  start: number;
  count: number;
}

export interface Hunk {
  /** The same for as long as the hunk does the same to the same place in the base. */
  id: string;
  old: Span;
  new: Span;
  removed: string[];
  added: string[];
}

export interface Side {
  mode: string;
  object: string;
}

export interface ChangedFile {
  /** From the repository's root. */
  path: string;
  /** Absent for a new file. */
  old?: Side;
  /** Absent for a deleted file. */
  new?: Side;
  /** A file with no lines to show, such as a binary one, has a single hunk with none. */
  hunks: Hunk[];
}

const NOWHERE: Span = { start: 0, count: 0 };
export const SUBMODULE_MODE = '160000';

/** What differs between two trees or commits, in hunks with no context. */
export async function diff(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const common = ['diff-tree', '-r', '--no-renames', from, to];
  const [fields, patch] = await Promise.all([
    git.list(...common, '-z'),
    git.text('-c', 'core.bigFileThreshold=2m', ...common, '-p', '-U0', '--no-ext-diff', '--no-textconv'),
  ]);
  // Not a multi-line pattern, for which a carriage return within a line would start a new one.
  const sections = `\n${patch}`.split('\ndiff --git ').slice(1);
  const files: ChangedFile[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [oldMode = '', newMode = '', oldObject = '', newObject = '', status] = (fields[at] ?? '').slice(1).split(' ');
    const path = fields[at + 1] ?? '';
    // A file that became a link is printed as a deletion and an addition.
    const own = sections.splice(0, status === 'T' ? 2 : 1);
    const hunks = status === 'T' ? [] : hunksIn(path, own[0] ?? '');
    const whole = { id: idOf(path, oldObject, newObject, newMode), old: NOWHERE, new: NOWHERE, removed: [], added: [] };
    files.push({
      path,
      old: status === 'A' ? undefined : { mode: oldMode, object: oldObject },
      new: status === 'D' ? undefined : { mode: newMode, object: newObject },
      hunks: hunks.length > 0 ? hunks : [whole],
    });
  }
  return files;
}

function hunksIn(path: string, section: string): Hunk[] {
  return section
    .split('\n@@ ')
    .slice(1)
    .map((text) => {
      const [head = '', ...lines] = text.split('\n');
      const [, oldStart, oldCount = 1, newStart, newCount = 1] =
        /^-(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/.exec(head) ?? [];
      const marked = (mark: string): string[] => lines.flatMap((line) => (line.startsWith(mark) ? line.slice(1) : []));
      const [removed, added] = [marked('-'), marked('+')];
      return {
        id: idOf(path, String(oldStart), ...removed, '\0', ...added),
        old: { start: Number(oldStart), count: Number(oldCount) },
        new: { start: Number(newStart), count: Number(newCount) },
        removed,
        added,
      };
    });
}

function idOf(...parts: string[]): string {
  return createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 12);
}
