import { changeIn, UNCOMMITTED_TRAILER } from '../commits/message';
import { finalCommit, isSigned } from '../commits/signing';
import type { Git } from '../git';
import { replay } from '../merge';

/** A commit of a goal's branch, as git has it. */
export interface Entry {
  commit: string;
  parent: string;
  message: string;
  /** The id in its trailer. */
  change?: string;
  author: { GIT_AUTHOR_NAME: string; GIT_AUTHOR_EMAIL: string; GIT_AUTHOR_DATE: string };
}

/** The commits of `tip` that none of `bases` has, oldest first. That of the user's uncommitted work is never among them. */
export async function entriesOf(git: Git, tip: string, bases: string[]): Promise<Entry[]> {
  const options = ['-z', '--reverse', '--topo-order', '--no-merges', '--no-show-signature', '--ignore-missing'];
  const format = '--format=%H%n%P%n%an%n%ae%n%aI%n%B';
  const records = await git.list('log', ...options, format, tip, ...bases.map((base) => `^${base}`), '--');
  return records.flatMap((record) => {
    const [commit = '', parent = '', name = '', email = '', date = '', ...lines] = record.split('\n');
    if (lines.includes(UNCOMMITTED_TRAILER)) return [];
    const message = lines.join('\n');
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date };
    return { commit, parent, message, change: changeIn(message), author };
  });
}

/** Puts a commit on `tip`, as it is if it lies there already and needs no signature. `isEmpty`: `tip` has all of its work. */
export async function putOn(
  git: Git,
  tip: string,
  { commit, parent, message, author }: Entry,
  signs: boolean,
): Promise<{ commit: string; isEmpty: boolean } | { conflicts: string[] }> {
  if (parent === tip && (!signs || (await isSigned(git, commit)))) return { commit, isEmpty: false };
  const { tree, conflicts } = await replay(git, { from: parent, to: commit, onto: tip });
  if (conflicts.length > 0) return { conflicts };
  return {
    commit: await finalCommit(git.with(author), tree, tip, message, signs),
    isEmpty: tree === (await git.treeOf(tip)),
  };
}
