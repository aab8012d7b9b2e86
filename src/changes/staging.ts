import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { changedBy, SUBMODULE_MODE, undoInIndex, type ChangedPath } from './diff';
import type { Git } from './git';
import { caseOptions, stageRespellings } from './letter-case';

/** Larger files are not read to see whether git has only converted them. */
const LARGEST_COMPARED = 100_000_000;

/**
 * Stages all in a worktree that is not ignored, and gives what then differs from HEAD. A mere look passes over what git
 * cannot add. A commit must not. `hasHidden`: the index had files that git was told not to look at.
 */
export async function stageAll(
  index: Git,
  isOnlyLook: boolean,
): Promise<{ changed: ChangedPath[]; hasHidden: boolean }> {
  const { submodules, hasHidden } = await uncover(index);
  const update = (option: string): Promise<void> => index.feed(['update-index', option, '-z', '--stdin'], submodules);
  // `git add` would otherwise run git in each submodule, under that one's own settings.
  await update('--assume-unchanged');
  await index.run([...caseOptions(index.cwd), 'add', '--all', '--sparse', ...(isOnlyLook ? ['--ignore-errors'] : [])], {
    accept: isOnlyLook ? [1] : [],
  });
  await update('--no-assume-unchanged');
  await update('--remove');
  await stageRespellings(index);

  const changed = await changedBy(index, 'diff-index', '--cached', 'HEAD');
  const untouched = new Set(await unintended(index, await onlyConverted(index, changed)));
  await undoInIndex(index, [...untouched]);
  return { changed: changed.filter((file) => !untouched.has(file)), hasHidden };
}

/**
 * Makes git see the files that it would pass over: those that it was told not to look at, and those of a repository that
 * the agent has made inside the worktree. Gives the real submodules.
 */
async function uncover(index: Git): Promise<{ submodules: string[]; hasHidden: boolean }> {
  const opened = new Set<string>();
  let hasHidden = false;
  for (;;) {
    const lines = await index.list('ls-files', '-z', '-v', '--stage', '--others', '--exclude-standard');
    const pathsOf = (pattern: RegExp): string[] =>
      lines.filter((line) => pattern.test(line)).map((line) => line.slice(line.indexOf('\t') + 1));
    hasHidden ||= lines.some((line) => /^[a-zS] /.test(line));
    const isThere = (file: string): boolean => fs.existsSync(path.join(index.cwd, file));
    await index.feed(['update-index', '--no-assume-unchanged', '-z', '--stdin'], pathsOf(/^[a-z] /));
    await index.feed(['update-index', '--no-skip-worktree', '-z', '--stdin'], pathsOf(/^[Ss] /).filter(isThere));

    const linked = pathsOf(new RegExp(`^[^?] ${SUBMODULE_MODE} `));
    const untracked = lines
      .filter((line) => line.startsWith('? ') && line.endsWith('/'))
      .map((line) => line.slice(2, -1));
    const candidates = [...linked.filter((folder) => isThere(`${folder}/.git`)), ...untracked];
    const declared = candidates.length > 0 ? await declaredSubmodules(index) : [];
    const nested = candidates.filter((folder) => !declared.includes(folder) && !opened.has(folder));
    if (nested.length === 0) return { submodules: [...new Set(linked)], hasHidden };

    // Git takes a folder for an ordinary one once the index has a file in it. `git add` then drops that entry again.
    const empty = (await index.run(['hash-object', '--stdin'])).stdout.toString().trim();
    const entries = nested.map((folder) => `100644 ${empty}\t${folder}/.cadre-placeholder`);
    await index.feed(['update-index', '--add', '--replace', '-z', '--index-info'], entries);
    for (const folder of nested) opened.add(folder);
  }
}

/** An agent means a conversion that it has staged with `.gitattributes` or by itself, and not one that `git add -A` has swept up. */
async function unintended(index: Git, converted: ChangedPath[]): Promise<ChangedPath[]> {
  if (converted.length === 0) return [];
  const own = index.with({ GIT_INDEX_FILE: path.join(index.gitDir ?? '', 'index') });
  const staged = (await changedBy(own, 'diff-index', '--cached', 'HEAD')).map((file) => file.path);
  const names = new Set(converted.map((file) => file.path));
  const isMeant = staged.some((file) => file.endsWith('.gitattributes')) || staged.every((file) => names.has(file));
  const meant = new Set(isMeant ? staged : []);
  return converted.filter((file) => !meant.has(file.path));
}

async function declaredSubmodules(git: Git): Promise<string[]> {
  const args = ['config', '-z', '--file', '.gitmodules', '--get-regexp', String.raw`^submodule\..*\.path$`];
  const entries = (await git.run(args, { accept: [1] })).stdout.toString().split('\0');
  return entries.map((entry) => entry.slice(entry.indexOf('\n') + 1));
}

/**
 * The files that are still as git checked them out, and differ only because it converts them on the way back. That is so
 * for one that was committed before `.gitattributes` gave it a line ending or a filter.
 */
async function onlyConverted(index: Git, changed: ChangedPath[]): Promise<ChangedPath[]> {
  const converted: ChangedPath[] = [];
  for (const file of changed) {
    if (!file.new?.mode.startsWith('100') || file.old?.mode !== file.new.mode) continue;
    const bytes = await bytesOf(index.cwd, file);
    const hash = createHash(file.new.object.length > 40 ? 'sha256' : 'sha1');
    if (bytes && hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') !== file.new.object)
      converted.push(file);
  }
  if (converted.length === 0) return [];

  const folder = await fs.promises.mkdtemp(path.join(os.tmpdir(), 'cadre-'));
  try {
    const before = index.with({ GIT_INDEX_FILE: path.join(folder, 'index') });
    const files = path.join(folder, 'files');
    await undoInIndex(before, converted);
    await before.text('checkout-index', '--all', `--prefix=${files}/`);
    const same: ChangedPath[] = [];
    for (const file of converted) {
      const [then, now] = await Promise.all([bytesOf(files, file), bytesOf(index.cwd, file)]);
      if (then && now?.equals(then)) same.push(file);
    }
    return same;
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true });
  }
}

async function bytesOf(root: string, file: ChangedPath): Promise<Buffer | undefined> {
  const place = path.join(root, file.path);
  const stats = fs.lstatSync(place, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= LARGEST_COMPARED ? fs.promises.readFile(place) : undefined;
}
