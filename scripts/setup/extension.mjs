import fs from 'node:fs';
import path from 'node:path';
import { readJson, ROOT, run, SetupError } from './programs.mjs';

const TARGET = `${process.platform}-${process.arch}`;
const LOCAL_IMAGE = /!\[[^\]]*\]\((?!https:)[^)]*\)|<img\b[^>]*\bsrc="(?!https:)[^>]*>/g;

export function build() {
  run(process.execPath, ['esbuild.mjs']);
}

/** Packs what `build` wrote into this platform's .vsix, and gives its path. */
export async function packageExtension() {
  const { name, version } = readJson(path.join(ROOT, 'package.json'));
  for (const file of fs.readdirSync(ROOT)) {
    if (file.startsWith(`${name}-`) && file.endsWith('.vsix')) fs.rmSync(path.join(ROOT, file));
  }
  copyPty();
  const packagePath = path.join(ROOT, `${name}-${TARGET}-${version}.vsix`);
  const { createVSIX } = await import('@vscode/vsce');
  await createVSIX({
    cwd: ROOT,
    packagePath,
    target: TARGET,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
    readmePath: writeReadme(),
  });
  return packagePath;
}

/** A native module cannot be bundled, so it goes where the bundles' `require` finds it. */
function copyPty() {
  const destination = path.join(ROOT, 'dist', 'node_modules');
  fs.rmSync(destination, { recursive: true, force: true });
  for (const name of ['@lydell/node-pty', `@lydell/node-pty-${TARGET}`]) {
    const source = path.join(ROOT, 'node_modules', name);
    if (!fs.existsSync(source)) throw new SetupError(`${name} is not installed. Run "npm ci --include=optional".`);
    fs.cpSync(source, path.join(destination, name), { recursive: true });
  }
}

/** An extension's page shows only images served over HTTPS, and vsce refuses a README with any other. */
function writeReadme() {
  const copy = 'dist/README.md';
  fs.writeFileSync(
    path.join(ROOT, copy),
    fs.readFileSync(path.join(ROOT, 'README.md'), 'utf8').replace(LOCAL_IMAGE, ''),
  );
  return copy;
}
