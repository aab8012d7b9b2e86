import fs from 'node:fs/promises';
import path from 'node:path';
import type { Git } from './git';
import { followAbortedMerge, withAgentsIndex } from './isolation/agents-git';
import { merge, plainMerge } from './merge';
import { readGitFile } from './repository';
import type { Worktree } from './worktree';

/** `unresolved`: files of a merge that are still in conflict, so nothing was committed. `parents`: those of `head`, if it is new. */
export type Sealed = { head: string; unresolved?: string[]; parents?: string[] };

/** Commits all that the agent has done to `branch`, on top of whatever it committed or checked out by itself. */
export async function seal(
  worktree: Worktree,
  branch: string,
  message: string,
  { isLikelyClean }: { isLikelyClean: boolean },
): Promise<Sealed> {
  const { git, gitDir } = worktree;
  const ref = `refs/heads/${branch}`;
  await followAbortedMerge(worktree);
  const [tree, before] = await Promise.all([worktree.tree({ isLikelyClean }), worktree.head()]);
  const committed = await git.treeOf(before);
  const merging = mergingIn(worktree);
  if (merging.length > 0) {
    const found = await Promise.all([
      withMarkers(worktree, before, tree, merging),
      undecided(worktree, before, tree, merging),
    ]);
    const unresolved = [...new Set(found.flat())];
    if (unresolved.length > 0) return { head: before, unresolved };
  }
  const isNew = tree !== committed || merging.length > 0;
  const head = isNew ? await git.commit(tree, [before, ...merging], message) : before;
  const hasLeft = readGitFile(gitDir, 'HEAD') !== `ref: ${ref}`;
  if (!isNew && !hasLeft) return { head };

  // An agent that has left its branch must not cost it what was sealed there.
  const left = hasLeft ? await git.resolve(ref) : undefined;
  if (left !== undefined && !(await git.isAncestor(left, head)))
    await git.text('update-ref', `${ref}-${left.slice(0, 7)}`, left);
  if (hasLeft) await git.text('symbolic-ref', 'HEAD', ref);
  await git.with({ GIT_REFLOG_ACTION: 'cadre: seal' }).text('reset', '-q', head, '--');
  await worktree.noteIndex();
  return { head, parents: isNew ? [before, ...merging] : undefined };
}

/**
 * Merges `tip` into a sealed worktree, and leaves the merge open, with any conflicts, for the next seal to commit. It is
 * git's own merge, so that an agent who aborts it cannot pass the others' work off as undone.
 * `afresh` takes the tip's files as they are, for a command that will do its whole job again.
 */
export async function catchUp(worktree: Worktree, branch: string, tip: string, afresh: boolean): Promise<void> {
  const { git } = worktree;
  if (!(await git.isAncestor(tip, 'HEAD'))) {
    await clearResidue(worktree, tip);
    const options = [...plainMerge(branch), '--ff', '--no-commit', ...(afresh ? ['--strategy=ours'] : [])];
    await git.run([...options, tip], { accept: [1] });
  }
  if (afresh) await git.text('read-tree', '--reset', '-u', tip);
}

/** All that differs from HEAD in a sealed worktree is left from its set-up, and would stop a merge that changes the same. */
export async function clearResidue({ git, root }: Worktree, incoming: string): Promise<void> {
  const paths = new Set(await git.changedPaths('HEAD', incoming));
  const inWay = async (...kind: string[]): Promise<string[]> =>
    (await git.list('ls-files', '-z', ...kind)).filter((file) => paths.has(file));
  const [modified, added] = await Promise.all([inWay('--modified'), inWay('--others', '--exclude-standard')]);
  for (const file of added) await fs.rm(path.join(root, file), { force: true });
  await git.feed(['checkout-index', '-f', '-u', '-z', '--stdin'], modified);
}

/** What an open merge in the worktree brings in. */
export function mergingIn({ gitDir }: Worktree): string[] {
  return readGitFile(gitDir, 'MERGE_HEAD')?.split('\n') ?? [];
}

export function unmergedIn(git: Git): Promise<string[]> {
  return git.list('diff', '-z', '--name-only', '--diff-filter=U', '--ignore-submodules=dirty');
}

/** The files that have a marker which neither side of the merge had. */
async function withMarkers({ git }: Worktree, ours: string, tree: string, theirs: string[]): Promise<string[]> {
  const [first = [], ...others] = await Promise.all(
    [ours, ...theirs].map((side) => git.changedPaths(side, tree, '--text', '-G^(<{7}|>{7}) ', '--diff-filter=AM')),
  );
  return first.filter((file) => others.every((paths) => paths.includes(file)));
}

/** A conflict over a binary or a deleted file leaves no marker. It stands until the file is changed, or is staged as it is. */
async function undecided(worktree: Worktree, ours: string, tree: string, [theirs = ours]: string[]): Promise<string[]> {
  const { git } = worktree;
  const unmerged = await unmergedIn(withAgentsIndex(worktree));
  if (unmerged.length === 0) return [];
  const touched = new Set(await git.changedPaths((await merge(git, ours, theirs)).tree, tree));
  return unmerged.filter((file) => !touched.has(file));
}
