import { diff } from '../diff';
import { hasForeignCommits } from '../history';
import type { Change } from '../state';
import type { Worktree } from '../worktree';
import { unfitContents } from './contents';
import { cautionsOf, flagsOf } from './flags';

export type Findings = Pick<Change, 'files' | 'flags' | 'holds' | 'isUnfit'>;

/** What can be told of a change's own work without running it. */
export async function findingsOn(worktree: Worktree, base: string, head: string, copy: string[]): Promise<Findings> {
  if (head === base) return { files: 0, flags: [], holds: [], isUnfit: false };
  const { git } = worktree.repository;
  const [files, isForeign] = await Promise.all([diff(git, base, head), hasForeignCommits(git, base, head)]);
  const unfit = await unfitContents(worktree, base, files, copy);
  const holds = [
    ...unfit,
    ...cautionsOf(files),
    ...(isForeign ? ['It brings commits of another branch with it.'] : []),
  ];
  return { files: files.length, flags: [...holds, ...flagsOf(files)], holds, isUnfit: unfit.length > 0 };
}
