import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { marketplacePage } from './marketplace-page.mjs';
import { readJson, ROOT, run, SetupError } from './programs.mjs';
import { copyPty } from './pty.mjs';

export const TARGETS = ['linux', 'darwin', 'win32'].flatMap((system) => [`${system}-x64`, `${system}-arm64`]);
export const OWN_TARGET = `${process.platform}-${process.arch}`;
const MAX_BYTES = 10_000_000;

export function build() {
  run(process.execPath, ['bundle.mjs']);
}

/** With the library's types. */
export function buildPackage() {
  build();
  run(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json']);
}

/**
 * Packs what `build` wrote into a .vsix for each target, and gives their paths. Those of earlier builds are removed.
 * `baseUrl` is where the repository's files are served.
 */
export async function packageExtension({ targets = [OWN_TARGET], baseUrl } = {}) {
  const unknown = targets.find((target) => !TARGETS.includes(target));
  if (unknown) throw new SetupError(`There is no target "${unknown}". Targets: ${TARGETS.join(', ')}, all.`);
  const { name, version } = readJson(path.join(ROOT, 'package.json'));
  for (const file of fs.readdirSync(ROOT)) {
    if (file.startsWith(`${name}-`) && file.endsWith('.vsix')) fs.rmSync(path.join(ROOT, file));
  }
  const readmePath = 'dist/README.md';
  const readme = fs.readFileSync(path.join(ROOT, 'README.md'), 'utf8');
  fs.writeFileSync(path.join(ROOT, readmePath), marketplacePage(readme, baseUrl));

  const options = { readmePath, dependencies: false, allowMissingRepository: true, rewriteRelativeLinks: false };
  const written = [];
  try {
    for (const target of targets) {
      const packagePath = path.join(ROOT, `${name}-${target}-${version}.vsix`);
      copyPty(target);
      await packCopy({ ...options, packagePath, target });
      const { size } = fs.statSync(packagePath);
      if (size >= MAX_BYTES) throw new SetupError(`${packagePath} has ${size} bytes, and must stay under 10 MB.`);
      written.push(packagePath);
    }
  } finally {
    // A checkout's own dist/ must not find this node-pty, with another system's binary, before the installed one.
    if (targets.at(-1) !== OWN_TARGET || written.length < targets.length)
      fs.rmSync(path.join(ROOT, 'dist', 'node_modules'), { recursive: true, force: true });
  }
  return written;
}

/** vsce lists every file before it applies .vscodeignore, which takes seconds once the tests' agents are installed. */
async function packCopy(options) {
  const { createVSIX } = await import('@vscode/vsce');
  const included = fs.readFileSync(path.join(ROOT, '.vscodeignore'), 'utf8').match(/(?<=^!)[^/\r\n]+/gm);
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-vsix-'));
  try {
    for (const name of new Set(['.vscodeignore', ...included]))
      fs.cpSync(path.join(ROOT, name), path.join(cwd, name), { recursive: true });
    await createVSIX({ ...options, cwd });
  } finally {
    fs.rmSync(cwd, { recursive: true, force: true });
  }
}
