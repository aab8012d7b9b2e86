import fs from 'node:fs';
import path from 'node:path';
import type { Repository } from '../changes/repository';
import type { Rules } from '../changes/state';
import type { PoolServices } from './pool';
import type { VerifyJob } from './protocol';
import { describeLeaks, type Secrets } from './secrets';
import { RemoteError } from './server';

/** The files have a secret that must not reach the git remote. */
export class LeakError extends RemoteError {}

/**
 * What every job has. Its commit has the files of `tree`, on top of the last commit of the user's that `head` contains. The
 * commits between those stay here, because an earlier attempt may hold a secret.
 */
export async function outgoing(
  { services, repository, secrets }: { services: PoolServices; repository: Repository; secrets: Secrets },
  { head, tree }: { head: string; tree: string },
  rules: Rules,
): Promise<Omit<VerifyJob, 'kind'>> {
  const { git, prefix } = repository;
  const { landing, sandbox } = services.settings.current;
  if (secrets.areIn(rules))
    throw new RemoteError(
      'A `setup` or `verify` line has a secret in it, so it is not sent to a runner. Use a variable that the runner has.',
    );
  const pair = [(await git.resolve('HEAD')) ?? head, head];
  const parent = (await git.about(pair, ['merge-base', ...pair], { accept: [1] })).stdout.toString().trim();
  const base = parent ? await git.treeOf(parent) : (await git.run(['mktree'])).stdout.toString().trim();
  const leaks = await secrets.leaksBetween(git, base, tree);
  if (leaks.length > 0) throw new LeakError(`Its files are not sent to a runner, because ${describeLeaks(leaks)}.`);
  return {
    project: path.basename(services.stateDir),
    prefix,
    commit: parent && base === tree ? parent : await git.commit(tree, parent ? [parent] : [], 'Work in progress'),
    hasLfs: usesLfs(repository),
    rules: { ...rules, timeoutSeconds: landing.timeoutSeconds },
    hosts: [...sandbox.allowedHosts, ...services.gate.grantedHosts],
  };
}

export function usesLfs({ commonDir }: Repository): boolean {
  return fs.existsSync(path.join(commonDir, 'lfs', 'objects'));
}
