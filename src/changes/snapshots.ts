import fs from 'node:fs/promises';
import path from 'node:path';
import { Refusal } from '../operations/refusal';
import { changedBy } from './diff';
import type { Git } from './git';
import { withTemporaryIndex } from './temporary-index';
import { listed } from './wording';

/** Of files that git does not track. Past these it is data or build output that nobody has ignored yet. */
const LARGEST_FILE = 20_000_000;
const MOST_FILES = 10_000;

/** The tree of all in the checkout at `git.cwd` that is not ignored. Only what lies under `prefix` is looked at. */
export function takeSnapshot(git: Git, prefix: string): Promise<string> {
  return withTemporaryIndex(git, (index) => capture(index, prefix));
}

/**
 * Makes the files under `prefix` those of a snapshot, and gives their paths. The index, HEAD and ignored files stay as
 * they are. `mayWrite` is handed the snapshot that undoes it.
 */
export function restoreSnapshot(
  git: Git,
  prefix: string,
  tree: string,
  checks: { isUnsaved(file: string): boolean; mayWrite(before: string, paths: string[]): boolean },
): Promise<string[]> {
  return withTemporaryIndex(git, async (index) => {
    const before = await capture(index, prefix);
    const under = (paths: string[]): string[] => paths.filter((file) => file.startsWith(prefix));
    const paths = under(await git.changedPaths(before, tree, '--ignore-submodules'));
    if (paths.length === 0) return paths;

    const unsaved = paths.filter((file) => checks.isUnsaved(path.join(git.cwd, file)));
    if (unsaved.length > 0) throw new Refusal(`Save or close ${listed(unsaved)} first: it has unsaved changes.`);
    const returning = under(await git.changedPaths(before, tree, '--ignore-submodules', '--diff-filter=A'));
    const uncaptured = await uncapturedAt(index, returning);
    if (uncaptured.length > 0) {
      throw new Refusal(
        `That would overwrite ${listed(uncaptured)}, which is ignored or too large for a snapshot, so it could not be undone. Move it away first.`,
      );
    }
    if (checks.mayWrite(before, paths))
      await index
        .through(undefined)
        .at(path.join(git.cwd, prefix))
        .text('restore', `--source=${tree}`, '--staged', '--worktree', '--', '.');
    return paths;
  });
}

async function capture(index: Git, prefix: string): Promise<string> {
  const inFolder = index.at(path.join(index.cwd, prefix));
  // Not `git add`, which runs git in each submodule, under that one's own settings.
  const [untracked, changed] = await Promise.all([
    inFolder.list('ls-files', '-z', '--others', '--exclude-standard'),
    changedBy(inFolder, 'diff-files', '--relative'),
  ]);
  if (untracked.length > MOST_FILES)
    throw new Refusal(`${inFolder.cwd} has ${untracked.length} files that git neither tracks nor ignores.`);
  // A name that ends in "/" is a repository of its own.
  const files = untracked.filter((file) => !file.endsWith('/'));
  const sizes = await Promise.all(files.map((file) => sizeOf(path.join(inFolder.cwd, file))));
  const small = files.filter((_file, at) => (sizes[at] ?? Infinity) <= LARGEST_FILE);
  const named = (isThere: boolean): string[] =>
    changed.filter((file) => (file.new !== undefined) === isThere).map((file) => file.path);
  await inFolder.feed(['update-index', '--force-remove', '-z', '--stdin'], named(false));
  await inFolder.feed(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], [...named(true), ...small]);
  return index.text('write-tree');
}

/** What lies at, above or under these paths on disk, and is not in the index. */
async function uncapturedAt(index: Git, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const others = await index.list('ls-files', '-z', '--others', '--directory', '--no-empty-directory');
  const found = await Promise.all(
    paths.map(async (file) => {
      const exists = (await sizeOf(path.join(index.cwd, file))) !== undefined;
      const isInWay = (other: string): boolean =>
        file.startsWith(`${other}/`) ||
        (exists && (`${other}/`.startsWith(`${file}/`) || (other.endsWith('/') && file.startsWith(other))));
      return others.some(isInWay) ? [file] : [];
    }),
  );
  return found.flat();
}

/** Nothing for a file that has gone meanwhile. */
async function sizeOf(file: string): Promise<number | undefined> {
  const [found] = await Promise.allSettled([fs.lstat(file)]);
  return found.status === 'fulfilled' ? found.value.size : undefined;
}
