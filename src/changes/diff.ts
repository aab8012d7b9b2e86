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

export interface ChangedPath {
  /** From the repository's root. */
  path: string;
  /** Its path before it was renamed, where renames are looked for. */
  from?: string;
  /** Absent for a new file. */
  old?: Side;
  /** Absent for a deleted file. */
  new?: Side;
}

export interface ChangedFile extends ChangedPath {
  /** A file with no lines to show, such as a binary one, has a single hunk with none. */
  hunks: Hunk[];
}

const NOWHERE: Span = { start: 0, count: 0 };
export const SUBMODULE_MODE = '160000';
export const LINK_MODE = '120000';

/** What one of git's `diff-tree`, `diff-index` and `diff-files` finds. It never looks into a submodule, whose settings could run a command. */
export async function changedBy(git: Git, command: string, ...args: string[]): Promise<ChangedPath[]> {
  return rawEntries(await git.list(command, '-r', '-z', '--no-renames', '--ignore-submodules=dirty', ...args));
}

function rawEntries(fields: string[]): ChangedPath[] {
  const files: ChangedPath[] = [];
  for (let at = 0; at < fields.length;) {
    const [oldMode = '', newMode = '', oldObject = '', newObject = '', status] = (fields[at++] ?? '')
      .slice(1)
      .split(' ');
    files.push({
      ...(status?.startsWith('R') && { from: fields[at++] }),
      path: fields[at++] ?? '',
      old: status === 'A' ? undefined : { mode: oldMode, object: oldObject },
      new: status === 'D' ? undefined : { mode: newMode, object: newObject },
    });
  }
  return files;
}

/** How many files differ, where one that was renamed counts once. */
export async function countFiles(git: Git, from: string, to: string, files: ChangedPath[]): Promise<number> {
  const mayHaveRenames = files.some((file) => !file.old) && files.some((file) => !file.new);
  return mayHaveRenames ? (await git.changedPaths(from, to, '-M')).length : files.length;
}

/** Takes these paths of an index back to their old side. */
export function undoInIndex(index: Git, files: ChangedPath[]): Promise<void> {
  const lines = files.map(({ path, old, new: now }) =>
    old ? `${old.mode} ${old.object}\t${path}` : `0 ${now?.object ?? ''}\t${path}`,
  );
  return index.feed(['update-index', '-z', '--index-info'], lines);
}

/** What differs between two trees or commits, in hunks with no context. */
export async function diff(git: Git, from: string, to: string, { renames = false } = {}): Promise<ChangedFile[]> {
  const naming = renames ? '-M' : '--no-renames';
  const options = [
    '-r',
    '-z',
    '--raw',
    naming,
    '--ignore-submodules=dirty',
    '-p',
    '-U0',
    '--no-ext-diff',
    '--no-textconv',
  ];
  const { stdout } = await git.about([from, to], ['-c', 'core.bigFileThreshold=2m', 'diff-tree', ...options, from, to]);
  // An empty field stands between the list of files and the patch.
  const end = stdout.indexOf('\0\0');
  const files = end < 0 ? [] : rawEntries(stdout.toString('utf8', 0, end).split('\0'));
  const patch = stdout.toString('utf8', end + 2);
  // Not a multi-line pattern, for which a carriage return within a line would start a new one.
  const sections = `\n${patch}`.split('\ndiff --git ').slice(1);
  let next = 0;
  return files.map((file) => {
    const { path, old, new: now } = file;
    // A file that became a link is printed as a deletion and an addition.
    const changedKind = old !== undefined && now !== undefined && old.mode.slice(0, 2) !== now.mode.slice(0, 2);
    const hunks = changedKind ? [] : hunksIn(path, sections[next] ?? '');
    next += changedKind ? 2 : 1;
    const none = '0'.repeat((old ?? now)?.object.length ?? 0);
    const id = idOf([path, old?.object ?? none, now?.object ?? none, now?.mode ?? '000000']);
    return { ...file, hunks: hunks.length > 0 ? hunks : [{ id, old: NOWHERE, new: NOWHERE, removed: [], added: [] }] };
  });
}

/** What differs between two blobs. Nothing if git has pruned one of them. */
export async function hunksBetween(git: Git, from: string, to: string): Promise<Hunk[]> {
  const options = ['-U0', '--inter-hunk-context=0', '--no-color', '--no-ext-diff', '--no-textconv'];
  return hunksIn('', (await git.run(['diff', ...options, from, to, '--'], { accept: [128] })).stdout.toString());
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
        id: idOf([path, String(oldStart), ...removed, '\0', ...added]),
        old: { start: Number(oldStart), count: Number(oldCount) },
        new: { start: Number(newStart), count: Number(newCount) },
        removed,
        added,
      };
    });
}

function idOf(parts: string[]): string {
  return createHash('sha256').update(parts.join('\n')).digest('hex').slice(0, 12);
}
