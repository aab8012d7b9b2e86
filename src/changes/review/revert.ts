import type { ChangedFile, Hunk, Side } from '../diff';
import type { Git } from '../git';
import { storeBlob, treeWith } from '../objects';

/**
 * The tree of `head` without some hunks of its files. It works on git's own bytes, so that encodings, line endings and
 * filters come out as they went in. A file that loses all its hunks also gets its old name back.
 */
export async function withoutHunks(git: Git, head: string, files: ChangedFile[], ids: Set<string>): Promise<string> {
  const undone: [string, Side | undefined][] = [];
  for (const file of files) {
    const { path, from, old, new: now } = file;
    const hunks = file.hunks.filter(({ id }) => ids.has(id));
    if (now && hunks.length < file.hunks.length)
      undone.push([path, { ...now, object: await without(git, file, hunks) }]);
    else if (from === undefined) undone.push([path, old]);
    else undone.push([path, undefined], [from, old]);
  }
  // Deletions first, since a file may stand where a folder was.
  undone.sort(([, a], [, b]) => Number(a !== undefined) - Number(b !== undefined));
  return treeWith(git, head, undone);
}

async function without(git: Git, file: ChangedFile, hunks: Hunk[]): Promise<string> {
  const linesOf = async (object = ''): Promise<string[]> =>
    (await git.read(object)).toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [before, after] = await Promise.all([linesOf(file.old?.object), linesOf(file.new?.object)]);
  let lines = after;
  for (const hunk of hunks.toSorted((a, b) => b.new.start - a.new.start)) {
    const [from = 0, to = 0] = [hunk.old, hunk.new].map(({ start, count }) => (count === 0 ? start : start - 1));
    lines = lines.slice(0, to).concat(before.slice(from, from + hunk.old.count), lines.slice(to + hunk.new.count));
  }
  return storeBlob(git, Buffer.from(lines.join(''), 'latin1'));
}
