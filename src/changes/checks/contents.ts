import path from 'node:path';
import { isInside } from '../../system/paths';
import { LINK_MODE, SUBMODULE_MODE, type ChangedPath } from '../diff';
import type { Git } from '../git';
import { listed } from '../wording';
import type { Worktree } from '../worktree';
import { newSecretIn } from './secrets';

const LARGEST_FILE = 25_000_000;

/** What a change adds that does not belong in a repository, in sentences. A file in LFS is only a small pointer here. */
export async function unfitContents(
  worktree: Worktree,
  base: string,
  files: ChangedPath[],
  secrets: Map<string, string>,
): Promise<string[]> {
  const { repository, paths } = worktree;
  const { git } = repository;
  // What was only renamed is nothing new.
  const known = new Set(files.map((file) => file.old?.object));
  const written = files.flatMap(({ path: name, old, new: now }) =>
    now && now.mode !== SUBMODULE_MODE && !known.has(now.object) ? { name, before: old?.object, ...now } : [],
  );
  if (written.length === 0) return [];
  const sizes = await sizesOf(
    git,
    written.flatMap(({ before, object }) => [object, before ?? object]),
  );
  const isLarge = (object = ''): boolean => (sizes.get(object) ?? 0) > LARGEST_FILE;
  const large = written
    .filter(({ before, object }) => isLarge(object) && !isLarge(before))
    .map(({ name, object }) => `${name} (${Math.round((sizes.get(object) ?? 0) / 1_000_000)} MB)`);

  const [leaks, links]: [string[], string[]] = [[], []];
  for await (const [{ name, mode }, bytes] of contentsOf(
    git,
    written.filter(({ object }) => !isLarge(object)),
    sizes,
  )) {
    const secret = await newSecretIn(git, base, bytes, secrets);
    if (secret !== undefined) leaks.push(`${name}: ${secret}`);
    const target = mode === LINK_MODE ? bytes.toString() : '';
    if (path.isAbsolute(target) && (isInside(paths.worktree, target) || paths.counterpart(target) !== undefined))
      links.push(name);
  }
  return [
    ...(leaks.length > 0 ? [`It adds a secret to ${listed(leaks)}.`] : []),
    ...(large.length > 0 ? [`It adds ${listed(large)}, over the 25 MB that a file outside Git LFS may have.`] : []),
    ...(links.length > 0
      ? [`It adds ${listed(links)}, a link to a path that only this checkout or worktree has.`]
      : []),
  ];
}

async function sizesOf(git: Git, objects: string[]): Promise<Map<string, number>> {
  const args = ['cat-file', '--batch-check=%(objectname) %(objectsize)'];
  const lines = (await git.run(args, { input: `${objects.join('\n')}\n` })).stdout.toString().split('\n');
  return new Map(lines.map((line) => line.split(' ')).map(([object = '', size]) => [object, Number(size)]));
}

/** Reads many small files with one command, and never holds more than two of the largest. */
async function* contentsOf<File extends { object: string }>(
  git: Git,
  files: File[],
  sizes: Map<string, number>,
): AsyncGenerator<[File, Buffer]> {
  const sizeOf = ({ object }: File): number => sizes.get(object) ?? 0;
  let [batch, total]: [File[], number] = [[], 0];
  for (const file of files) {
    batch.push(file);
    total += sizeOf(file);
    if (total < LARGEST_FILE && file !== files.at(-1)) continue;
    const input = `${batch.map(({ object }) => object).join('\n')}\n`;
    const { stdout } = await git.run(['cat-file', '--batch'], { input });
    let at = 0;
    for (const each of batch) {
      const start = stdout.indexOf('\n', at) + 1;
      yield [each, stdout.subarray(start, start + sizeOf(each))];
      at = start + sizeOf(each) + 1;
    }
    [batch, total] = [[], 0];
  }
}
