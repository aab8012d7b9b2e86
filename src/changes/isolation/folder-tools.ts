import fs from 'node:fs';
import path from 'node:path';
import type { Environment, Processes } from '../../system/child';
import { findProgram } from '../../system/find-program';
import { outputOf } from '../../system/output-of';
import type { Worktree } from '../worktree';

const TIMEOUT_MS = 10_000;

/**
 * direnv allows an `.envrc` by its path, so it would refuse the worktree's. Where the user has allowed the checkout's, this
 * gives variables under which direnv takes the worktree's too, with nothing added to the user's own list.
 */
export async function allowEnvrc(worktree: Worktree, env: Environment, processes: Processes): Promise<Environment> {
  const allowed = env.DIRENV_FILE ?? '';
  const envrc = allowed && worktree.paths.counterpart(allowed);
  const place = { cwd: path.dirname(allowed), env };
  const command = envrc && (await findProgram('direnv', place));
  if (!command) return {};
  const { stdout } = await outputOf(processes, { ...place, command, args: ['status'] }, TIMEOUT_MS);
  if (!/^Found RC allowed (?:true|0)$/m.test(stdout)) return {};

  const [users = '', own] = [/^DIRENV_CONFIG (.*)$/m.exec(stdout)?.[1], path.join(worktree.own, 'direnv')];
  await fs.promises.rm(own, { recursive: true, force: true });
  await fs.promises.mkdir(own, { recursive: true });
  await fs.promises.writeFile(path.join(own, 'direnv.toml'), `[whitelist]\nexact = [${JSON.stringify(envrc)}]\n`);
  for (const name of ['direnvrc', 'lib'])
    if (fs.existsSync(path.join(users, name))) await fs.promises.symlink(path.join(users, name), path.join(own, name));
  return { DIRENV_CONFIG: own };
}

/** mise too trusts its settings by their path. */
export async function trustMise(worktree: Worktree, env: Environment, processes: Processes): Promise<Environment> {
  const { root, prefix } = worktree.repository;
  const place = { cwd: path.resolve(root, prefix), env };
  const command = await findProgram('mise', place);
  if (command === undefined) return {};
  const { stdout } = await outputOf(processes, { ...place, command, args: ['trust', '--show'] }, TIMEOUT_MS);
  if (!/: trusted$/m.test(stdout) || /: untrusted$/m.test(stdout)) return {};
  return {
    MISE_TRUSTED_CONFIG_PATHS: [env.MISE_TRUSTED_CONFIG_PATHS, worktree.root].filter(Boolean).join(path.delimiter),
  };
}
