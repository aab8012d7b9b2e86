import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { readJson, ROOT } from '../setup/programs.mjs';
import { emptiedEnvironment } from './isolation.mjs';

const MOCHA = ['node_modules/mocha/bin/mocha.js', '--reporter', './scripts/test/reporter.cjs'];

const running = new Set();
let scratch;
let isInterrupted = false;

/**
 * Runs one Mocha in a scratch home. Gives how many tests passed, which failed and why, and the exit code or
 * signal. With a `heading`, the output is held back and printed in one piece under it.
 */
export async function runMocha({ prefix, files, variables, screen }, mochaArgs, heading) {
  const folder = fs.mkdtempSync(scratchRoot() + path.sep);
  const [home, results, log] = ['home', 'results.json', 'log'].map((name) => path.join(folder, name));
  fs.mkdirSync(home);
  const mocha = [process.execPath, ...MOCHA, '--reporter-option', `results=${results}`, ...mochaArgs, ...files];
  const [command, ...args] = [...prefix, ...mocha];
  const env = { ...emptiedEnvironment(home, screen), ...variables };
  // A file, because a pipe would be held open by any process that a test left behind.
  const output = heading ? fs.openSync(log, 'a') : 'inherit';

  const began = Date.now();
  const child = spawn(command, args, { cwd: ROOT, env, stdio: ['ignore', output, output] });
  if (running.size === 0) process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  running.add(child);
  const [code, signal] = await once(child, 'exit');
  running.delete(child);
  if (running.size === 0) process.off('SIGINT', interrupt).off('SIGTERM', interrupt);

  if (heading) {
    fs.closeSync(output);
    const text = `\n== ${heading} (${Math.round((Date.now() - began) / 1000)} s) ==${fs.readFileSync(log, 'utf8')}`;
    await new Promise((resolve) => process.stdout.write(text, resolve));
  }
  if (isInterrupted) await (running.size === 0 ? process.exit(130) : new Promise(() => {}));
  return { passed: 0, failed: [], ...(fs.existsSync(results) && readJson(results)), ending: code ?? signal };
}

/** It is passed on, and ends the whole run once each Mocha has shown how far it came. */
function interrupt() {
  isInterrupted = true;
  for (const child of running) child.kill('SIGINT');
}

function scratchRoot() {
  if (!scratch) {
    scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-test-'));
    process.once('exit', () => fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));
  }
  return scratch;
}
