import { ForgeError, type Site } from '../../forges/forge';
import { replaceControls } from '../../system/controls';
import { headAndTail } from '../../system/excerpt';
import { redact } from '../../system/redact';
import type { Git } from '../git';
import { fetchAmongWorktrees } from '../worktree';

/** Long enough for the first push of a large repository over a slow line. */
const TIMEOUT_MS = 600_000;
const HEADER_VARIABLE = 'CADRE_FORGE_AUTHORIZATION';

export const NO_CONNECTION =
  /Could not resolve|Failed to connect|Couldn't connect|Connection (?:refused|reset|timed out|closed)|unreachable|No route to host|Empty reply|early EOF|hung up unexpectedly|Recv failure|returned error: (?:5\d\d|429)/i;
export const NO_SIGN_IN =
  /Authentication failed|could not read (?:Username|Password)|Permission denied \(|returned error: 401/i;
/** The user's own way of signing in may get further than the token: it may have more rights, or follow a move. */
const NOT_BY_TOKEN = /returned error: (?:30\d|40[134])|not found|refusing to allow/i;

interface Said {
  code: number;
  stdout: string;
  stderr: string;
}

/** A git remote. Nothing here forces a push, or moves a branch that is not named, a remote-tracking one included. */
export class Remote {
  /** `signIn` is used only if `url` is on its forge. */
  constructor(
    private readonly git: Git,
    readonly name: string,
    private readonly url: string,
    private readonly signIn: { site: Site; token: string } | undefined,
    private readonly signal: AbortSignal,
  ) {}

  /** Brings a branch to the ref `into`, and gives its tip. Nothing if the remote has no such branch. */
  async fetch(branch: string, into: string): Promise<string | undefined> {
    const options = ['-q', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules'];
    const said = await fetchAmongWorktrees(
      () => this.run('fetch', ...options, '--', this.url, `+refs/heads/${branch}:${into}`),
      ({ stderr }) => stderr,
    );
    if (said.stderr.includes("couldn't find remote ref")) return undefined;
    if (said.code !== 0) throw this.failure(`Cadre cannot fetch from ${this.name}.`, said);
    return this.git.resolve(into);
  }

  async defaultBranch(): Promise<string | undefined> {
    const said = await this.run('ls-remote', '--symref', '--', this.url, 'HEAD');
    if (said.code !== 0) throw this.failure(`Cadre cannot fetch from ${this.name}.`, said);
    return /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(said.stdout)?.[1];
  }

  /** `expected` is where the branch was last seen. Gives the link that the remote prints, if any. */
  async push(commit: string, branch: string, expected: string | undefined): Promise<string | undefined> {
    // Git LFS uploads its files from a hook, and Cadre's git runs none.
    const lfs = ['grep', '-q', 'filter=lfs', commit, '--', '.gitattributes', '*/.gitattributes'];
    const uploaded =
      (await this.git.run(lfs, { accept: [1] })).code === 0 && (await this.run('lfs', 'push', this.url, commit));
    if (uploaded && uploaded.code !== 0) throw this.failure(`Git LFS cannot upload to ${this.name}.`, uploaded);
    const said = await this.send(`${commit}:refs/heads/${branch}`);
    if (said.code !== 0) {
      // The push may have arrived though its answer has not, or somebody else's may have got there first.
      const listed = await this.run('ls-remote', '--', this.url, `refs/heads/${branch}`);
      const tip = listed.code === 0 ? (listed.stdout.split('\t', 1)[0] ?? '') : '';
      if (tip === commit) return undefined;
      if (tip !== '' && tip !== expected)
        throw new ForgeError(`${branch} on ${this.name} has new commits that Cadre has not fetched yet.`, {
          retryAt: 0,
        });
      throw this.failure(`The push of ${branch} to ${this.name} has failed.`, said);
    }
    const links = said.stderr.match(/(?<=^remote:.*)https?:\/\/[!-~]+/gm) ?? [];
    return links.find((link) => /pull|merge|compare/.test(link)) ?? links[0];
  }

  /** Deletes a branch if it is still at `tip`. The forge may have done that already, or may not allow it. */
  async tryDelete(branch: string, tip: string): Promise<void> {
    await this.send(`:refs/heads/${branch}`, `--force-with-lease=refs/heads/${branch}:${tip}`);
  }

  private send(refspec: string, ...options: string[]): Promise<Said> {
    return this.run(
      'push',
      '--porcelain',
      '--no-follow-tags',
      '--recurse-submodules=no',
      ...options,
      '--',
      this.url,
      refspec,
    );
  }

  private async run(...args: string[]): Promise<Said> {
    const { signIn, git } = this;
    if (!signIn || !this.url.startsWith(`${signIn.site.url}/`)) return this.runIn(git, args);
    // As a header, so that no credential helper stores it. Git would send that on to wherever a redirect leads.
    const header = `Authorization: Basic ${Buffer.from(`x-access-token:${signIn.token}`).toString('base64')}`;
    const options = [
      `--config-env=http.${signIn.site.url}/.extraHeader=${HEADER_VARIABLE}`,
      '-c',
      'http.followRedirects=false',
    ];
    const said = await this.runIn(git.with({ [HEADER_VARIABLE]: header }), [...options, ...args]);
    const words = said.stdout + said.stderr;
    if (said.code === 0 || !(NO_SIGN_IN.test(words) || NOT_BY_TOKEN.test(words))) return said;
    const own = await this.runIn(git, args);
    return NO_SIGN_IN.test(own.stderr) ? said : own;
  }

  private async runIn(git: Git, args: string[]): Promise<Said> {
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const ran = await git.until(AbortSignal.any([this.signal, timeout])).run(args, { accept: [1, 2, 128] });
      return { code: ran.code, stdout: ran.stdout.toString(), stderr: ran.stderr.toString() };
    } catch (error) {
      throw timeout.aborted ? new ForgeError(`${this.name} did not answer in time.`, { retryAt: 0 }) : error;
    }
  }

  private failure(what: string, { stdout, stderr }: Said): ForgeError {
    const refusals = stdout.match(/(?<=^!\t\S+\t).*/gm) ?? [];
    const lines = stderr
      .split(/[\r\n]+/)
      .filter((line) => !/^(?:hint:|error: failed to push|remote:\s*$|$)/.test(line));
    const said = headAndTail(
      replaceControls(redact([...lines, ...refusals].map((line) => line.trim()).join('\n'))),
      1500,
    );
    if (refusals.length === 0 && NO_SIGN_IN.test(stderr))
      return new ForgeError(
        `${what} Git cannot sign in without asking you: set up an SSH agent or a credential helper.\n${said}`,
      );
    return new ForgeError(
      `${what}\n${said}`,
      refusals.length === 0 && NO_CONNECTION.test(stderr) ? { retryAt: 0 } : {},
    );
  }
}
