// Runs test/platform on this system, or with --wine on Node.js for Windows: `npm run test:platform -- [--wine]`.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { windowsNode } from './setup/conda.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { build, OWN_TARGET } from './setup/extension.mjs';
import { CACHE, main, readArguments, ROOT, run } from './setup/programs.mjs';
import { copyPty } from './setup/pty.mjs';
import { emptiedEnvironment, loopbackOnly } from './test/isolation.mjs';

await main(async () => {
  const { wine } = readArguments(
    { options: { wine: { type: 'boolean' } } },
    'npm run test:platform -- [--wine]',
  ).values;
  await installDependencies();
  build();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-platform-'));
  try {
    const test = await install(folder, wine ? 'win32-x64' : OWN_TARGET);
    const env = emptiedEnvironment(folder, {});
    if (wine) runInWine(await windowsNode(), test, env);
    else run(process.execPath, ['--test-reporter=spec', test], { env });
  } finally {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
});

/** A copy of Cadre with the tests beside it, bundled because tsx needs a binary for the system that it runs on. */
async function install(folder, target) {
  const copy = path.join(folder, 'Cadre (a copy)');
  const filter = (file) => path.basename(file) !== 'node_modules';
  for (const name of ['dist', 'media', 'package.json'])
    fs.cpSync(path.join(ROOT, name), path.join(copy, name), { recursive: true, filter });
  const outdir = path.join(copy, 'dist');
  copyPty(target, outdir);
  const entryPoints = { 'platform-test': 'test/platform/platform.ts', agent: 'test/support/scripted-agent.mjs' };
  const options = { bundle: true, platform: 'node', external: ['@lydell/node-pty'], absWorkingDir: ROOT };
  await (await import('esbuild')).build({ ...options, entryPoints, outdir });
  return path.join(outdir, 'platform-test.js');
}

function runInWine(node, test, base) {
  const wine = { WINEPREFIX: path.join(CACHE, 'wine'), WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml=' };
  const env = { ...base, ...wine, WINEPATH: path.dirname(node), CADRE_TEST_WINE: '1' };
  // Node.js refuses Wine's default version of Windows, and cannot write to a pipe of the host's.
  const script = `wine winecfg -v win10 && wine "$0" --test-reporter=spec "$1" >"$1.log" 2>&1 </dev/null; status=$?
    wineserver --kill; cat "$1.log"; exit $status`;
  const [command, ...args] = [...loopbackOnly({}), 'sh', '-c', script, node, test];
  run(command, args, { env });
}
