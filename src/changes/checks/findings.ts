import { draftMessage } from '../commits/message';
import { countFiles, diff } from '../diff';
import { hasForeignCommits } from '../history';
import type { Change } from '../state';
import type { ChangeWorkspace } from '../workspace';
import { unfitContents } from './contents';
import { cautionsOf, flagsOf } from './flags';
import { copiedSecrets, newSecretIn } from './secrets';
import { uncommittedIn } from './uncommitted';

export type Findings = Pick<Change, 'files' | 'flags' | 'holds' | 'isUnfit'>;

/** What can be told of a change's own work, and of its commit message, without running it. */
export async function findingsOn(workspace: ChangeWorkspace, base: string, head: string): Promise<Findings> {
  if (head === base) return { files: 0, flags: [], holds: [], isUnfit: false };
  const { change, worktree, shared, rules } = workspace;
  const { git } = shared.repository;
  const uncommitted = shared.goals.find(change.goal)?.target?.uncommitted;
  // A secret in the user's uncommitted work is in `base`, and yet new to the repository.
  const committed = uncommitted === undefined ? base : ((await git.resolve(change.ref)) ?? `${uncommitted}^`);
  const [files, isForeign, secrets] = await Promise.all([
    diff(git, base, head),
    hasForeignCommits(git, change, base, head),
    copiedSecrets(shared.repository, rules.copy),
  ]);
  const told = await newSecretIn(git, committed, Buffer.from(draftMessage(change)), secrets);
  const unfit = [
    ...(await unfitContents(worktree, committed, files, secrets)),
    ...(told === undefined ? [] : [`Its commit message has a secret: ${told}.`]),
  ];
  const holds = [
    ...unfit,
    ...cautionsOf(files),
    ...(await uncommittedIn(git, files, uncommitted)),
    ...(isForeign ? ['It brings commits of another branch with it.'] : []),
  ];
  return {
    files: await countFiles(git, base, head, files),
    flags: [...holds, ...flagsOf(files)],
    holds,
    isUnfit: unfit.length > 0,
  };
}
