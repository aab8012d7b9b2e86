import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Backup } from './backup';
import { checkoutOf, refOf, type Move } from './checkout';
import { GitError, type Git } from './git';
import { caseOptions } from './letter-case';
import type { Repository } from './repository';

const INDEX_TRIES = 20;
const INDEX_PAUSE_MS = 100;

/** The backup's hard links change each file's ctime, and nothing else. */
const BY_MTIME = ['-c', 'core.trustctime=false'];

/** Git says these before it has written any file. */
const REFUSED = /not uptodate|would be (?:overwritten|removed)|would lose|File exists|resolve your current index/;
/** Git does not always say why a write failed. */
const NO_ROOM =
  /ENOSPC|EDQUOT|No space left|quota exceeded|Out of diskspace|unable to write|couldn't write|write error/i;

/** Why a branch did not move. If `lasts` is set, trying again at once would not help. */
export interface Setback {
  reason: string;
  lasts?: () => Promise<boolean>;
}

/** Moves the branch if it is still at `tip`, and the checkout that is on it. After a setback the user's files are as they were. */
export async function advance(repository: Repository, move: Move): Promise<Setback | undefined> {
  const { ref, tip, commit } = move;
  const checkout = await checkoutOf(repository, ref);
  const git = repository.git.at(checkout ?? repository.root).with({ GIT_REFLOG_ACTION: 'cadre' });
  try {
    if (checkout === undefined) await git.text('update-ref', '-m', 'cadre', ref, commit, tip);
    else await fastForward(git, move);
    return undefined;
  } catch (error) {
    if (error instanceof Error && NO_ROOM.test(error.message)) return noRoomIn(git.cwd, error.message);
    if (error instanceof GitError) return { reason: error.message };
    throw error;
  }
}

/** For a landing that was cut off after git had written the files, and before the branch had followed. */
export async function takeBack(repository: Repository, { ref, tip, commit }: Move): Promise<void> {
  const checkout = await checkoutOf(repository, ref);
  if (checkout === undefined) return;
  const git = repository.git.at(checkout);
  await refresh(git);
  await switchIndex(git, '-u', commit, tip);
  await new Backup(checkout, commit, []).drop();
}

/**
 * Not `git merge`, which reads the index before it locks it and so can undo a `git add`. Here the branch is locked
 * throughout, so that no commit of the user's can come between the files and the branch.
 */
async function fastForward(git: Git, { ref, tip, commit }: Move): Promise<void> {
  const paths = await git.changedPaths(tip, commit);
  const backup = new Backup(git.cwd, commit, paths);
  const reached = { files: false, index: false };
  try {
    await git.updateRefsAfter([`update ${ref} ${commit} ${tip}`, `update ORIG_HEAD ${tip}`], async () => {
      if ((await refOf(git)) !== ref) throw new GitError('Another branch was checked out meanwhile.');
      await backup.take();
      await refresh(git);
      reached.files = true;
      await git.text(...BY_MTIME, ...caseOptions(git.cwd), 'read-tree', '-m', '-u', tip, commit);
      reached.index = true;
    });
  } catch (error) {
    if (reached.index || (reached.files && !(error instanceof GitError && REFUSED.test(error.message))))
      await backup.restore();
    if (reached.index) await switchIndex(git, '-i', commit, tip);
    await backup.drop();
    throw error;
  }
  await backup.drop();
  // `git commit` too reads the index before it locks it. One that lost to this landing may have put the old entries back.
  const staged = new Set(await git.list('diff-index', '--cached', '-z', '--name-only', '--no-renames', commit));
  if (paths.some((file) => staged.has(file))) await switchIndex(git, '-i', tip, commit);
}

/** `read-tree` takes a file whose times have changed for one that the user has edited. */
async function refresh(git: Git): Promise<void> {
  await git.run([...BY_MTIME, 'update-index', '--ignore-submodules', '--refresh'], { accept: [1] });
}

/**
 * Takes the paths that differ from one commit to the other: with `-u` in the files too, with `-i` in the index alone. It
 * does nothing if the user has changed one of them since.
 */
async function switchIndex(git: Git, reach: '-u' | '-i', from: string, to: string): Promise<void> {
  for (let tries = 0; tries < INDEX_TRIES; tries++) {
    try {
      await git.text(...caseOptions(git.cwd), 'read-tree', '-m', reach, from, to);
      return;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      // The user's own git may still hold the index.
      if (!error.message.includes('File exists')) return;
    }
    await sleep(INDEX_PAUSE_MS);
  }
}

async function noRoomIn(checkout: string, cause: string): Promise<Setback> {
  const free = async (): Promise<number> => (await fs.promises.statfs(checkout)).bavail;
  const then = await free();
  return {
    reason: `The disk that holds ${checkout} is full, or refuses writes. Your files are as they were. Make room there. (${cause})`,
    lasts: async () => (await free()) <= then,
  };
}
