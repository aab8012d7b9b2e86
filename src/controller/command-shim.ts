import fs from 'node:fs/promises';
import path from 'node:path';
import { PRIVATE_DIR } from '../store/layout';
import type { Environment } from '../system/child';
import { quoteCommand } from '../system/shell-line';

/** Puts a `cadre` command at the end of the agents' PATH, so that a plain script can call operations too. */
export async function withCadreCommand(env: Environment, stateDir: string, cli: string): Promise<Environment> {
  const folder = path.join(stateDir, 'bin');
  const [name, script] =
    process.platform === 'win32'
      ? ['cadre.cmd', `@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@"${process.execPath}" "${cli}" %*\r\n`]
      : ['cadre', `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${quoteCommand([process.execPath, cli])} "$@"\n`];
  await fs.mkdir(folder, PRIVATE_DIR);
  await fs.writeFile(path.join(folder, name), script, { mode: 0o700 });
  const variable = Object.keys(env).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH';
  return { ...env, [variable]: [env[variable], folder].filter(Boolean).join(path.delimiter) };
}
