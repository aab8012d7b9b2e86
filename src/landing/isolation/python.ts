import path from 'node:path';
import { z } from 'zod';
import { Refusal } from '../../operations/refusal';
import type { Environment, Processes } from '../../system/child';
import { findProgram } from '../../system/find-program';
import { parseJson } from '../../system/json';
import { outputOf } from '../../system/output-of';
import type { Worktree } from '../worktree';
import { MAKE_LAYER } from './python-script';

const MANIFESTS = ['pyproject.toml', 'setup.py', 'requirements*.txt'].map((name) => `:(glob)**/${name}`);
const TIMEOUT_MS = 60_000;

export function programsOf(environment: string): string {
  return path.join(environment, process.platform === 'win32' ? 'Scripts' : 'bin');
}

/**
 * Gives the worktree of a Python project an environment of its own, on top of the one that is active. It sees the packages
 * of that one, finds the project itself in the worktree, and takes whatever is installed later. Gives its folder.
 */
export async function layerPython(
  worktree: Worktree,
  env: Environment,
  processes: Processes,
): Promise<string | undefined> {
  const { folder: cwd, git, paths } = worktree;
  const active = env.VIRTUAL_ENV;
  if (!active && (await git.list('ls-files', '-z', '--', ...MANIFESTS)).length === 0) return undefined;
  const PATH = [active && programsOf(active), env.PATH].filter(Boolean).join(path.delimiter);
  const place = { cwd, env: { ...env, PATH, PYTHONPATH: '' } };
  const command = await findProgram(process.platform === 'win32' ? 'python' : 'python3', place);
  if (command === undefined) return undefined;

  const args = ['-B', '-', path.join(worktree.own, 'python'), paths.worktree, ...paths.checkouts];
  const { code, stdout, stderr } = await outputOf(
    processes,
    { ...place, command, args, stdin: MAKE_LAYER },
    TIMEOUT_MS,
  );
  // One that does not start, such as a version manager's shim with no version, cannot reach the checkout either.
  if (!stdout.includes('started')) return undefined;
  const layer = z.string().safeParse(parseJson(stdout.trim().split('\n').at(-1) ?? ''));
  if (code === 0 && layer.success) return layer.data;
  throw new Refusal(
    `Cadre could not give the worktree a Python environment of its own, and ${command} could test or change your checkout. Start Cadre with another Python on the PATH. ${stderr.trim().slice(-1000)}`,
  );
}
