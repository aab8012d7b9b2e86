// A native module cannot be bundled, so node-pty goes where the bundles' `require` finds it.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { CACHE, npm, readJson, ROOT, SetupError } from './programs.mjs';

const PTY = '@lydell/node-pty';

/** Puts node-pty into dist/, with the binary for `target` and no other. */
export function copyPty(target, dist = path.join(ROOT, 'dist')) {
  const destination = path.join(dist, 'node_modules');
  const binary = `${PTY}-${target}`;
  fs.rmSync(destination, { recursive: true, force: true });
  for (const name of [PTY, binary]) {
    const installed = path.join(ROOT, 'node_modules', name);
    const source = fs.existsSync(installed) ? installed : fetchLocked(name);
    const filter = (file) => !/\.(pdb|map|d\.ts)$/.test(file);
    fs.cpSync(source, path.join(destination, name), { recursive: true, filter });
  }
  if (!target.startsWith('darwin')) return;
  if (process.platform === 'win32')
    throw new SetupError(`Build ${target} on Linux or macOS: Windows cannot mark node-pty's helper as executable.`);
  fs.chmodSync(path.join(destination, binary, 'prebuilds', target, 'spawn-helper'), 0o755);
}

/** npm installs only this machine's binary. Another's is fetched at the lockfile's version, and checked against it. */
function fetchLocked(name) {
  const { version, integrity } = readJson(path.join(ROOT, 'package-lock.json')).packages[`node_modules/${name}`];
  const folder = path.join(CACHE, `${path.basename(name)}-${version}`);
  const archive = `${name.slice(1).replace('/', '-')}-${version}.tgz`;
  fs.mkdirSync(folder, { recursive: true });
  if (!fs.existsSync(path.join(folder, archive))) npm(['pack', '--silent', `${name}@${version}`], { cwd: folder });
  const digest = createHash('sha512').update(fs.readFileSync(path.join(folder, archive)));
  if (`sha512-${digest.digest('base64')}` !== integrity) {
    fs.rmSync(folder, { recursive: true });
    throw new SetupError(`The download of ${name}@${version} is not the one in package-lock.json. Try again.`);
  }
  execFileSync('tar', ['-xzf', archive], { cwd: folder });
  return path.join(folder, 'package');
}
