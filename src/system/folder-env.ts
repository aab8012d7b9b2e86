import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import type { Environment, Processes } from './child';
import { findProgram } from './find-program';
import { TREES_VARIABLE } from './guard/tags';
import { parseJson } from './json';
import { outputOf } from './output-of';

/** An `.envrc` may have to build a Nix shell first. */
const TIMEOUT_MS = 120_000;

/** Each prints the variables that it sets in a folder, as JSON. A `null` unsets one. */
const TOOLS = [
  // It runs no `.envrc` that the user has not allowed.
  { name: 'direnv', args: ['export', 'json'], needsTrust: false, applies: concernsDirenv },
  { name: 'mise', args: ['env', '--json'], needsTrust: true, applies: () => true },
];

const printed = z.record(z.string(), z.string().nullable());

/** `base`, with what the user's shell would add on entering `folder`. An editor never enters it in that way. */
export async function folderEnvironment(
  base: Environment,
  { folder, isTrusted }: { folder: string; isTrusted: boolean },
  processes: Processes,
): Promise<Environment> {
  let env = base;
  for (const { name, args, needsTrust, applies } of TOOLS) {
    if ((needsTrust && !isTrusted) || !applies(folder, env)) continue;
    const command = await findProgram(name, { cwd: folder, env });
    if (command === undefined) continue;
    const { code, stdout } = await outputOf(processes, { command, args, cwd: folder, env }, TIMEOUT_MS);
    const changes = code === 0 ? printed.safeParse(parseJson(stdout)).data : undefined;
    const entries = Object.entries({ ...env, ...changes, [TREES_VARIABLE]: env[TREES_VARIABLE] ?? null });
    env = Object.fromEntries(entries.flatMap(([key, value]) => (value === null ? [] : [[key, value] as const])));
  }
  return env;
}

/** Whether direnv has a file to load, or another folder's variables to unload. Asking it would delay the first agent. */
function concernsDirenv(folder: string, env: Environment): boolean {
  if ('DIRENV_DIR' in env || ['.envrc', '.env'].some((name) => fs.existsSync(path.join(folder, name)))) return true;
  return folder !== path.dirname(folder) && concernsDirenv(path.dirname(folder), env);
}
