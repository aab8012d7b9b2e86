import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../../system/child';
import type { LandingServices } from '../services';
import type { Worktree } from '../worktree';
import { allowEnvrc } from './direnv';
import { shadowLinkedPrograms } from './programs';
import { layerPython, programsOf } from './python';
import { variablesFor } from './variables';

/** A worktree's note of its Python environment: the two places that it was made for, and its folder. */
const PYTHON = 'cadre-python';

/** The user's environment, changed so that a command in the worktree neither uses nor alters the checkout. */
export async function environmentFor(
  worktree: Worktree,
  services: Pick<LandingServices, 'environment' | 'processes'>,
): Promise<Environment> {
  const { paths, own } = worktree;
  const users = await services.environment();
  const env = variablesFor(paths, users);
  const bin = path.join(own, 'bin');
  const [python, hasShadows, direnv] = await Promise.all([
    pythonOf(worktree, () => layerPython(worktree, users, services.processes)),
    shadowLinkedPrograms(paths, env.PATH ?? '', bin),
    allowEnvrc(worktree, users, services.processes),
  ]);
  const PATH = [python && programsOf(python), hasShadows && bin, env.PATH].filter(Boolean).join(path.delimiter);
  return { ...env, ...direnv, ...(python && { VIRTUAL_ENV: python }), PATH };
}

/** It is made once, since it keeps what was installed in it, and again only when one of the two places has moved. */
async function pythonOf(worktree: Worktree, make: () => Promise<string | undefined>): Promise<string | undefined> {
  const places = [worktree.root, worktree.paths.checkouts.join()];
  const [root, checkouts, known] = worktree.note(PYTHON) ?? [];
  if (root === places[0] && checkouts === places[1] && known !== undefined && fs.existsSync(known)) return known;
  const made = await make();
  if (made !== undefined) await worktree.writeNote(PYTHON, [...places, made]);
  return made;
}
