import fs from 'node:fs/promises';
import path from 'node:path';
import { readIfPresent } from '../store/files';
import { PRIVATE_DIR } from '../store/layout';
import type { Environment, Launch } from '../system/child';
import { systemProgram } from '../system/guard/windows-processes';
import { quoteCommand } from '../system/shell-line';
import { variableName } from '../system/variables';
import type { Host } from './host';

/** A batch file is read in the console's code page, which may lack a letter of these paths. Variables have them all. */
const BATCH_FILE = '@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@"%CADRE_NODE%" "%CADRE_CLI%" %*\r\n';

export function cliOf({ installation }: Pick<Host, 'installation'>): string {
  return path.join(installation, 'dist', 'cli.js');
}

/** Puts a `cadre` command at the end of the agents' PATH, so that a plain script can call operations too. */
export async function withCadreCommand(env: Environment, stateDir: string, cli: string): Promise<Environment> {
  const folder = path.join(stateDir, 'bin');
  const isWindows = process.platform === 'win32';
  await fs.mkdir(folder, PRIVATE_DIR);
  // Also on Windows, where some agents run their commands in Git's Bash.
  const script = `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${quoteCommand([process.execPath, cli])} "$@"\n`;
  await writeScript(path.join(folder, 'cadre'), script);
  if (isWindows) await writeScript(path.join(folder, 'cadre.cmd'), BATCH_FILE);
  const variable = variableName(env, 'PATH');
  return {
    ...env,
    ...mcpServerLaunch(stateDir, cli).env,
    [variable]: [env[variable], folder].filter(Boolean).join(path.delimiter),
  };
}

/**
 * How an agent starts `cadre mcp-server`. In desktop VS Code, Node.js is the editor itself with ELECTRON_RUN_AS_NODE. The
 * script sets that, because Gemini 0.72 removes it from a server's variables.
 */
export function mcpServerLaunch(stateDir: string, cli: string): Omit<Launch, 'cwd'> {
  const script = path.join(stateDir, 'bin', 'cadre');
  if (process.platform !== 'win32') return { command: script, args: ['mcp-server'], env: {} };
  // Not every agent can start a batch file. Without `call`, cmd.exe may take the quotes off its path.
  const args = ['/d', '/c', 'call', `${script}.cmd`, 'mcp-server'];
  return { command: systemProgram('cmd.exe'), args, env: { CADRE_NODE: process.execPath, CADRE_CLI: cli } };
}

/** An agent may be running it, so it is left alone unless it has changed. */
async function writeScript(file: string, text: string): Promise<void> {
  if ((await readIfPresent(file)).toString() !== text) await fs.writeFile(file, text, { mode: 0o700 });
}
