import fs from 'node:fs';
import path from 'node:path';
import { npm, readJson, ROOT, runInBackground } from './programs.mjs';

/** Installs what the lockfile in a folder of this repository says, unless that is there already. */
export async function installDependencies(folder = '.') {
  const cwd = path.join(ROOT, folder);
  const locked = readJson(path.join(cwd, 'package-lock.json')).packages;
  if (isCurrent(cwd, locked)) return;
  console.log(`Installing the packages of ${path.join(folder, 'package.json')}…`);
  // npm 11's `ci` refuses a lockfile that lacks some platform's optional binary, as that of opencode-ai 1.19.5 does.
  // `install --no-save` keeps to the same versions, and looks up only what is missing.
  const verb = locksEveryOptional(locked) ? ['ci'] : ['install', '--no-save'];
  const args = [...verb, '--include=dev', '--include=optional', '--no-audit', '--no-fund'];
  await npm(args, { cwd, env: { ...process.env, CADRE_BUILDS_LATER: '1' } }, runInBackground);
}

function isCurrent(folder, locked) {
  // npm writes this last, so an interrupted install has none.
  const record = path.join(folder, 'node_modules', '.package-lock.json');
  if (!fs.existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(locked).every(
    ([name, { version, optional }]) =>
      name === '' || (installed[name] ? installed[name].version === version : optional),
  );
}

function locksEveryOptional(locked) {
  const names = new Set(Object.keys(locked).map((place) => place.split('node_modules/').at(-1)));
  return Object.values(locked).every(({ optionalDependencies = {} }) =>
    Object.keys(optionalDependencies).every((name) => names.has(name)),
  );
}
