import type { Git } from './git';

export interface Merged {
  /** With conflict markers, if there are conflicts. */
  tree: string;
  /** Empty after a clean merge. */
  conflicts: string[];
}

/** Merges two commits without a checkout or an index. */
export async function merge(git: Git, ours: string, theirs: string): Promise<Merged> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const { code, stdout } = await git.run(args, { accept: [1] });
  const [tree = '', ...paths] = stdout.toString().split('\0').filter(Boolean);
  // Some conflicts, such as a folder that was renamed two ways, name no file.
  return { tree, conflicts: code === 0 || paths.length > 0 ? paths : ['(a renamed folder)'] };
}

/** Applies the difference between `from` and `to` to `onto`. Each is a commit or a tree. */
export async function replay(git: Git, { from, to, onto }: Record<'from' | 'to' | 'onto', string>): Promise<Merged> {
  // `merge-tree` takes a base only from git 2.40, so it gets a history that has just this one.
  const base = await git.commit(`${from}^{tree}`, [], 'base');
  const side = (tree: string): Promise<string> => git.commit(`${tree}^{tree}`, [base], 'side');
  return merge(git, ...(await Promise.all([side(onto), side(to)])));
}

/** A commit that has the work of both. Nothing new is made if one already contains the other. */
export async function join(
  git: Git,
  ours: string,
  theirs: string,
  message: string,
): Promise<{ commit: string } | { conflicts: string[] }> {
  if (await git.isAncestor(theirs, ours)) return { commit: ours };
  if (await git.isAncestor(ours, theirs)) return { commit: theirs };
  const { tree, conflicts } = await merge(git, ours, theirs);
  return conflicts.length > 0 ? { conflicts } : { commit: await git.commit(tree, [ours, theirs], message) };
}

/** `git merge`, whatever the user has configured it to do. */
export function plainMerge(branch: string): string[] {
  return [
    '-c',
    `branch.${branch}.mergeOptions=`,
    'merge',
    '-q',
    '--no-autostash',
    '--no-verify-signatures',
    '--no-stat',
  ];
}
