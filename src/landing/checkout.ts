import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../system/errors';
import { GitError, type Git } from './git';
import { plainMerge } from './merge';
import { branchName, gitDirOf, readGitFile, type Repository } from './repository';
import { listed } from './wording';
import { registry } from './worktree';

/** Where work lands when the folder has no branch checked out. */
export const DETACHED = 'HEAD';

const INDEX_TRIES = 20;
const INDEX_PAUSE_MS = 100;

const UNFINISHED = Object.entries({
  'rebase-merge': 'a rebase',
  'rebase-apply': 'a rebase',
  MERGE_HEAD: 'a merge',
  CHERRY_PICK_HEAD: 'a cherry-pick',
  REVERT_HEAD: 'a revert',
  sequencer: 'a cherry-pick or a revert',
  BISECT_START: 'a bisection',
});

/** A branch's step from `tip` to one of its descendants. */
export interface Move {
  ref: string;
  tip: string;
  commit: string;
}

/** The ref that a checkout is on, or will be back on after its rebase or bisection. */
export async function refOf(git: Git): Promise<string> {
  const { stdout } = await git.run(['symbolic-ref', '-q', 'HEAD'], { accept: [1] });
  return stdout.toString().trim() || (refPutAside(git.cwd) ?? DETACHED);
}

/** Why the branch cannot move now without harm to the user's work, as a sentence. */
export async function obstacleTo(
  repository: Repository,
  move: Move,
  isUnsaved: (file: string) => boolean,
): Promise<string | undefined> {
  const checkout = await checkoutOf(repository, move.ref);
  if (checkout === undefined)
    return move.ref === DETACHED ? 'The work began on a detached HEAD, and a branch is checked out now.' : undefined;
  if (!fs.existsSync(checkout)) return `${branchName(move.ref)} is checked out in ${checkout}, which is not there.`;
  const gitDir = gitDirOf(checkout);
  const unfinished = UNFINISHED.find(([name]) => fs.existsSync(path.join(gitDir, name)))?.[1];
  if (unfinished) return `${checkout} is in the middle of ${unfinished}. Finish or abort it.`;

  const git = repository.git.at(checkout);
  const [paths, added, status] = await Promise.all([
    git.changedPaths(move.tip, move.commit),
    git.changedPaths(move.tip, move.commit, '--diff-filter=A', '--ignore-submodules'),
    git.list('status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=dirty'),
  ]);
  if (status.some((line) => /^(?:U.|.U|AA|DD)/.test(line)))
    return `${checkout} has unresolved conflicts. Resolve them.`;
  const unsaved = paths.filter((file) => isUnsaved(path.join(checkout, file)));
  if (unsaved.length > 0) return `You have unsaved changes in ${listed(unsaved)}, which it changes too.`;
  const theirs = overlapping(
    status.map((line) => line.slice(3).replace(/\/$/, '')),
    paths,
  );
  if (theirs.length > 0)
    return `You have uncommitted work in ${listed(theirs)}, which it changes too. Commit or stash that.`;
  const ignored = added.filter((file) => isFileAt(path.join(checkout, file)));
  return ignored.length > 0 ? `It would overwrite your ignored ${listed(ignored)}. Move that away.` : undefined;
}

/** Moves the branch if it is still at `tip`. Else gives git's reason, and the user's files are as they were. */
export async function advance(repository: Repository, { ref, tip, commit }: Move): Promise<string | undefined> {
  const checkout = await checkoutOf(repository, ref);
  const git = repository.git.at(checkout ?? repository.root).with({ GIT_REFLOG_ACTION: 'cadre' });
  try {
    // `merge` has no expected value, and would also move a branch that the user has just reset.
    if ((await git.resolve(ref)) !== tip) return 'The branch has moved.';
    if (checkout === undefined) await git.text('update-ref', '-m', 'cadre', ref, commit, tip);
    else await git.text(...plainMerge(branchName(ref)), '--ff-only', '--no-overwrite-ignore', commit);
    return undefined;
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (checkout !== undefined && /update_ref failed/.test(error.message)) await takeBack(git, tip, commit);
    return error.message;
  }
}

/** Git writes the files before it moves the branch. If the user committed in between, they would stay behind as staged. */
async function takeBack(git: Git, tip: string, commit: string): Promise<void> {
  const [ours, theirs] = await Promise.all([git.changedPaths(tip, commit), git.changedPaths(tip, 'HEAD')]);
  if (overlapping(theirs, ours).length > 0) return;
  await switchIndex(git, '-u', commit, tip);
  // `merge` reads the index before it locks it, so it may have written over what their commit put there.
  if (!(await git.isAncestor(tip, 'HEAD'))) return;
  await switchIndex(git, '-i', tip, 'HEAD').catch((error: unknown) => {
    // They have staged one of its files again since.
    if (!(error instanceof GitError)) throw error;
  });
}

/** Takes the paths that differ from one commit to the other: with `-u` in the files too, with `-i` in the index alone. */
async function switchIndex(git: Git, reach: '-u' | '-i', from: string, to: string): Promise<void> {
  // The user's own git may still hold the index.
  for (let tries = 1; ; tries++) {
    const { code } = await git.run(['read-tree', '-m', reach, from, to], { accept: tries < INDEX_TRIES ? [128] : [] });
    if (code === 0) return;
    await sleep(INDEX_PAUSE_MS);
  }
}

async function checkoutOf({ git, root }: Repository, ref: string): Promise<string | undefined> {
  if ((await refOf(git)) === ref) return root;
  if (ref === DETACHED) return undefined;
  const fields = await registry.run(() => git.list('worktree', 'list', '--porcelain', '-z'));
  let checkout = '';
  for (const field of fields) {
    if (field.startsWith('worktree ')) checkout = path.resolve(field.slice('worktree '.length));
    if (field === `branch ${ref}` || (field === 'detached' && refPutAside(checkout) === ref)) return checkout;
  }
  return undefined;
}

function refPutAside(checkout: string): string | undefined {
  if (!fs.existsSync(path.join(checkout, '.git'))) return undefined;
  const gitDir = gitDirOf(checkout);
  const bisected = readGitFile(gitDir, 'BISECT_START');
  const ref =
    readGitFile(gitDir, 'rebase-merge/head-name') ??
    readGitFile(gitDir, 'rebase-apply/head-name') ??
    (bisected && !/^[0-9a-f]{40,}$/.test(bisected) ? `refs/heads/${bisected}` : undefined);
  return ref?.startsWith('refs/') ? ref : undefined;
}

/** Those of `candidates` that are one of `paths`, or lie above or under one. */
function overlapping(candidates: string[], paths: string[]): string[] {
  const withParents = (file: string): string[] =>
    file.split('/').map((_name, at, names) => names.slice(0, at + 1).join('/'));
  const [files, above] = [new Set(paths), new Set(paths.flatMap(withParents))];
  return [...new Set(candidates)].filter(
    (file) => above.has(file) || withParents(file).some((parent) => files.has(parent)),
  );
}

function isFileAt(file: string): boolean {
  try {
    return !fs.lstatSync(file).isDirectory();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return false;
    throw error;
  }
}
