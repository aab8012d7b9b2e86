import fs from 'node:fs';
import path from 'node:path';
import type { Git } from './git';
import { folded, ignoresCase } from './letter-case';
import { branchName, gitDirOf, readGitFile, type Repository } from './repository';
import { listed } from './wording';
import { registry } from './worktree';

/** Where work lands when the folder has no branch checked out. */
export const DETACHED = 'HEAD';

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
    return `You have uncommitted work in ${listed(theirs)}, which it changes too. Commit or stash your work first.`;
  // Where case is ignored, a file that the landing deletes also answers to the new spelling of its name.
  const deleted = ignoresCase(checkout) ? await git.changedPaths(move.tip, move.commit, '--diff-filter=D') : [];
  const leaving = new Set(deleted.map(folded));
  const ignored = (await ignoredInWay(git, added, new Set(paths))).filter((file) => !leaving.has(folded(file)));
  return ignored.length > 0 ? `It would overwrite your ignored ${listed(ignored)}. Move that away.` : undefined;
}

/** The files at, above or under the `added` paths, other than those that the landing `changes`. Git would overwrite them. */
async function ignoredInWay(git: Git, added: string[], changes: Set<string>): Promise<string[]> {
  const isFolder = (file: string): boolean | undefined => statsIn(git.cwd, file)?.isDirectory();
  const above = [...new Set(added.flatMap(withParents))].filter((folder) => !changes.has(folder));
  const folders = added.filter((file) => isFolder(file)).map((folder) => `:(literal)${folder}`);
  const inside = folders.length > 0 ? await git.list('ls-files', '-z', '--others', '--', ...folders) : [];
  return [...[...above, ...added].filter((file) => isFolder(file) === false), ...inside];
}

/** Where the branch is checked out, if anywhere. */
export async function checkoutOf({ git, root }: Repository, ref: string): Promise<string | undefined> {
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
  const [files, above] = [new Set(paths), new Set(paths.flatMap(withParents))];
  return [...new Set(candidates)].filter(
    (file) => above.has(file) || withParents(file).some((parent) => files.has(parent)),
  );
}

export function withParents(file: string): string[] {
  return file.split('/').map((_name, at, names) => names.slice(0, at + 1).join('/'));
}

/** What lies at a path of a checkout. As for git, nothing lies beyond a link. */
export function statsIn(root: string, file: string): fs.Stats | undefined {
  let stats: fs.Stats | undefined;
  for (const place of withParents(file)) {
    if (stats?.isDirectory() === false) return undefined;
    stats = fs.lstatSync(path.join(root, place), { throwIfNoEntry: false });
    if (!stats) return undefined;
  }
  return stats;
}
