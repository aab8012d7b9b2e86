import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import QuickLRU from 'quick-lru';
import { unlessMissing } from '../store/files';
import { Admission } from '../system/admission';
import { rename, unlessBusy } from '../system/rename';
import { entriesUnder, isDependencyFolder } from './dependency-folders';
import { diff, undoInIndex, type ChangedPath } from './diff';
import { GitError, type Git } from './git';
import { erase } from './installs/folders';
import { CheckoutPaths } from './isolation/checkout-paths';
import { Copies, ignoredFiles } from './isolation/copies';
import { ignoredInstructions } from './isolation/instructions';
import { Lines } from './isolation/lines';
import { LAYER_MARK } from './isolation/python-scripts';
import { SCRATCH } from './owner';
import { gitDirOf, readGitFile, withTemporaryObjects, type Repository } from './repository';
import { stageAll } from './staging';
import { withTemporaryIndex } from './temporary-index';

/** In a worktree's git folder once its set-up has passed: what that changed, in `git diff --raw` lines. */
const SET_UP = 'cadre-set-up';
/** Beside it: the ignored files that were copied in. */
const COPIED = 'cadre-copied';
/** Those of them that are the user's instructions for agents. */
const INSTRUCTIONS = 'cadre-instructions';
/** And the files outside git that were there after the set-up, each with its size and time. */
const PRESENT = 'cadre-present';

/** And how its index was when Cadre last made that agree with HEAD, unless it hid any file from git. */
const PLAIN_INDEX = 'cadre-plain-index';

/** Whether a set-up left nothing that git would commit. */
const cleanRecipes = new QuickLRU<string, Promise<boolean>>({ maxSize: 50 });

/** Git reads every worktree's entry to add or list one, and fails on an entry that is half written. */
export const registry = new Admission();

/**
 * A fetch also reads every worktree's HEAD. It may take long, so it keeps new worktrees waiting only after it has met one that was
 * half made. `complaintOf` gives what git has said.
 */
export async function fetchAmongWorktrees<T>(
  fetch: () => Promise<T>,
  complaintOf: (result: T) => string | undefined,
): Promise<T> {
  const first = await fetch();
  return complaintOf(first)?.includes('worktrees/') ? registry.run(fetch) : first;
}

export function scratchPath(place: string): string {
  return path.join(place, SCRATCH + randomBytes(4).toString('hex'));
}

/** One of Cadre's own checkouts. It is never sparse, so that every file can be edited and is tested. */
export class Worktree {
  /** Where git keeps its HEAD and index. Git names that after the worktree's folder. */
  readonly gitDir: string;
  readonly git: Git;
  /** As `Repository.aside`. */
  readonly aside: Git;
  readonly paths: CheckoutPaths;
  readonly lines: Lines;
  /** A folder beside it, for what its commands need and is no part of the project. */
  readonly own: string;
  private readonly copies: Copies;
  /** It has just been set up, and has nothing that git would commit. */
  isPristine = false;
  private hasHidden = false;

  constructor(
    readonly repository: Repository,
    readonly root: string,
  ) {
    this.gitDir = path.join(repository.commonDir, 'worktrees', path.basename(root));
    this.git = repository.git.pinned(root, this.gitDir);
    this.aside = repository.aside.pinned(root, this.gitDir);
    this.paths = new CheckoutPaths(repository, root);
    this.lines = new Lines(this.paths, {
      folder: path.resolve(repository.root, repository.prefix),
      home: repository.home,
    });
    this.own = `${root}.own`;
    this.copies = new Copies(repository, this.paths);
  }

  /** What stands for the workspace folder in it. */
  get folder(): string {
    return path.resolve(this.root, this.repository.prefix);
  }

  /** The commit that it is on. */
  async head(): Promise<string> {
    const head = await this.repository.git.resolve(`worktrees/${path.basename(this.root)}/HEAD`);
    if (head === undefined) throw new GitError(`The worktree ${this.root} is on no commit.`);
    return head;
  }

  /** Whether it was checked out in full. */
  get exists(): boolean {
    return this.hasNote(COPIED);
  }

  get isSetUp(): boolean {
    return this.hasNote(SET_UP);
  }

  /**
   * Checks out a branch, or a commit by its id, with the ignored files that `copy` names, and `forAgent` the user's
   * instructions. With `from`, the branch is made there.
   */
  async create(
    revision: string,
    copy: string[],
    signal: AbortSignal,
    { forAgent = false, from }: { forAgent?: boolean; from?: string } = {},
  ): Promise<void> {
    const { repository, gitDir } = this;
    // First, since worktrees that are asked for together can then share the answers.
    const [named, found] = await Promise.all([
      ignoredFiles(repository, copy),
      forAgent ? ignoredInstructions(repository) : [],
    ]);
    await this.putAside();
    await this.remove();
    const [branching, start] = from === undefined ? [[], revision] : [['-b', revision], from];
    await registry.run(() =>
      repository.git.text('worktree', 'add', '-q', '--no-checkout', ...branching, '--', this.root, start),
    );
    await fs.promises.rm(path.join(gitDir, 'info', 'sparse-checkout'), { force: true });
    // git-crypt looks for its keys in each checkout's own git folder.
    const keys = path.join(gitDirOf(repository.root), 'git-crypt');
    await unlessMissing(
      fs.promises.cp(keys, path.join(gitDir, 'git-crypt'), { recursive: true, dereference: true }),
      undefined,
    );
    try {
      await this.git.until(signal).text('read-tree', '--reset', '-u', 'HEAD');
    } catch (error) {
      // An incomplete checkout holds nobody's work, so it can be removed.
      await this.remove();
      throw error;
    }
    await fs.promises.mkdir(this.folder, { recursive: true });
    // So that `git diff` in a test does not take the fixed links for edits.
    const mended = await this.redirectLinks();
    await this.git.feed(['update-index', '--assume-unchanged', '-z', '--stdin'], mended);
    this.hasHidden = mended.length > 0;
    await this.noteIndex();
    const instructions = found.filter((file) => !fs.existsSync(path.join(this.root, file)));
    if (instructions.length > 0) await this.writeNote(INSTRUCTIONS, instructions);
    const files = [...new Set([...named, ...instructions])];
    await this.copies.bring(files);
    await this.writeNote(COPIED, files);
  }

  redirectLinks(): Promise<string[]> {
    return this.copies.redirectLinks((folder) => fs.existsSync(path.join(folder, LAYER_MARK)));
  }

  /** Ties it to its git folder, for the git commands of others. Either may have moved, or an agent may have replaced `.git`. */
  async attach(gitDir = this.gitDir): Promise<void> {
    const entry = path.join(this.root, '.git');
    if (fs.lstatSync(entry, { throwIfNoEntry: false })?.isFile() === false)
      await rename(entry, `${this.root}.left-${Date.now()}.git`);
    if (readGitFile(this.root, '.git') !== `gitdir: ${gitDir}`)
      await fs.promises.writeFile(entry, `gitdir: ${gitDir}\n`);
    if (readGitFile(this.gitDir, 'gitdir') !== entry)
      await registry.run(() => fs.promises.writeFile(path.join(this.gitDir, 'gitdir'), `${entry}\n`));
  }

  /** What git has lost track of, or cannot commit, may still be somebody's work. */
  async putAside(): Promise<void> {
    if (!fs.existsSync(this.root)) return;
    const left = `${this.root}.left-${Date.now()}`;
    await rename(this.root, left);
    await unlessMissing(rename(this.own, `${left}.own`), undefined);
  }

  /**
   * What is in it so far is not the agent's work, unless the agent changes it again. `recipe` is the same for worktrees
   * that were given the very same files on top of their commit.
   */
  async markSetUp(signal: AbortSignal, recipe?: string): Promise<void> {
    const head = await this.head();
    const key =
      recipe === undefined ? undefined : JSON.stringify([this.repository.root, head, this.note(COPIED), recipe]);
    const earlier = key === undefined ? undefined : cleanRecipes.get(key);
    const check = earlier ?? this.isClean(this.git.until(signal));
    if (key !== undefined)
      cleanRecipes.set(
        key,
        check.catch(() => false),
      );
    this.isPristine = (await check) && this.hasPlainIndex;
    const { changed = [] } = this.isPristine
      ? {}
      : await withTemporaryObjects(this.repository, (git) =>
          withTemporaryIndex(git.pinned(this.root, this.gitDir).until(signal), (index) => stageAll(index, true)),
        );
    await this.writeNote(PRESENT, await this.outsideGit(head));
    await this.writeNote(SET_UP, changed.map(rawLine));
  }

  /** Call it when Cadre has made the index agree with HEAD. */
  noteIndex(): Promise<void> {
    return this.writeNote(PLAIN_INDEX, this.hasHidden ? [] : [this.indexStamp()]);
  }

  /**
   * The tree of the agent's work. With `into`, it is only a look, whose objects go where that git writes. `isLikelyClean`
   * saves commands when nothing has changed since HEAD, and costs one otherwise.
   */
  async tree({ into, isLikelyClean }: { into?: Git; isLikelyClean?: boolean } = {}): Promise<string> {
    if (isLikelyClean && (await this.isClean(this.git))) return this.git.treeOf(await this.head());
    return withTemporaryIndex(into?.pinned(this.root, this.gitDir) ?? this.git, async (index) => {
      const [residue, copied] = [new Set(this.note(SET_UP)), new Set(this.note(COPIED))];
      // A copy must stay out even if the agent edits .gitignore.
      const isForeign = (file: ChangedPath): boolean =>
        residue.has(rawLine(file)) || (copied.has(file.path) && !file.old);
      const { changed, hasHidden } = await stageAll(index, into !== undefined);
      this.hasHidden = hasHidden;
      await undoInIndex(index, changed.filter(isForeign));
      await index.feed(['update-index', '--force-remove', '-z', '--stdin'], await this.privateInstructions());
      return index.text('write-tree');
    });
  }

  /** The id that `tree` would give, with no object left behind. */
  treeId(): Promise<string> {
    return withTemporaryObjects(this.repository, (into) => this.tree({ into }));
  }

  /** The files that were written since the set-up, and that are neither in its index nor in a dependency folder. */
  async writtenOutsideGit(start: string): Promise<string[]> {
    const before = new Set(this.note(PRESENT));
    const written = (await this.outsideGit(start)).filter((line) => !before.has(line));
    return written.map((line) => line.slice(line.indexOf('\t') + 1));
  }

  /**
   * With whatever is in it. Never `git worktree prune`, which would also drop the user's own on a drive that is unplugged.
   * With `later`, its files are deleted there.
   */
  async remove(later?: (work: () => Promise<unknown>) => void): Promise<void> {
    // In one step, so that a half-deleted worktree cannot be taken for an agent's deletions.
    const rubbish = scratchPath(path.dirname(this.root));
    const moved = fs.existsSync(this.root) ? rename(this.root, rubbish) : Promise.resolve();
    // Scratch folders that a program still holds, as on Windows a build's daemon does, go at the next start.
    await (path.basename(this.root).startsWith(SCRATCH) ? unlessBusy(moved) : moved);
    await registry.run(async () => {
      // Other git processes pass over an entry that lacks this file.
      await erase(path.join(this.gitDir, 'gitdir'));
      await erase(this.gitDir);
    });
    const deleteFiles = (): Promise<unknown> => unlessBusy(Promise.all([erase(rubbish), erase(this.own)]));
    if (later) later(deleteFiles);
    else await deleteFiles();
  }

  /** From now on its files count for nothing, so that what is taken out of it cannot pass for an agent's deletions. */
  async retire(): Promise<void> {
    for (const note of [SET_UP, COPIED]) await fs.promises.rm(path.join(this.gitDir, note), { force: true });
  }

  /** A list that is stored with the worktree, out of the agent's way. */
  note(name: string): string[] | undefined {
    return readGitFile(this.gitDir, name)?.split('\0').filter(Boolean);
  }

  async writeNote(name: string, lines: string[]): Promise<void> {
    const file = path.join(this.gitDir, name);
    await fs.promises.writeFile(`${file}.new`, `\0${lines.join('\0')}\0`);
    await rename(`${file}.new`, file);
  }

  /** These stay out even if the agent has committed them itself, but not once the user has. */
  private async privateInstructions(): Promise<string[]> {
    const files = this.note(INSTRUCTIONS) ?? [];
    if (files.length === 0) return [];
    const args = ['--literal-pathspecs', 'ls-tree', '-z', '--name-only', 'HEAD', '--', ...files];
    const shared = await this.repository.aside.list(...args);
    return files.filter((file) => !shared.includes(file));
  }

  /** Even if this returns false, the files may still be those of HEAD. */
  private async isClean(git: Git): Promise<boolean> {
    if (!this.hasPlainIndex) return false;
    const args = [
      'status',
      '--porcelain',
      '-z',
      '--no-renames',
      '--untracked-files=normal',
      '--ignore-submodules=dirty',
    ];
    return (await git.list(...args)).length === 0;
  }

  private get hasPlainIndex(): boolean {
    return this.note(PLAIN_INDEX)?.[0] === this.indexStamp();
  }

  private indexStamp(): string {
    const stats = fs.statSync(path.join(this.gitDir, 'index'), { bigint: true, throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : 'none';
  }

  private hasNote(name: string): boolean {
    return fs.existsSync(this.root) && fs.existsSync(path.join(this.gitDir, name));
  }

  /** `start` is an earlier commit, of which git has likely been asked before. */
  private async indexed(start: string): Promise<Set<string>> {
    if (!this.hasPlainIndex) return new Set(await this.git.list('ls-files', '-z'));
    const { git } = this.repository;
    const head = await this.head();
    const files = new Set((await git.filesOf(start)).map((file) => file.path));
    for (const file of head === start ? [] : await diff(git, start, head))
      files[file.new ? 'add' : 'delete'](file.path);
    return files;
  }

  private async outsideGit(start: string): Promise<string[]> {
    const [entries, indexed] = await Promise.all([entriesUnder(this.root, isDependencyFolder), this.indexed(start)]);
    const lines = entries
      .filter((entry) => !indexed.has(entry.path))
      .map(async (entry) => {
        const stats = await unlessMissing(fs.promises.lstat(path.join(this.root, entry.path)), undefined);
        return stats ? `${stats.size} ${Math.floor(stats.mtimeMs)}\t${entry.path}` : [];
      });
    return (await Promise.all(lines)).flat();
  }
}

/** As `git diff --raw` has it. */
function rawLine({ path: file, old, new: now }: ChangedPath): string {
  const nothing = { mode: '000000', object: '0'.repeat((old ?? now)?.object.length ?? 0) };
  const [from, to] = [old ?? nothing, now ?? nothing];
  const status = !old ? 'A' : !now ? 'D' : from.mode.slice(0, 2) === to.mode.slice(0, 2) ? 'M' : 'T';
  return `:${from.mode} ${to.mode} ${from.object} ${to.object} ${status}\t${file}`;
}
