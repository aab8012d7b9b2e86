import { messageOf } from '../../system/errors';
import { GitError, type Git } from '../git';
import { Obstacle } from '../verdict';

/** Long enough to touch a hardware key, and short enough that a passphrase dialog holds up nobody. */
const PATIENCE_MS = 20_000;
/** A try may open that dialog again, so the next one comes this many times as long after it as it took. */
const REST_FACTOR = 10;
const SHORTEST_REST_MS = 2000;

export async function signsCommits(git: Git): Promise<boolean> {
  return (await git.text('config', '--type=bool', '--default=false', 'commit.gpgSign')) === 'true';
}

export async function isSigned(git: Git, commit: string): Promise<boolean> {
  const [header = ''] = (await git.read(commit)).toString().split('\n\n', 1);
  return /^gpgsig/m.test(header);
}

/** A commit for the user's history, signed if theirs are, which `signs` says. Throws an `Obstacle` if the key needs a person. */
export async function finalCommit(
  git: Git,
  tree: string,
  parent: string | string[],
  message: string,
  signs: boolean,
): Promise<string> {
  const parents = [parent].flat();
  if (!signs) return git.commit(tree, parents, message);
  let nextTry = 0;
  async function sign(): Promise<{ commit: string } | { failure: string }> {
    const [began, timeout] = [Date.now(), AbortSignal.timeout(PATIENCE_MS)];
    try {
      return { commit: await git.until(timeout).commit(tree, parents, message, '--gpg-sign') };
    } catch (error) {
      if (!timeout.aborted && !(error instanceof GitError)) throw error;
      nextTry = Date.now() + Math.max(SHORTEST_REST_MS, REST_FACTOR * (Date.now() - began));
      return { failure: timeout.aborted ? `Signing did not end within ${PATIENCE_MS / 1000} s.` : messageOf(error) };
    }
  }
  const signed = await sign();
  if ('commit' in signed) return signed.commit;
  throw new Obstacle(
    `Its commit cannot be signed without you. Unlock your signing key, as with \`ssh-add\` or by signing a commit.\n${signed.failure}`,
    async () => Date.now() < nextTry || 'failure' in (await sign()),
  );
}
