import fs from 'node:fs';
import path from 'node:path';
import { readJson, ROOT, run } from './programs.mjs';

/** Runs `npm ci` in a folder of this repository, unless what is installed there matches its lockfile. */
export function installDependencies(folder = '.') {
  const cwd = path.join(ROOT, folder);
  if (isCurrent(cwd)) return;
  console.log(`Installing the packages of ${path.join(folder, 'package.json')}…`);
  const args = ['ci', '--include=dev', '--include=optional', '--no-audit', '--no-fund'];
  // On Windows npm is a batch file, which only a shell can start.
  run('npm', args, { cwd, shell: process.platform === 'win32' });
}

function isCurrent(folder) {
  // npm writes this last, so an interrupted install has none.
  const record = path.join(folder, 'node_modules', '.package-lock.json');
  if (!fs.existsSync(record)) return false;
  const installed = readJson(record).packages;
  const locked = readJson(path.join(folder, 'package-lock.json')).packages;
  return Object.entries(locked).every(
    ([name, { version, optional }]) =>
      name === '' || (installed[name] ? installed[name].version === version : optional),
  );
}
