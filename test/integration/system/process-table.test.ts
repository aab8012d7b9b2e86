import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { processTable } from '../../../src/system/guard/process-table';
import { TREES_VARIABLE } from '../../../src/system/guard/tags';

const EXEC_FOREVER = 'exec /bin/sh -c "$0" "$0"';

describe('the table of processes', () => {
  it('has the tag of a process that is in the middle of an exec', async () => {
    const env = { [TREES_VARIABLE]: 'abc123' };
    const child = spawn('/bin/sh', ['-c', EXEC_FOREVER, EXEC_FOREVER], { env, detached: true, stdio: 'ignore' });
    try {
      for (let look = 0; look < 500; look++) {
        const entries = processTable().read('all');
        assert.deepEqual(entries.find(({ pid }) => pid === child.pid)?.tags, ['abc123']);
      }
    } finally {
      child.kill('SIGKILL');
      await once(child, 'exit');
    }
  });
});
