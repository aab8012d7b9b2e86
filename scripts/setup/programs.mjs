// Set-up runs before `npm ci` has, so these files import packages only on use.
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CACHE = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache'), 'cadre');

/** Its message says all that is needed, so it is shown without a stack. */
export class SetupError extends Error {}

export function describeFailure(error) {
  return error instanceof SetupError ? error.message : error.stack;
}

/** Runs a script's body, and turns its failure into a message and an exit code. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(describeFailure(error));
    process.exitCode = 1;
  }
}

/** Runs a program to its end, in view. */
export function run(command, args, options) {
  checkEnding(command, args, spawnSync(command, args, { cwd: ROOT, stdio: 'inherit', ...options }));
}

/** As `run`, but other steps go on meanwhile. */
export async function runInBackground(command, args, options) {
  const child = spawn(command, args, { cwd: ROOT, stdio: ['ignore', 'inherit', 'inherit'], ...options });
  const ending = await new Promise((resolve) => {
    child.on('error', (error) => resolve({ error })).on('exit', (status, signal) => resolve({ status, signal }));
  });
  checkEnding(command, args, ending);
}

function checkEnding(command, args, { error, status, signal }) {
  if (status === 0) return;
  const cause = error?.message ?? signal ?? `exit code ${status}`;
  throw new SetupError(`"${[path.basename(command), ...args].join(' ')}" failed (${cause}).`);
}

export function npm(args, options, start = run) {
  // On Windows npm is a batch file, which only a shell can start.
  return start('npm', args, { shell: process.platform === 'win32', ...options });
}

export function readArguments(config, usage) {
  try {
    return parseArgs(config);
  } catch (error) {
    throw new SetupError(`${error.message}\nUsage: ${usage}`, { cause: error });
  }
}

/** The first of these programs that is installed. Each is a name on PATH or an absolute path. */
export async function firstInstalled(candidates) {
  const { default: which } = await import('which');
  return candidates.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
}

export function readJson(file) {
  return JSON.parse(fs.readFileSync(file, 'utf8'));
}
