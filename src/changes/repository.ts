import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PRIVATE_DIR } from '../store/layout';
import type { Environment, Processes } from '../system/child';
import { codeOf, messageOf } from '../system/errors';
import { realPath } from '../system/paths';
import { Git, GitError } from './git';
import { usersDrivers } from './isolation/drivers';
import { SCRATCH, worktreesIn } from './owner';

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = { major: 2, minor: 38 };

/** For commits that are nobody's. */
export const NAMELESS = {
  GIT_AUTHOR_NAME: 'Cadre',
  GIT_AUTHOR_EMAIL: 'cadre@cadre.invalid',
  GIT_COMMITTER_NAME: 'Cadre',
  GIT_COMMITTER_EMAIL: 'cadre@cadre.invalid',
};

/** The git repository that a workspace folder is in. */
export interface Repository {
  /** At the root of the user's checkout. */
  git: Git;
  /** The same, but what it writes goes among Cadre's state. Snapshots hold files that the user never added. */
  aside: Git;
  root: string;
  /** The folder, from the root: empty, or ending in `/`. */
  prefix: string;
  /** The `.git` that all worktrees share. */
  commonDir: string;
  stateDir: string;
  /** The user's home folder. */
  home: string;
}

/** The repository, or else why there is none to work with, as the end of a sentence. */
export async function findRepository(
  folder: string,
  stateDir: string,
  environment: () => Promise<Environment>,
  processes?: Processes,
): Promise<Repository | string> {
  if (!isUnderGit(folder)) return 'the folder is not in a git repository';
  const env = await environment();
  const here = Git.in(folder, env);
  try {
    if ((await here.resolve('HEAD')) === undefined) return 'the repository has no commit yet';
    if ((await here.resolve('HEAD:./')) === undefined) return 'no file of the folder is committed yet';
    const [major = 0, minor = 0] = (await here.text('version')).match(/\d+/g)?.map(Number) ?? [];
    if (major < OLDEST_GIT.major || (major === OLDEST_GIT.major && minor < OLDEST_GIT.minor))
      return `git ${major}.${minor} is older than ${OLDEST_GIT.major}.${OLDEST_GIT.minor}`;

    const places = await here.text(
      'rev-parse',
      '--path-format=absolute',
      '--show-toplevel',
      '--git-common-dir',
      '--show-prefix',
    );
    const [top = '', commonDir = '', prefix = ''] = places.split('\n');
    const root = realPath(top);
    const [named, drivers] = await Promise.all([withIdentity(here), usersDrivers(here.at(root), env)]);
    const git = named.at(root).with(drivers);
    const aside = (await withObjectsIn(objectsIn(stateDir), git, commonDir)).through(processes);
    const home = env.HOME ?? os.homedir();
    return { git, aside, root, prefix, commonDir: path.resolve(commonDir), stateDir, home };
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return 'git is not on the PATH';
    if (error instanceof GitError) return messageOf(error).replace(/\.$/, '');
    throw error;
  }
}

/** Where the objects of `Repository.aside` lie. */
export function objectsIn(stateDir: string): string {
  return path.join(stateDir, 'objects');
}

/** Lends `work` a git whose new objects are deleted afterwards. */
export async function withTemporaryObjects<T>(
  { aside, commonDir, stateDir }: Repository,
  work: (git: Git) => Promise<T>,
): Promise<T> {
  const folder = await fs.promises.mkdtemp(path.join(worktreesIn(stateDir), `${SCRATCH}objects-`));
  try {
    return await work(await withObjectsIn(folder, aside, commonDir));
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true });
  }
}

async function withObjectsIn(folder: string, git: Git, commonDir: string): Promise<Git> {
  await fs.promises.mkdir(path.join(folder, 'info'), PRIVATE_DIR);
  await fs.promises.writeFile(path.join(folder, 'info', 'alternates'), `${path.join(commonDir, 'objects')}\n`);
  return git.with({ GIT_OBJECT_DIRECTORY: folder });
}

/** Saves starting git after every turn in a folder that has no repository. */
function isUnderGit(folder: string): boolean {
  const parent = path.dirname(folder);
  return fs.existsSync(path.join(folder, '.git')) || (parent !== folder && isUnderGit(parent));
}

/** Commits are the user's, as those of any tool that they run, unless git does not know who that is. */
async function withIdentity(git: Git): Promise<Git> {
  const { code } = await git.run(['-c', 'user.useConfigOnly=true', 'var', 'GIT_COMMITTER_IDENT'], { accept: [128] });
  return code === 0 ? git : git.with(NAMELESS);
}

/** The folder in which git keeps one checkout's HEAD and index. */
export function gitDirOf(checkout: string): string {
  const entry = path.join(checkout, '.git');
  if (fs.statSync(entry).isDirectory()) return entry;
  return path.resolve(checkout, fs.readFileSync(entry, 'utf8').replace(/^gitdir: |\s+$/g, ''));
}

/** The text of one of git's small files, if it is there. */
export function readGitFile(gitDir: string, name: string): string | undefined {
  try {
    return fs.readFileSync(path.join(gitDir, name), 'utf8').trim();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export function branchName(ref: string): string {
  return ref.replace(/^refs\/heads\//, '');
}
