import fs from 'node:fs';
import path from 'node:path';
import { withoutSecretLines } from '../../sandbox/secrets';
import { unlessMissing } from '../../store/files';
import type { Worktree } from '../worktree';

/** What an open merge keeps beside the index. */
const MERGE_FILES = ['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE'];

export interface PrivateGitOptions {
  /** A sandbox will write to it, so git must never be run on it outside afterwards. */
  isConfined: boolean;
  /** HEAD is on this branch, instead of being detached. */
  branch?: string;
  hooksPath?: string;
}

/** Where the private git folder of `setup`, `verify` and hooks lies. */
export function privateGitOf(worktree: Worktree, isConfined: boolean): string {
  // Anywhere outside the repository, VS Code's Git extension would ask the user whether to trust it.
  return isConfined ? path.join(worktree.own, 'git-of-commands') : path.join(worktree.gitDir, 'cadre-private');
}

/** Where that of a sandboxed agent lies. */
export function agentsGitOf(worktree: Worktree): string {
  return path.join(worktree.own, 'git');
}

/**
 * While `work` runs, the worktree has a git folder of its own, which reads the repository's objects and settings. A shared
 * one would let an install script set the user's hooks, or a test move their branches.
 */
export async function withPrivateGit<T>(
  worktree: Worktree,
  options: PrivateGitOptions,
  work: (gitDir: string) => Promise<T>,
): Promise<T> {
  const own = privateGitOf(worktree, options.isConfined);
  await makePrivateGit(worktree, own, options);
  // A sandbox finds it through a link of its own, so that `.git` never leads the user's git to it.
  if (options.isConfined) return work(own);
  await worktree.attach(own);
  try {
    return await work(own);
  } finally {
    await worktree.attach();
  }
}

/** Replaces the folder `own` with a git folder that has the worktree's HEAD and index, and a copy of every ref. */
export async function makePrivateGit(
  worktree: Worktree,
  own: string,
  { isConfined, branch, hooksPath }: PrivateGitOptions,
): Promise<void> {
  const { git, gitDir, repository } = worktree;
  const { commonDir } = repository;
  const settings = path.join(commonDir, 'config');
  const [head, refs, clean] = await Promise.all([
    worktree.head(),
    git.run(['for-each-ref', '--format=%(objectname) %(refname)']),
    isConfined ? withoutSecretLines(settings) : undefined,
    fs.promises.rm(own, { recursive: true, force: true }),
  ]);
  const config = [
    clean ?? `[include]\npath = ${JSON.stringify(settings)}`,
    '[core]\nrepositoryformatversion = 1\nbare = false',
    ...(hooksPath === undefined ? [] : [`hooksPath = ${JSON.stringify(hooksPath)}`]),
    ...(head.length > 40 ? ['[extensions]\nobjectformat = sha256'] : []),
    // The sandbox has no signing key, and cannot write to the repository's own LFS folder.
    isConfined
      ? '[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n[gc]\nauto = 0\n'
      : `[lfs]\nstorage = ${JSON.stringify(path.join(commonDir, 'lfs'))}\n`,
  ];
  for (const name of ['objects/info', path.dirname(`refs/heads/${branch ?? '-'}`), 'hooks'])
    await fs.promises.mkdir(path.join(own, name), { recursive: true });
  const write = (name: string, text: string | Buffer): Promise<void> =>
    fs.promises.writeFile(path.join(own, name), text);
  const copy = (from: string, name: string): Promise<void> =>
    unlessMissing(
      fs.promises.cp(path.join(from, name), path.join(own, name), {
        recursive: true,
        dereference: true,
        preserveTimestamps: true,
      }),
      undefined,
    );
  await Promise.all([
    write('HEAD', branch === undefined ? `${head}\n` : `ref: refs/heads/${branch}\n`),
    branch !== undefined && write(`refs/heads/${branch}`, `${head}\n`),
    write('config', config.join('\n')),
    write('packed-refs', refs.stdout),
    write('objects/info/alternates', `${path.join(commonDir, 'objects')}\n`),
    ...['shallow', 'info/exclude', 'info/attributes'].map((name) => copy(commonDir, name)),
    ...['index', 'git-crypt', ...MERGE_FILES].map((name) => copy(gitDir, name)),
  ]);
}

/** A file of a private git folder, for reading from outside. A sandbox may have put a link or a pipe in its place. */
export function fileIn(gitDir: string, name: string): string | undefined {
  const file = path.join(gitDir, name);
  return fs.existsSync(file) && fs.lstatSync(file).isFile() ? file : undefined;
}
