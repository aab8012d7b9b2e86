import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { onAbort } from '../system/abort';
import type { Environment, Launch, Processes } from '../system/child';
import { findProgram } from '../system/find-program';
import { withAbsolutePath } from '../system/variables';

/** A hook could be an agent's code, and the rest would leave processes or files behind. */
const CONFIG = [
  'core.hooksPath=/dev/null',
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

export class GitError extends Error {}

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
  private constructor(
    readonly cwd: string,
    private readonly env: Environment,
    private readonly guarded?: Processes,
    private readonly signal?: AbortSignal,
  ) {}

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
    return new Git(cwd, this.env, this.guarded, this.signal);
  }

  with(variables: Environment): Git {
    return new Git(this.cwd, { ...this.env, ...variables }, this.guarded, this.signal);
  }

  /**
   * Starts its commands through the guard, or with none directly again. That suits frequent ones that may be killed at
   * any point: starting a process blocks a large host for several milliseconds.
   */
  through(guarded: Processes | undefined): Git {
    return new Git(this.cwd, this.env, guarded, this.signal);
  }

  /**
   * Ends a command, with the filters that it runs, when `signal` aborts, and rejects. Only for commands that leave
   * nothing of the user's half written.
   */
  until(signal: AbortSignal): Git {
    return new Git(this.cwd, this.env, this.guarded, signal);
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
    return (await this.run(args)).stdout.toString().split('\0').slice(0, -1);
  }

  /** The id that a revision names, if it names anything. */
  async resolve(revision: string): Promise<string | undefined> {
    const { stdout } = await this.run(['rev-parse', '-q', '--verify', revision], { accept: [1] });
    return stdout.toString().trim() || undefined;
  }

  treeOf(commit: string): Promise<string> {
    return this.text('rev-parse', `${commit}^{tree}`);
  }

  async isAncestor(ancestor: string, commit: string): Promise<boolean> {
    return (await this.run(['merge-base', '--is-ancestor', ancestor, commit], { accept: [1] })).code === 0;
  }

  /** The paths, from the repository's root, that differ between two trees or commits. */
  changedPaths(from: string, to: string, ...options: string[]): Promise<string[]> {
    return this.list('diff-tree', '-r', '-z', '--name-only', '--no-renames', ...options, from, to);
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

interface Ran {
  code: number;
  stdout: Buffer;
  stderr: Buffer;
}

function start({ command, args, cwd, env }: Launch): ChildProcessWithoutNullStreams {
  const child = spawn(command, args, { cwd, env, detached: process.platform !== 'win32', windowsHide: true });
  child.stdin.on('error', () => undefined);
  return child;
}

async function endOf(child: ChildProcessWithoutNullStreams): Promise<Ran> {
  const [stdout, stderr] = await Promise.all([bytesOf(child.stdout), bytesOf(child.stderr), once(child, 'close')]);
  return { code: child.exitCode ?? -1, stdout, stderr };
}

function runDirectly(launch: Launch, input: Options['input'], signal?: AbortSignal): Promise<Ran> {
  const child = start(launch);
  child.stdin.end(input);
  const stopListening = signal && onAbort(signal, () => endGroup(child));
  return endOf(child).finally(stopListening);
}

/** Git leads a process group of its own, which its filters are in. On SIGTERM it removes its locks. */
function endGroup(child: ChildProcessWithoutNullStreams): void {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  try {
    process.kill(process.platform === 'win32' ? child.pid : -child.pid);
  } catch {
    // It has ended this moment.
  }
}

async function runGuarded(processes: Processes, launch: Launch, signal?: AbortSignal): Promise<Ran> {
  const child = await processes.spawn(launch);
  const stopListening = signal && onAbort(signal, () => void child.end());
  const ended = Promise.all([bytesOf(child.stdout), bytesOf(child.stderr), child.exited]);
  const [stdout, stderr, { code }] = await ended.finally(stopListening);
  return { code: code ?? -1, stdout, stderr };
}

/** `buffer` of node:stream/consumers goes through a Blob, at several times the cost. */
async function bytesOf(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await once(
    stream.on('data', (chunk: Buffer) => chunks.push(chunk)),
    'end',
  );
  return Buffer.concat(chunks);
}
