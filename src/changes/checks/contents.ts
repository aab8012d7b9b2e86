import path from 'node:path';
import { isInside } from '../../system/paths';
import { LINK_MODE, SUBMODULE_MODE, type ChangedPath } from '../diff';
import { listed } from '../wording';
import type { Worktree } from '../worktree';
import { newSecretIn } from './secrets';

export const LARGEST_FILE = 25_000_000;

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
  const sizes = new Map<string, number | undefined>();
  for (const object of written.flatMap((file) => [file.object, file.before ?? file.object]))
    sizes.set(object, sizes.get(object) ?? (await git.describe(object))?.size);
  const isLarge = (object = ''): boolean => (sizes.get(object) ?? 0) > LARGEST_FILE;
  const large = written
    .filter(({ before, object }) => isLarge(object) && !isLarge(before))
    .map(({ name, object }) => `${name} (${Math.round((sizes.get(object) ?? 0) / 1_000_000)} MB)`);

  const [leaks, links]: [string[], string[]] = [[], []];
  for (const { name, mode, object } of written.filter((file) => !isLarge(file.object))) {
    const bytes = await git.read(object);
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
