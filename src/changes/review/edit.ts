import { Refusal } from '../../operations/refusal';
import type { Git } from '../git';
import { replay } from '../merge';
import { storeBlob, treeWith } from '../objects';
import { listed } from '../wording';
import type { ChangeWorkspace } from '../workspace';

/** Two trees or commits, whose difference is applied to a change. */
export interface Edit {
  from: string;
  to: string;
}

/**
 * Commits a person's edit to a change, and gives that commit, or nothing if the edit conflicts with it. The edit is made
 * among git's objects, and git updates the worktree, so nothing is written through a link that an agent has left there.
 */
export async function applyEdit(
  workspace: ChangeWorkspace,
  message: string,
  editOf: (git: Git, head: string) => Promise<Edit>,
): Promise<string | undefined> {
  const { change, shared } = workspace;
  const { git } = shared.repository;
  const { head, unresolved } = await workspace.seal();
  if (unresolved) throw new Refusal(`${change.id} still has conflicts in ${listed(unresolved)}.`);
  const { tree, conflicts } = await replay(git, { ...(await editOf(git, head)), onto: head });
  if (conflicts.length > 0) return undefined;
  const commit = await workspace.amend(head, tree, message);
  if (commit !== change.head) throw new Refusal(`The worktree of ${change.id} has changed meanwhile. Try again.`);
  return commit;
}

/** The edit that gives the file `path`, which its editor saw as `before`, the bytes `after`. */
export async function fileEdit(git: Git, head: string, path: string, before: Buffer, after: Buffer): Promise<Edit> {
  const [entry = ''] = await git.list('--literal-pathspecs', 'ls-tree', '-z', '--full-tree', head, '--', path);
  const [mode = ''] = entry.split(' ');
  if (!mode.startsWith('100') || !entry.endsWith(`\t${path}`))
    throw new Refusal(`${path} cannot be edited, because the change has no ordinary file of that name.`);
  const treeOf = async (bytes: Buffer): Promise<string> =>
    treeWith(git, head, [[path, { mode, object: await storeBlob(git, bytes) }]]);
  return { from: await treeOf(before), to: await treeOf(after) };
}
