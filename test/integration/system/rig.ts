import { buildSync } from 'esbuild';
import fs from 'node:fs';
import path from 'node:path';
import type { Launch, Processes } from '../../../src/system/child';
import { createProcesses } from '../../../src/system/guard/client';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';

const ROOT = path.resolve(__dirname, '../../..');
let built: string | undefined;

/** `guard.js` and `controller.js`, bundled in a folder from which node-pty is found only through NODE_PATH. */
export function bundle(name: 'guard' | 'controller'): string {
  if (!built) {
    built = scratchDir();
    const entryPoints = { guard: 'src/system/guard/main.ts', controller: 'test/integration/system/controller.ts' };
    buildSync({
      absWorkingDir: ROOT,
      entryPoints,
      outdir: built,
      bundle: true,
      platform: 'node',
      external: ['@lydell/node-pty'],
      supported: { 'dynamic-import': false },
    });
  }
  return path.join(built, `${name}.js`);
}

export const WITH_PTY = { NODE_PATH: path.join(ROOT, 'node_modules') };

/** A `Processes` for each test of the calling `describe`. */
export function processesForEachTest(): () => Processes {
  let processes: Processes;
  beforeEach(() => {
    processes = createProcesses(bundle('guard'));
  });
  afterEach(() => processes.dispose());
  return () => processes;
}

export function bash(script: string, cwd = scratchDir()): Launch {
  return { command: 'bash', args: ['--norc', '-c', script], cwd, env: { PATH: process.env.PATH ?? '' } };
}

const OWN_SESSION = `perl -MPOSIX -e 'POSIX::setsid(); exec @ARGV' --`;
const DESCENDANTS = [
  'sh stay &',
  `(trap '' TERM HUP; exec sh stay) &`,
  `${OWN_SESSION} sh stay &`,
  `(${OWN_SESSION} sh stay &) &`,
  '(env -i PATH="$PATH" sh stay &) &',
  `env -i PATH="$PATH" ${OWN_SESSION} sh stay &`,
];

/** A process with one descendant of each kind that is hard to end. */
export function stubbornTree(): { launch: Launch; pids(): Promise<number[]> } {
  const cwd = scratchDir();
  const list = path.join(cwd, 'pids');
  fs.writeFileSync(list, '');
  fs.writeFileSync(path.join(cwd, 'stay'), 'echo $$ >> pids; exec sleep 120');
  const pids = () =>
    until('every descendant to start', () => {
      const found = fs.readFileSync(list, 'utf8').split('\n').filter(Boolean).map(Number);
      return found.length > DESCENDANTS.length ? found : undefined;
    });
  return { launch: bash([...DESCENDANTS, 'exec sh stay'].join('\n'), cwd), pids };
}
