import { z } from 'zod';
import { isLive } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import type { Git } from '../../changes/git';
import { replay } from '../../changes/merge';
import { restoreSnapshot } from '../../changes/snapshots';
import type { Change } from '../../changes/state';
import { listed } from '../../changes/wording';
import type { SnapshotEntry } from '../../chat/entry';
import { Refusal } from '../../operations/refusal';
import { agentName, operation, type EaContext } from './context';

export const restore = operation({
  name: 'restore_snapshot',
  description:
    "Restore the files to a snapshot in an agent's chat. The present files become a new snapshot, with which you can undo this.",
  for: 'people',
  input: z.strictObject({
    name: agentName,
    entry: z.int().min(0).describe('Its number in read_transcript.'),
    dry_run: z.boolean().optional().describe('Only say which files would change.'),
  }),
  async run({ name, entry: n, dry_run: dryRun = false }, { org, scope, landings, snapshots, signal }) {
    const member = org.member(scope.find(name));
    const entry = member.chat.transcript.page(1, n + 1).entries.find((row) => row.n === n)?.entry;
    if (entry?.kind !== 'snapshot') throw new Refusal(`Entry ${n} of "${member.agent.name}" is not a snapshot.`);
    const repository = await org.changes.repository();
    if (typeof repository === 'string') throw new Refusal(`Nothing can be restored: ${repository}.`);
    const change = entry.change === undefined ? undefined : org.changes.get(entry.change);
    const neighbours = org.agents
      .filter(isLive)
      .map((agent) => org.member(agent))
      .filter(({ workplace }) => workplace === change);
    const busy = neighbours.filter((each) => each.busy).map(({ agent }) => `"${agent.name}"`);
    if (busy.length > 0) throw new Refusal(`${listed(busy)} is at work on these files. Wait for it, or stop it first.`);

    const run = (git: Git, prefix: string): Promise<string[]> =>
      restoreIn(member, entry, { git, prefix, change, dryRun, snapshots });
    let files: string[];
    if (change) {
      landings.requireRest(change);
      const workspace = await org.changes.workspaceOf(change);
      if (!workspace.worktree.isSetUp)
        throw new Refusal(`The worktree of ${change.id} is gone, since that change is ${change.status}.`);
      files = await workspace.turn.run(
        () => run(workspace.worktree.aside, '').finally(() => workspace.refresh()),
        signal,
      );
    } else {
      files = await run(repository.aside, repository.prefix);
    }
    if (dryRun || files.length === 0) return { files };
    const text = `The user restored ${listed(files)} to an earlier state. Read a file again before you rely on it.`;
    await Promise.all(
      neighbours
        .filter(({ agent }) => agent.used)
        .map((each) => each.record({ kind: 'noted', key: each.agent.key, text })),
    );
    return { files };
  },
});

interface Restoring extends Pick<EaContext, 'snapshots'> {
  git: Git;
  prefix: string;
  change: Change | undefined;
  dryRun: boolean;
}

async function restoreIn(
  member: Member,
  entry: SnapshotEntry,
  { git, prefix, change, dryRun, snapshots }: Restoring,
): Promise<string[]> {
  const { org } = member;
  // It shares objects with the repository. Had git pruned one, the restore would delete a file and write nothing back.
  if ((await git.run(['rev-list', '--objects', '--quiet', entry.tree], { accept: [128] })).code !== 0)
    throw new Refusal('That snapshot is no longer stored.');
  let { tree } = entry;
  // Restoring the snapshot as it is would take other agents' landed work out of the worktree, and that removal would
  // land with this change.
  if (change && entry.onto !== undefined && entry.onto !== change.onto) {
    const moved = await replay(git, { from: entry.onto, to: tree, onto: change.onto });
    if (moved.conflicts.length > 0)
      throw new Refusal(`That snapshot conflicts with work that has landed since, in ${listed(moved.conflicts)}.`);
    tree = moved.tree;
  }
  return restoreSnapshot(git, prefix, tree, {
    isUnsaved: (file) => org.changes.unsaved.has(file),
    mayWrite(before, paths) {
      if (dryRun) return false;
      const undoing = { tree: before, files: paths.length, change: change?.id, onto: change?.onto };
      snapshots.add(member, { kind: 'snapshot', moment: 'restore', ...undoing });
      member.chat.transcript.flush();
      return true;
    },
  });
}
