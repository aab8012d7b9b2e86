import { createHash } from 'node:crypto';
import QuickLRU from 'quick-lru';
import { unlessAborted } from '../system/abort';
import type { Environment, Launch, Processes } from '../system/child';
import { findProgram } from '../system/find-program';
import { withAbsolutePath } from '../system/variables';
import { endOf, GitError, runDirectly, runGuarded, start, type Ran } from './git-process';
import { ObjectReader, type GitObject } from './object-reader';

/** A hook could be an agent's code, and the rest would leave processes or files behind. */
const CONFIG = [
  // A file, in which nothing can be made. On Windows Git LFS would put its hooks into a `dev/null` of the checkout.
  `core.hooksPath=${process.execPath}`,
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'core.safecrlf=false',
  'core.ignoreStat=false',
  // Worktrees lie deep, and Git for Windows otherwise fails past 260 characters.
  'core.longpaths=true',
  'gc.auto=0',
  'maintenance.auto=false',
  'rerere.enabled=false',
  'submodule.recurse=false',
].flatMap((setting) => ['-c', setting]);

/** Set inside a git hook, where they would point every command at one repository and one index. */
export const GIT_PLACES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|\w*OBJECT_DIRECTOR\w+|\w+_PATHSPECS)$/;

const OBJECT_ID = /^[0-9a-f]{40,64}$/;
/** The revisions that mean the same in every checkout, and that git can refuse without exiting. */
const PLAIN_REVISION = /^(?:refs\/|worktrees\/|[0-9a-f]{40})[^\s@:]*$/;
const ANSWERS_KEPT = 500;
const LONGEST_KEPT = 256_000;

export { GitError };

/** What all commands on one set of objects share, so that they start fewer processes. */
interface Objects {
  reader: ObjectReader;
  /** By command. */
  answers: QuickLRU<string, Promise<Ran>>;
  /** The latest run of each command that callers share. */
  latest: Map<string, SharedRun>;
}

interface SharedRun {
  result: Promise<string[]>;
  /** It has yet to begin. */
  isWaiting: boolean;
}

interface Options {
  input?: string | Buffer;
  /** Exit codes besides 0 that are an answer rather than a failure. */
  accept?: number[];
}

/**
 * Git in one folder. By default it runs outside the guard, and is never killed, which could leave a lock or half a
 * checkout.
 */
export class Git {
  private readonly objects: Objects;

  private constructor(
    readonly cwd: string,
    private readonly env: Environment,
    objects?: Objects,
    private readonly guarded?: Processes,
    private readonly signal?: AbortSignal,
  ) {
    this.objects = objects ?? {
      reader: new ObjectReader(() => this.launch(['cat-file', '--batch-command'])),
      answers: new QuickLRU({ maxSize: ANSWERS_KEPT }),
      latest: new Map(),
    };
  }

  static in(cwd: string, env: Environment): Git {
    const kept = Object.entries(withAbsolutePath(env)).filter(([name]) => !GIT_PLACES.test(name));
    // Without optional locks, `git status` leaves the user's index alone.
    return new Git(cwd, {
      ...Object.fromEntries(kept),
      LC_ALL: 'C',
      GIT_OPTIONAL_LOCKS: '0',
      GIT_TERMINAL_PROMPT: '0',
    });
  }

  /** Set where it is `pinned`. */
  get gitDir(): string | undefined {
    return this.env.GIT_DIR;
  }

  /** For a checkout that others write to. Whatever they put in the place of its `.git`, git reads no setting from there. */
  pinned(root: string, gitDir: string): Git {
    return this.at(root).with({ GIT_DIR: gitDir, GIT_WORK_TREE: root });
  }

  at(cwd: string): Git {
    return new Git(cwd, this.env, this.objects, this.guarded, this.signal);
  }

  with(variables: Environment): Git {
    const objects = Object.keys(variables).some((name) => name.includes('OBJECT_DIRECTOR')) ? undefined : this.objects;
    return new Git(this.cwd, { ...this.env, ...variables }, objects, this.guarded, this.signal);
  }

  /**
   * Starts its commands through the guard, or with none directly again. That suits frequent ones that may be killed at
   * any point: starting a process blocks a large host for several milliseconds.
   */
  through(guarded: Processes | undefined): Git {
    return new Git(this.cwd, this.env, this.objects, guarded, this.signal);
  }

  /**
   * Ends a command, with the filters that it runs, when `signal` aborts, and rejects. Only for commands that leave
   * nothing of the user's half written.
   */
  until(signal: AbortSignal): Git {
    return new Git(this.cwd, this.env, this.objects, this.guarded, signal);
  }

  async run(args: string[], { input, accept = [] }: Options = {}): Promise<Ran> {
    const { signal } = this;
    const launch = await this.launch(args);
    signal?.throwIfAborted();
    const ran = await (this.guarded && !Buffer.isBuffer(input)
      ? runGuarded(this.guarded, { ...launch, stdin: input ?? '' }, signal)
      : runDirectly(launch, input, signal));
    signal?.throwIfAborted();
    if (ran.code === 0 || accept.includes(ran.code)) return ran;
    throw this.failure(args, ran);
  }

  /** As `run`, for a question about objects. If these are all named by their ids, the answer is remembered. */
  about(objects: string[], args: string[], options?: Options): Promise<Ran> {
    if (!objects.every((object) => OBJECT_ID.test(object))) return this.run(args, options);
    const { answers } = this.objects;
    const key = JSON.stringify([this.cwd, args, options]);
    const known = answers.get(key);
    if (known) return known.catch(() => this.run(args, options));
    const ran = this.run(args, options);
    const forget = (): unknown => answers.delete(key);
    answers.set(key, ran);
    ran.then(({ stdout }) => stdout.length > LONGEST_KEPT && forget(), forget);
    return ran;
  }

  /** As `list`, for what many ask at once about the user's checkout. All who ask before a run has begun share it. */
  async listOnce(...args: string[]): Promise<string[]> {
    const { latest } = this.objects;
    const key = JSON.stringify([this.cwd, args]);
    const earlier = latest.get(key);
    const begin = (): Promise<string[]> => {
      run.isWaiting = false;
      return this.list(...args).finally(() => latest.get(key) === run && latest.delete(key));
    };
    const run: SharedRun = earlier?.isWaiting
      ? earlier
      : { isWaiting: true, result: Promise.allSettled([earlier?.result]).then(begin) };
    latest.set(key, run);
    // Whoever began it may have given up.
    const result = run === earlier ? run.result.catch(() => this.list(...args)) : run.result;
    const items = await (this.signal ? unlessAborted(result, this.signal) : result);
    this.signal?.throwIfAborted();
    return items ?? [];
  }

  /** For a command with `-z --stdin`. With no items it is not run. */
  async feed(args: string[], items: string[]): Promise<void> {
    if (items.length > 0) await this.run(args, { input: `${items.join('\0')}\0` });
  }

  /** Locks refs, runs `work`, and then moves them. `updates` are lines for `git update-ref --stdin`. */
  async updateRefsAfter(updates: string[], work: () => Promise<void>): Promise<void> {
    const args = ['update-ref', '-m', 'cadre', '--stdin'];
    const child = start(await this.launch(args));
    const ending = endOf(child);
    const locked = new Promise<undefined>((resolve) => {
      let said = '';
      child.stdout.on(
        'data',
        (chunk: Buffer) => (said += chunk.toString()).includes('prepare: ok') && resolve(undefined),
      );
    });
    child.stdin.write(['start', ...updates, 'prepare\n'].join('\n'));
    try {
      if ((await Promise.race([locked, ending])) === undefined) {
        await work();
        child.stdin.write('commit\n');
      }
    } finally {
      // Without a `commit`, this gives the locks back.
      child.stdin.end();
      await ending;
    }
    const ran = await ending;
    if (ran.code !== 0) throw this.failure(args, ran);
  }

  async text(...args: string[]): Promise<string> {
    return (await this.run(args)).stdout.toString().replace(/\n$/, '');
  }

  /** For a command with `-z`. */
  async list(...args: string[]): Promise<string[]> {
    return itemsOf(await this.run(args));
  }

  /** The id that a revision names, if it names anything. */
  async resolve(revision: string): Promise<string | undefined> {
    if (PLAIN_REVISION.test(revision)) return (await this.describe(revision))?.id;
    const { stdout } = await this.run(['rev-parse', '-q', '--verify', revision], { accept: [1] });
    return stdout.toString().trim() || undefined;
  }

  /** Nothing for an object that is not there. */
  describe(revision: string): Promise<GitObject | undefined> {
    return this.objects.reader.ask('info', revision);
  }

  /** The bytes of the object with this id. */
  async read(id: string): Promise<Buffer> {
    const bytes = (await this.objects.reader.ask('contents', id))?.bytes;
    if (!bytes) throw new GitError(`The repository at ${this.cwd} has no object ${id}.`);
    return bytes;
  }

  async treeOf(commit: string): Promise<string> {
    const tree = await this.resolve(`${commit}^{tree}`);
    if (tree === undefined) throw new GitError(`The repository at ${this.cwd} has no commit ${commit}.`);
    return tree;
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    const pair = [ancestor, commit];
    return (
      ancestor === commit ||
      (await this.about(pair, ['merge-base', '--is-ancestor', ...pair], { accept: [1] })).code === 0
    );
  }

  /** The paths, from the repository's root, that differ between two trees or commits. */
  async changedPaths(from: string, to: string, ...options: string[]): Promise<string[]> {
    const args = ['diff-tree', '-r', '-z', '--name-only', '--no-renames', ...options, from, to];
    return itemsOf(await this.about([from, to], args));
  }

  /** The files of a commit that pathspecs name, or with none all, by their paths from the repository's root. */
  async filesOf(commit: string, pathspecs: string[] = []): Promise<{ path: string; object: string }[]> {
    const empty = createHash(commit.length > 40 ? 'sha256' : 'sha1')
      .update('tree 0\0')
      .digest('hex');
    const fields = itemsOf(await this.about([commit], ['diff-tree', '-r', '-z', empty, commit, '--', ...pathspecs]));
    return fields.flatMap((path, at) => (at % 2 === 1 ? { path, object: fields[at - 1]?.split(' ')[3] ?? '' } : []));
  }

  /** A commit that no ref points at yet. */
  async commit(tree: string, parents: string[], message: string, ...options: string[]): Promise<string> {
    const args = ['commit-tree', ...options, tree, ...parents.flatMap((parent) => ['-p', parent])];
    return (await this.run(args, { input: message.replaceAll('\0', '') })).stdout.toString().trim();
  }

  private async launch(args: string[]): Promise<Launch> {
    return { command: await this.program(), args: [...CONFIG, ...args], cwd: this.cwd, env: this.env };
  }

  private failure(args: string[], { stderr }: Ran): GitError {
    const verb = args.find((arg) => /^[a-z][a-z-]*$/.test(arg)) ?? '';
    return new GitError(`git ${verb} failed in ${this.cwd}: ${stderr.toString().trim().slice(-2000)}`);
  }

  /** Windows would look in the working folder first, where an agent may have put a git.exe. */
  private async program(): Promise<string> {
    const found = process.platform === 'win32' ? await findProgram('git', { cwd: this.cwd, env: this.env }) : 'git';
    if (found === undefined) throw Object.assign(new Error('git is not on the PATH.'), { code: 'ENOENT' });
    return found;
  }
}

export function itemsOf({ stdout }: Ran): string[] {
  return stdout.toString().split('\0').slice(0, -1);
}
