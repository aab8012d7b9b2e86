// The one part of the set-up that changes the machine outside the checkout and the cache, and so needs consent.
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline/promises';
import { run, runInBackground, SetupError } from './programs.mjs';

/**
 * Says which are missing, and gives the function that installs them if the user agrees. Each entry is Debian's package
 * names, and the programs of which any one will do.
 */
export async function offerSystemPackages(entries, isAgreed) {
  if (process.platform !== 'linux') return undefined;
  const missing = entries.filter(([, programs]) => !programs.some(isInstalled)).flatMap(([names]) => names.split(' '));
  if (missing.length === 0) return undefined;
  console.log(`The tests need these system packages, by their names in Debian: ${missing.join(', ')}.`);
  const sudo = process.getuid() === 0 ? [] : ['sudo'];
  const canInstall = [...sudo, 'apt-get'].every(isInstalled);
  if (!canInstall || !(isAgreed || (await askForConsent([...sudo, 'apt-get'].join(' '))))) {
    console.log('Until you install them, the tests that need them fail, and the others run.\n');
    return undefined;
  }
  // A password is asked for now, before other steps print.
  if (sudo.length > 0) run('sudo', ['true']);
  const [command, ...args] = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
  return async () => {
    await runInBackground(command, [...args, 'update']);
    await runInBackground(command, [...args, 'install', '-y', '--no-install-recommends', ...missing]);
  };
}

/** Ubuntu and other systems that use apt lack some of Debian's packages. */
export function isDebian() {
  return fs.existsSync('/etc/os-release') && /^ID=debian$/m.test(fs.readFileSync('/etc/os-release', 'utf8'));
}

async function askForConsent(installer) {
  if (!process.stdin.isTTY) {
    const again = `npm run ${process.env.npm_lifecycle_event ?? 'test'} -- --yes`;
    throw new SetupError(`To have them installed with ${installer}, run "${again}". Or install them yourself.`);
  }
  const terminal = readline.createInterface({ input: process.stdin, output: process.stdout, terminal: false });
  const answer = await terminal.question(`Install them with ${installer}? [y/N] `);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** It needs no npm package, so that the question comes before `npm ci`. */
function isInstalled(program) {
  const folders = [...(process.env.PATH ?? '').split(':'), '/usr/sbin', '/sbin'];
  return folders.some((folder) => fs.existsSync(path.resolve(folder, program)));
}
