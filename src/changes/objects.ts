// Makes git's objects without touching a worktree.
import type { Side } from './diff';
import type { Git } from './git';
import { withTemporaryIndex } from './temporary-index';

export async function storeBlob(git: Git, input: Buffer): Promise<string> {
  return (await git.run(['hash-object', '-w', '--stdin', '--no-filters'], { input })).stdout.toString().trim();
}

/** The tree of `commit` with these files in it. One with no side is taken out. */
export function treeWith(git: Git, commit: string, files: [path: string, side: Side | undefined][]): Promise<string> {
  const lines = files.map(([path, side]) => `${side ? `${side.mode} ${side.object}` : `0 ${commit}`}\t${path}`);
  return withTemporaryIndex(git, async (index) => {
    await index.text('read-tree', '--no-sparse-checkout', commit);
    await index.feed(['update-index', '-z', '--index-info'], lines);
    return index.text('write-tree');
  });
}
