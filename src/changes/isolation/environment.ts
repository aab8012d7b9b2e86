import path from 'node:path';
import type { Environment } from '../../system/child';
import type { LandingServices } from '../services';
import type { Rules } from '../state';
import type { Worktree } from '../worktree';
import type { Runner } from './confined';
import { allowEnvrc, trustMise } from './folder-tools';
import { shadowLinkedPrograms } from './programs';
import { preparePython } from './python';
import { variablesFor } from './variables';

/** The user's environment, changed so that a command in the worktree neither uses nor alters the checkout. */
export async function environmentFor(
  worktree: Worktree,
  rules: Rules,
  services: Pick<LandingServices, 'environment' | 'processes'>,
  runner: Runner,
): Promise<Environment> {
  const { paths, own } = worktree;
  const { processes } = services;
  const users = await services.environment();
  const env = variablesFor(paths, users);
  const bin = path.join(own, 'bin');
  const [python, hasShadows, direnv, mise] = await Promise.all([
    preparePython(worktree, rules, users, runner),
    shadowLinkedPrograms(paths, env.PATH ?? '', bin),
    allowEnvrc(worktree, users, processes),
    trustMise(worktree, users, processes),
  ]);
  const joined = (...folders: (string | false | undefined)[]): string => folders.filter(Boolean).join(path.delimiter);
  return {
    ...{ ...env, ...direnv, ...mise },
    PATH: joined(python?.programs, hasShadows && bin, env.PATH),
    ...(python && { PYTHONPATH: joined(python.modules, env.PYTHONPATH) }),
    ...(python?.virtualEnv && { VIRTUAL_ENV: python.virtualEnv }),
  };
}
