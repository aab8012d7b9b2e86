import { Refusal } from '../../operations/refusal';
import { refOf } from '../checkout';
import { UNCOMMITTED_TRAILER } from '../commits/message';
import type { Git } from '../git';
import type { Repository } from '../repository';
import { takeSnapshot } from '../snapshots';
import { BRANCH_FOLDERS } from '../state';
import type { Target } from './state';

export interface Start {
  /** A branch, which the goal then lands on, or any other revision, which it only starts from. */
  base?: string;
  includeUncommitted?: boolean;
}

export async function branchFolder(git: Git): Promise<string> {
  const [usual, other] = BRANCH_FOLDERS;
  return (await git.resolve(`refs/heads/${usual}`)) === undefined ? usual : other;
}

/** Where a goal starts and lands. It changes nothing of the user's. */
export async function startOf(
  { git }: Repository,
  { base, includeUncommitted }: Start,
): Promise<Omit<Target, 'branch'>> {
  const ref = await refOf(git);
  if (base !== undefined && includeUncommitted)
    throw new Refusal(
      'Your uncommitted work belongs to your current branch, so it cannot be combined with another base.',
    );
  if (base !== undefined) {
    const start = base.startsWith('-') ? undefined : await git.resolve(`${base}^{commit}`);
    if (start === undefined) throw new Refusal(`This repository has no branch, tag or commit "${base}".`);
    const named = await git.text('rev-parse', '--symbolic-full-name', base);
    return named.startsWith('refs/heads/') ? { ref: named, base } : { ref, base, start };
  }
  if (!includeUncommitted) return { ref };
  const [head, tree] = await Promise.all([git.text('rev-parse', 'HEAD'), takeSnapshot(git, '')]);
  if (tree === (await git.treeOf(head))) return { ref };
  const start = await git.commit(tree, [head], `Uncommitted work that the goal began from\n\n${UNCOMMITTED_TRAILER}\n`);
  return { ref, start, hasUncommitted: true, uncommitted: start };
}
