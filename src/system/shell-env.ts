import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Child, Environment, Processes } from './child';
import { messageOf } from './errors';
import { TREES_VARIABLE } from './guard/tags';
import { quoteCommand } from './shell-line';

const TIMEOUT_MS = 10_000;
const EDITOR_VARIABLE = /^(?:ELECTRON_RUN_AS_NODE|ELECTRON_NO_ATTACH_CONSOLE|VSCODE_.*)$/;
/** These describe the shell that was asked, not the user's set-up. */
const SHELL_STATE = new Set(['_', 'PWD', 'OLDPWD', 'SHLVL', TREES_VARIABLE]);

/** `base` without the editor's own variables, which would make other programs act as parts of it. */
export function plainEnvironment(base: NodeJS.ProcessEnv): Environment {
  const env: Environment = {};
  for (const [name, value] of Object.entries(base)) {
    if (value === undefined || EDITOR_VARIABLE.test(name)) continue;
    // Windows writes `Path`. Beside a backend's own `PATH`, a program would get both.
    env[process.platform === 'win32' && name.toUpperCase() === 'PATH' ? 'PATH' : name] = value;
  }
  return env;
}

/**
 * The environment of the user's terminal. An editor started from a dock lacks what rc files add, such as the PATH
 * entries of version managers. Gives `plainEnvironment(base)` when the shell does not answer.
 */
export async function loginShellEnvironment(
  base: NodeJS.ProcessEnv,
  processes: Processes,
  timeoutMs = TIMEOUT_MS,
): Promise<Environment> {
  const plain = plainEnvironment(base);
  if (process.platform === 'win32') return plain;
  try {
    const login = await askShell(plain, processes, timeoutMs);
    const folders = [login.PATH, plain.PATH].flatMap((list) => list?.split(path.delimiter) ?? []).filter(Boolean);
    return plainEnvironment({ ...plain, ...login, PATH: [...new Set(folders)].join(path.delimiter) });
  } catch (error) {
    process.emitWarning(`The login shell's environment could not be read: ${messageOf(error)}`);
    return plain;
  }
}

async function askShell(env: Environment, processes: Processes, timeoutMs: number): Promise<Environment> {
  const shell = env.SHELL ?? os.userInfo().shell ?? '/bin/sh';
  const fence = randomBytes(12).toString('hex');
  // No shell syntax but `;`, so that fish and csh run it too.
  const script = [`/bin/echo ${fence}`, '/usr/bin/env -0', `/bin/echo ${fence}`].join('; ');
  // csh accepts -l only as its sole option.
  const options = /^t?csh$/.test(path.basename(shell)) ? ['-i', '-c'] : ['-i', '-l', '-c'];
  const cwd = env.HOME && fs.existsSync(env.HOME) ? env.HOME : '/';
  const child = await processes.spawn({ command: shell, args: [...options, script], cwd, env });
  try {
    return parseListing(await readBetween(child, `${fence}\n`, timeoutMs, quoteCommand([shell, ...options])));
  } finally {
    await child.end();
  }
}

/** Does not wait for the shell's exit or the end of its output: an rc file may have started something that stays. */
function readBetween(child: Child, fence: string, timeoutMs: number, name: string): Promise<string> {
  child.stdin.end();
  child.stderr.resume();
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`${name} gave no answer in ${timeoutMs} ms.`)), timeoutMs).unref();
    let text = '';
    child.stdout.setEncoding('utf8').on('data', (data: string) => {
      text += data;
      const [, listing, after] = text.split(fence);
      if (listing === undefined) text = text.slice(-fence.length);
      else if (after !== undefined) resolve(listing);
    });
    child.stdout.on('close', () => {
      clearTimeout(timer);
      reject(new Error(`${name} ended without an answer.`));
    });
  });
}

function parseListing(listing: string): Environment {
  const env: Environment = {};
  for (const entry of listing.split('\0')) {
    const name = entry.slice(0, Math.max(0, entry.indexOf('=')));
    if (name && !SHELL_STATE.has(name)) env[name] = entry.slice(name.length + 1);
  }
  return env;
}
