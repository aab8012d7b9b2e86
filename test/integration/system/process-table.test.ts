import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { mock } from 'node:test';
import { processTable } from '../../../src/system/guard/process-table';
import { newTag, TREES_VARIABLE } from '../../../src/system/guard/tags';
import { Trees } from '../../../src/system/guard/trees';
import { isRunning } from '../../support/processes';

const EXEC_FOREVER = 'exec /bin/sh -c "$0" "$0"';
const TAG = newTag();
// If an environment this long were read in parts, an exec could come between them.
const PADDING = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`PADDING_${n}`, 'x'.repeat(2000)]));

/** Runs `check` beside a process that only its tag ties to a tree, and that is often in the middle of an exec. */
async function withOrphan(check) {
  const starter = spawn('/bin/sh', ['-c', '/bin/sh -c "$0" "$0" >/dev/null & echo $!', EXEC_FOREVER], {
    env: { ...PADDING, [TREES_VARIABLE]: TAG },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [output] = await Promise.all([text(starter.stdout), new Promise((resolve) => starter.on('exit', resolve))]);
  const pid = Number(output);
  try {
    await check(pid);
  } finally {
    if (isRunning(pid)) process.kill(pid, 'SIGKILL');
  }
}

describe('a process that is in the middle of an exec', () => {
  afterEach(() => mock.reset());

  it('is listed with its tag, also by a process that stalls', () =>
    withOrphan((orphan) => {
      let now = performance.now();
      mock.method(performance, 'now', () => (now += 1000));
      for (let look = 0; look < 500; look++) {
        const entries = processTable().read('all');
        assert.deepEqual(entries.find(({ pid }) => pid === orphan)?.tags, [TAG]);
      }
    }));

  it('is ended with its tree', async () => {
    for (let round = 0; round < 40; round++)
      await withOrphan(async (orphan) => {
        await new Promise((resolve) => {
          const trees = new Trees(resolve);
          trees.watch(TAG);
          trees.end(TAG);
        });
        assert.equal(isRunning(orphan), false);
      });
  });
});
