import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Admission } from '../system/admission';
import type { Git } from './git';
import { gitDirOf, readGitFile, type Repository } from './repository';
import { withTemporaryIndex } from './temporary-index';

/** In a worktree's git folder once its set-up has passed: what that changed, in `git diff --raw` lines. */
const SET_UP = 'cadre-set-up';
/** Beside it: the ignored files that were copied in. */
const COPIED = 'cadre-copied';
const NO_OBJECT = /^0+$/;

/** Git reads every worktree's entry to add, list or remove one, and fails on an entry that is half written. */
export const registry = new Admission();

/** What the names of worktrees that hold nobody's work begin with. */
export const SCRATCH = '.scratch-';

export function scratchPath(place: string): string {
  return path.join(place, SCRATCH + randomBytes(4).toString('hex'));
}

/** One of Cadre's own checkouts. */
export class Worktree {
  readonly git: Git;

  constructor(
    private readonly repository: Repository,
    readonly root: string,
  ) {
    this.git = repository.git.at(root);
  }

  /** What stands for the workspace folder in it. */
  get folder(): string {
    return path.resolve(this.root, this.repository.prefix);
  }

  /** Whether it was checked out in full. */
  get exists(): boolean {
    return this.note(COPIED) !== undefined;
  }

  get isSetUp(): boolean {
    return this.note(SET_UP) !== undefined;
  }

  /** Checks out a branch, or a commit by its id, with the ignored files that `copy` names. */
  async create(revision: string, copy: string[]): Promise<void> {
    await this.putAside();
    await this.remove();
    await registry.run(() =>
      this.repository.git.text('worktree', 'add', '-q', '--no-checkout', '--', this.root, revision),
    );
    await this.git.text('read-tree', '--reset', '-u', 'HEAD');
    await fs.promises.mkdir(this.folder, { recursive: true });
    await this.writeNote(COPIED, await this.copyIgnored(copy));
  }

  /** What git has lost track of, or cannot commit, may still be somebody's work. */
  async putAside(): Promise<void> {
    if (fs.existsSync(this.root)) await fs.promises.rename(this.root, `${this.root}.left-${Date.now()}`);
  }

  /** What the set-up has written so far is not the agent's work, unless the agent changes it again. */
  async markSetUp(didRun: boolean): Promise<void> {
    const aside = this.repository.aside.at(this.root);
    await this.writeNote(SET_UP, didRun ? await withTemporaryIndex(aside, (index) => this.stageAll(index, true)) : []);
  }

  /** The tree of the agent's work. With `aside`, nothing is written to the repository. */
  tree({ aside = false } = {}): Promise<string> {
    return withTemporaryIndex(aside ? this.repository.aside.at(this.root) : this.git, async (index) => {
      const [residue, copied] = [new Set(this.note(SET_UP)), new Set(this.note(COPIED))];
      if (residue.size + copied.size === 0) {
        await addAll(index, aside);
        return index.text('write-tree');
      }
      const undone = (await this.stageAll(index, aside)).flatMap((line) => {
        const [, mode = '', object = '', file = ''] = /^:(\d+) \d+ (\w+) \w+ \w+\t([^]*)$/.exec(line) ?? [];
        // A copy must stay out even if the agent edits .gitignore.
        const isForeign = residue.has(line) || (copied.has(file) && NO_OBJECT.test(object));
        return isForeign ? `${mode} ${object}\t${file}\0` : [];
      });
      if (undone.length > 0) await index.run(['update-index', '-z', '--index-info'], { input: undone.join('') });
      return index.text('write-tree');
    });
  }

  /** With whatever is in it. Never `git worktree prune`, which would also drop the user's own on a drive that is unplugged. */
  async remove(): Promise<void> {
    // In one step, so that a half-deleted worktree cannot be taken for an agent's deletions.
    const rubbish = scratchPath(path.dirname(this.root));
    if (fs.existsSync(this.root)) await fs.promises.rename(this.root, rubbish);
    const args = ['worktree', 'remove', '--force', '--force', '--', this.root];
    await registry.run(() => this.repository.git.run(args, { accept: [128] }));
    await fs.promises.rm(rubbish, { recursive: true, force: true, maxRetries: 3 });
  }

  /** Stages everything, and gives a line for each path that differs from HEAD. */
  private async stageAll(index: Git, isOnlyLook: boolean): Promise<string[]> {
    await addAll(index, isOnlyLook);
    const fields = await index.list('diff-index', '--cached', '-z', '--no-renames', 'HEAD');
    return fields.flatMap((field, at) => (at % 2 === 0 ? `${field}\t${fields[at + 1] ?? ''}` : []));
  }

  private async copyIgnored(pathspecs: string[]): Promise<string[]> {
    if (pathspecs.length === 0) return [];
    const { git, root, prefix } = this.repository;
    const args = ['ls-files', '-z', '--full-name', '--others', '--ignored', '--exclude-standard', '--', ...pathspecs];
    const files = await git.at(path.resolve(root, prefix)).list(...args);
    for (const file of files) {
      const source = path.join(root, file);
      // By content: through a link, the agent would write to the user's own file. A dangling one has nothing to copy.
      if (fs.existsSync(source))
        await fs.promises.cp(source, path.join(this.root, file), { recursive: true, dereference: true, force: false });
    }
    return files;
  }

  private note(name: string): string[] | undefined {
    if (!fs.existsSync(path.join(this.root, '.git'))) return undefined;
    return readGitFile(gitDirOf(this.root), name)?.split('\0').filter(Boolean);
  }

  private async writeNote(name: string, lines: string[]): Promise<void> {
    const file = path.join(gitDirOf(this.root), name);
    await fs.promises.writeFile(`${file}.new`, `\0${lines.join('\0')}\0`);
    await fs.promises.rename(`${file}.new`, file);
  }
}

/** A look may pass over what git cannot add, such as a repository with no commit. A commit must not. */
async function addAll(index: Git, isOnlyLook: boolean): Promise<void> {
  await (isOnlyLook ? index.run(['add', '--all', '--ignore-errors'], { accept: [1] }) : index.run(['add', '--all']));
}
