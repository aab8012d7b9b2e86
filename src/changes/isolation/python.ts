import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import type { Environment } from '../../system/child';
import { findProgram } from '../../system/find-program';
import { parseJson } from '../../system/json';
import { outputOf } from '../../system/output-of';
import { realPath } from '../../system/paths';
import type { Rules } from '../state';
import type { Worktree } from '../worktree';
import type { Runner } from './confined';
import { MAKE_LAYER, siteCustomize } from './python-scripts';

/** `cadre init` proposes `pip install` for each of these, which without an environment would change the user's own. */
const MANIFESTS = ['pyproject.toml', 'setup.py', '*requirements*.txt', 'requirements/*.txt'].map(
  (name) => `:(glob)**/${name}`,
);
const MAKES_ENVIRONMENT =
  /-m\s*venv\b|\buv (?:venv|sync)\b|\bvirtualenv\s|\b(?:conda|mamba) (?:env )?create\b|\bpdm (?:install|sync)\b/;
/** A worktree's note of its environment: what that was made for, and its folder. */
const NOTE = 'cadre-python';
const TIMEOUT_MS = 60_000;

/** What a Python project's commands get in a worktree, in front of the user's `PATH` and `PYTHONPATH`. */
export interface Python {
  programs?: string;
  modules: string;
  virtualEnv?: string;
}

function programsOf(environment: string): string {
  return path.join(environment, process.platform === 'win32' ? 'Scripts' : 'bin');
}

/** Makes Python find the project in the worktree, and keeps `pip install` from the user's environment. `env` is the user's. */
export async function preparePython(
  worktree: Worktree,
  rules: Rules,
  env: Environment,
  runner: Runner,
): Promise<Python | undefined> {
  const { repository, paths, lines } = worktree;
  const chosen = lines.pythonIn([rules.setup, ...rules.verify]) ?? env.VIRTUAL_ENV;
  if (!chosen && (await repository.git.filesOf(await worktree.head(), MANIFESTS)).length === 0) return undefined;
  const modules = path.join(worktree.own, 'python-modules');
  await fs.promises.mkdir(modules, { recursive: true });
  await fs.promises.writeFile(path.join(modules, 'sitecustomize.py'), siteCustomize(paths));

  const makesItsOwn = MAKES_ENVIRONMENT.test(rules.setup);
  const active = chosen ?? env.CONDA_PREFIX;
  if (makesItsOwn && active && paths.counterpart(realPath(active)) !== undefined)
    return { modules, programs: await interpreterOf(active, worktree) };
  // It keeps what was installed in it, so it is made again only when one of these has moved.
  const purpose = JSON.stringify([worktree.root, paths.checkouts, chosen]);
  const [known, made = ''] = worktree.note(NOTE) ?? [];
  const layer = known === purpose && fs.existsSync(made) ? made : await makeLayer(worktree, chosen, env, runner);
  if (layer === undefined) return { modules };
  await worktree.writeNote(NOTE, [purpose, layer]);
  // Tools such as uv and Poetry choose an environment of their own, unless this variable names one.
  return { modules, programs: programsOf(layer), virtualEnv: (makesItsOwn ? chosen : active) ? layer : undefined };
}

/** The folders for a `PATH` on which the worktree's own environment is found, and until that exists the user's version of Python. */
async function interpreterOf(active: string, { own, paths }: Worktree): Promise<string> {
  const folder = path.join(own, 'python-base');
  const python = path.join(programsOf(active), 'python3');
  await fs.promises.rm(folder, { recursive: true, force: true });
  await fs.promises.mkdir(folder);
  if (fs.existsSync(python))
    for (const name of ['python', 'python3']) await fs.promises.symlink(realPath(python), path.join(folder, name));
  return [programsOf(paths.counterpart(realPath(active)) ?? ''), folder].join(path.delimiter);
}

/** Makes an environment on top of `under`, or else of the Python on the PATH, and gives its folder. */
async function makeLayer(
  worktree: Worktree,
  under: string | undefined,
  env: Environment,
  runner: Runner,
): Promise<string | undefined> {
  const { folder: cwd, paths } = worktree;
  const PATH = [under && programsOf(under), env.PATH].filter(Boolean).join(path.delimiter);
  const place = { cwd, env: { ...env, PATH, PYTHONPATH: '' } };
  const command = await findProgram(process.platform === 'win32' ? 'python' : 'python3', place);
  if (command === undefined) return undefined;

  const args = ['-B', '-', path.join(worktree.own, 'python'), paths.worktree, ...paths.checkouts];
  const { code, stdout, stderr } = await outputOf(runner, { ...place, command, args, stdin: MAKE_LAYER }, TIMEOUT_MS);
  // One that does not start, such as a version manager's shim with no version, cannot reach the checkout either.
  if (!stdout.includes('started')) return undefined;
  const layer = z.string().safeParse(parseJson(stdout.trim().split('\n').at(-1) ?? ''));
  if (code === 0 && layer.success) return layer.data;
  throw new Refusal(
    `Cadre could not give the worktree a Python environment of its own, and ${command} could test or change your checkout. Start Cadre with another Python on the PATH. ${stderr.trim().slice(-1000)}`,
  );
}
