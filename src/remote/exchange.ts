import { randomBytes } from 'node:crypto';
import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Git } from '../changes/git';
import { NO_CONNECTION, NO_SIGN_IN } from '../changes/pulls/remote';
import { NAMELESS } from '../changes/repository';
import { fetchAmongWorktrees } from '../changes/worktree';
import { PRIVATE_DIR } from '../store/layout';
import { unlessAborted } from '../system/abort';
import { Admission } from '../system/admission';
import type { Environment } from '../system/child';
import { replaceControls } from '../system/controls';
import { oneLine } from '../system/excerpt';
import { expandHome } from '../system/paths';
import { redact } from '../system/redact';
import type { Parcel } from './protocol';
import { JobEnded, RemoteError } from './server';

/** A first push of a large repository over a slow line. */
const TIMEOUT_MS = 600_000;
const RETRY_MS = 2000;
const REFUSALS_BORNE = 3;
/** A command line has a limit on its length. */
const MOST_REFS = 100;
/** Well under Temporal's 2 MiB for one payload, since one job's history may hold only 50 MB. */
const LARGEST_IN_PLACE = 128 * 1024;
const OBJECT_ID = /^[0-9a-f]{40,64}$/;
const PUSH = ['push', '-q', '--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
const FETCH = ['fetch', '-q', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules'];

interface Transfer {
  hasLfs?: boolean;
  signal: AbortSignal;
}

interface Push {
  refspecs: string[];
  negotiates: boolean;
  done: Promise<void>;
}

/** The git remote through which code travels. Each commit of a job has a ref there, under `refs/cadre/JOB/`. */
export class Exchange {
  private readonly url: string;
  private readonly pushing = new Admission();
  /** The push that has yet to begin. All who ask meanwhile share it. */
  private next: Push | undefined;
  private hasAnswered = false;
  private trouble: string | undefined;

  /** `onTrouble` is told while a remote that has answered before is away, and with nothing when it is back. */
  constructor(
    private readonly git: Git,
    url: string,
    private readonly closing: AbortSignal,
    private readonly onTrouble: (message?: string) => void,
  ) {
    this.url = expandHome(url);
  }

  /** Rejects unless a ref can be made there and deleted again. */
  async checkPushing(signal: AbortSignal): Promise<void> {
    const job = `check-${randomBytes(6).toString('hex')}`;
    await this.pack(job, {}, signal, 0);
    await this.drop(job);
  }

  /** `negotiates` asks the remote what it has. One that has no ref of ours would otherwise be sent the whole history again. */
  async send(
    job: string,
    commit: string,
    { hasLfs, signal, negotiates }: Transfer & { negotiates?: boolean },
  ): Promise<void> {
    // Git LFS uploads its files from a hook, and Cadre's git runs none.
    if (hasLfs) await this.run('upload LFS files to', ['lfs', 'push', this.url, commit], signal);
    await unlessAborted(this.push(`${commit}:${refOf(job, commit)}`, negotiates), signal);
    signal.throwIfAborted();
  }

  /** With `into`, that ref keeps the commit, so that the next fetch brings only what is new. */
  async fetch(job: string, commit: string, { hasLfs, signal, into }: Transfer & { into?: string }): Promise<void> {
    const refspec = `+${refOf(job, commit)}${into === undefined ? '' : `:${into}`}`;
    await this.run('fetch from', [...FETCH, '--update-head-ok', '--', this.url, refspec], signal);
    if (hasLfs) await this.run('download LFS files from', ['lfs', 'fetch', this.url, commit], signal);
  }

  /** Deletes all the refs of a job, whoever has pushed them. */
  async drop(job: string): Promise<void> {
    // A push that creates a ref does not also prune it.
    if (this.next?.refspecs.some((refspec) => refspec.includes(job))) this.next = undefined;
    // With `--prune`, a pattern that matches no local ref deletes every match on the remote.
    await this.push(`refs/cadre/${job}/*:refs/cadre/${job}/*`);
  }

  /** Deletes one ref. */
  withdraw(job: string, commit: string): Promise<void> {
    return this.push(`:${refOf(job, commit)}`);
  }

  async pack(job: string, value: object, signal: AbortSignal, largest = LARGEST_IN_PLACE): Promise<Parcel> {
    const json = JSON.stringify(value);
    if (Buffer.byteLength(json) <= largest) return { json };
    const write = async (args: string[], input: string): Promise<string> =>
      (await this.git.run(args, { input: Buffer.from(input) })).stdout.toString().trim();
    const blob = await write(['hash-object', '-w', '--stdin'], json);
    const tree = await write(['mktree'], `100644 blob ${blob}\tparcel.json\n`);
    const commit = await this.git.with(NAMELESS).commit(tree, [], `Data of ${job}`);
    await this.send(job, commit, { signal });
    return { commit };
  }

  /** The caller says what was packed. */
  async unpack<T extends object>(job: string, parcel: Parcel, signal: AbortSignal): Promise<T> {
    if ('json' in parcel) return JSON.parse(parcel.json) as T;
    await this.fetch(job, parcel.commit, { signal });
    return JSON.parse((await this.git.read(`${parcel.commit}:parcel.json`)).toString()) as T;
  }

  private async push(refspec: string, negotiates = false): Promise<void> {
    if (!this.next || this.next.refspecs.length === MOST_REFS) {
      const send = async (): Promise<void> => {
        if (this.next === push) this.next = undefined;
        await this.pushNow(push.refspecs, push.negotiates);
      };
      const push: Push = { refspecs: [], negotiates, done: this.pushing.run(send) };
      this.next = push;
    }
    const { next } = this;
    next.refspecs.push(refspec);
    next.negotiates ||= negotiates;
    try {
      await next.done;
    } catch (error) {
      // The remote may have refused another job's files, or have lost objects that it claimed to have.
      if (next.refspecs.length === 1 && !next.negotiates) throw error;
      await this.pushing.run(() => this.pushNow([refspec], false));
    }
  }

  private pushNow(refspecs: string[], negotiates: boolean): Promise<void> {
    const args = ['-c', `push.negotiate=${String(negotiates)}`, ...PUSH, '--prune', '--', this.url];
    return this.run('push to', [...args, ...new Set(refspecs)], this.closing);
  }

  private async run(verb: string, args: string[], signal: AbortSignal): Promise<void> {
    for (let refusals = 0; ;) {
      const said = await fetchAmongWorktrees(
        () => this.complaintOf(args, signal),
        (complaint) => complaint,
      );
      if (said === undefined) break;
      const message = this.describe(verb, said);
      if (said.includes("couldn't find remote ref")) throw new JobEnded(message);
      if (!this.hasAnswered || !NO_CONNECTION.test(said)) throw new RemoteError(message);
      // Some servers simply hang up on a push that is too large.
      const isThere = (await this.complaintOf(['ls-remote', '--', this.url, 'HEAD'], signal)) === undefined;
      this.tell(isThere ? undefined : message);
      if (isThere && ++refusals === REFUSALS_BORNE) throw new RemoteError(message);
      await sleep(RETRY_MS, undefined, { signal });
    }
    this.hasAnswered = true;
    this.tell(undefined);
  }

  /** Nothing if the command succeeds. */
  private async complaintOf(args: string[], signal: AbortSignal): Promise<string | undefined> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const { code, stderr } = await this.git
        .until(AbortSignal.any([signal, timeout]))
        .run(args, { accept: [1, 2, 128] });
      return code === 0 ? undefined : stderr.toString();
    } catch (error) {
      if (!timeout.aborted) throw error;
      return 'Connection timed out';
    }
  }

  private tell(trouble: string | undefined): void {
    if (trouble !== this.trouble) this.onTrouble(trouble);
    this.trouble = trouble;
  }

  private describe(verb: string, said: string): string {
    const lines = said
      .split(/[\r\n]+/)
      .filter((line) => /^(?:fatal|error|remote|ssh| ! )|denied|timed out/i.test(line));
    const cause = [...new Set(lines.filter((line) => !/negotiat|failed to push/.test(line)))].join(' ') || said;
    const fix = NO_SIGN_IN.test(said)
      ? 'Git must be able to sign in without asking you, so set up an SSH agent or a credential helper.'
      : said.includes('shallow')
        ? 'A shallow clone cannot be pushed, so run "git fetch --unshallow".'
        : 'Check that the repository exists and that this machine may push to it, or correct remote.gitRemote.';
    return redact(`Cadre cannot ${verb} the git remote ${this.url} (${oneLine(replaceControls(cause), 400)}). ${fix}`);
  }
}

/** An empty repository in place of `folder`, for an exchange that belongs to no project. */
export async function emptyRepository(folder: string, env: Environment): Promise<Git> {
  await fs.rm(folder, { recursive: true, force: true });
  await fs.mkdir(folder, PRIVATE_DIR);
  const git = Git.in(folder, env);
  await git.text('init', '-q');
  return git;
}

function refOf(job: string, commit: string): string {
  if (!OBJECT_ID.test(commit) || !/^[\w-]+$/.test(job)) throw new RemoteError(`The job ${job} names no commit.`);
  return `refs/cadre/${job}/${commit}`;
}
