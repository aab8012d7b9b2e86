import fs from 'node:fs/promises';
import path from 'node:path';
import type { ChangedFile, Hunk } from './diff';
import type { Git } from './git';
import { withTemporaryIndex } from './temporary-index';

/**
 * Takes hunks out of a file in the checkout at `git.cwd`. It works on git's own bytes and lets git write the file, so
 * that encodings, line endings and filters come out as they went in.
 */
export async function revertHunks(git: Git, file: ChangedFile, hunks: Hunk[]): Promise<void> {
  if (!file.old) return fs.rm(path.join(git.cwd, file.path), { force: true });
  const isWhole = hunks.length === file.hunks.length;
  const { mode, object } = isWhole || !file.new ? file.old : { ...file.new, object: await without(git, file, hunks) };
  await withTemporaryIndex(git, async (index) => {
    await index.text('update-index', '--add', '--replace', '--cacheinfo', mode, object, file.path);
    await index.text('checkout-index', '-f', '--', file.path);
  });
}

async function without(git: Git, file: ChangedFile, hunks: Hunk[]): Promise<string> {
  const linesOf = async (object = ''): Promise<string[]> =>
    (await git.run(['cat-file', 'blob', object])).stdout.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
  const [before, after] = await Promise.all([linesOf(file.old?.object), linesOf(file.new?.object)]);
  let lines = after;
  for (const hunk of hunks.toSorted((a, b) => b.new.start - a.new.start)) {
    const [from = 0, to = 0] = [hunk.old, hunk.new].map(({ start, count }) => (count === 0 ? start : start - 1));
    lines = lines.slice(0, to).concat(before.slice(from, from + hunk.old.count), lines.slice(to + hunk.new.count));
  }
  const input = Buffer.from(lines.join(''), 'latin1');
  return (await git.run(['hash-object', '-w', '--stdin', '--no-filters'], { input })).stdout.toString().trim();
}
