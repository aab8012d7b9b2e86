import fs from 'node:fs';
import path from 'node:path';
import { entriesUnder } from '../dependency-folders';
import { itemsOf } from '../git';
import { listed } from '../wording';
import type { Worktree } from '../worktree';

/** Stands for a worktree's Python environment, which lies beside it. */
const PYTHON = '/python';
/** A program there may be a launcher that holds the path of its interpreter. Elsewhere, a path in a binary is a debugger's. */
const PROGRAM = /(?:^|\/)(?:bin|Scripts)\/[^/]+(?<!\.pyc)$/;

/** What `setup` has made in the worktree `root`, by paths from there. */
export interface Output {
  root: string;
  entries: string[];
  /** The text files and links among or under them that name `root`. */
  placed: string[];
}

export function placeIn({ root, own }: Worktree, entry: string): string {
  return path.join(entry.startsWith('/') ? own : root, entry);
}

/** All that a worktree has besides its commit, or why that would not work in another. `inputs` are tracked paths. */
export async function outputIn(worktree: Worktree, inputs: string[]): Promise<Output | { reason: string }> {
  const { git, root, own } = worktree;
  const [made, touched] = await Promise.all([
    git.list('ls-files', '-z', '--others', '--directory'),
    git.list('ls-files', '-z', '--modified'),
  ]);
  const edited = touched.filter((file) => !inputs.includes(file) || !fs.existsSync(path.join(root, file)));
  if (edited.length > 0) return { reason: `it changes ${listed(edited)}, which git tracks` };
  const hasSubmodules = fs.existsSync(path.join(root, '.gitmodules')) && (await hasFilledSubmodule(worktree));
  if (hasSubmodules) return { reason: 'it checks out submodules' };
  const python = fs.existsSync(path.join(own, PYTHON)) ? [PYTHON] : [];
  const entries = [...made.map((entry) => entry.replace(/\/$/, '')), ...touched, ...python];
  const placed: string[] = [];
  for (const [folder, prefix, some] of [
    [root, '', entries.filter((entry) => entry !== PYTHON)],
    [own, '/', python.map((entry) => entry.slice(1))],
  ] as const) {
    for (const file of await naming(worktree, folder, some)) {
      const stats = await fs.promises.lstat(path.join(folder, file));
      const isBinary = stats.isFile() && (await fs.promises.readFile(path.join(folder, file))).includes(0);
      if (isBinary && PROGRAM.test(file)) return { reason: `the program ${file} works only where it was built` };
      if (!isBinary) placed.push(prefix + file);
    }
  }
  return { root, entries, placed };
}

async function hasFilledSubmodule(worktree: Worktree): Promise<boolean> {
  const files = await worktree.repository.git.filesOf(await worktree.head());
  return files.some((file) => fs.existsSync(path.join(worktree.root, file.path, '.git')));
}

/** The files and links at or under `entries` of `folder` that hold the worktree's path. */
async function naming({ repository, root }: Worktree, folder: string, entries: readonly string[]): Promise<string[]> {
  if (entries.length === 0) return [];
  // Git searches on all cores. It is told of no repository, since an install script may have written to the worktree's.
  const git = repository.git.at(folder).with({ GIT_DIR: path.join(folder, 'no repository') });
  const args = [
    '--literal-pathspecs',
    'grep',
    '--no-index',
    '--no-color',
    '-l',
    '-z',
    '-F',
    '-e',
    root,
    '--',
    ...entries,
  ];
  const [files, all] = await Promise.all([git.run(args, { accept: [1] }), entriesUnder(folder, () => false)]);
  const links = all.filter(
    ({ path: file, isLink }) =>
      isLink &&
      entries.some((entry) => `${file}/`.startsWith(`${entry}/`)) &&
      fs.readlinkSync(path.join(folder, file)).includes(root),
  );
  return [...itemsOf(files), ...links.map((link) => link.path)];
}
