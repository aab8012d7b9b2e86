import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import v8 from 'node:v8';
import vm from 'node:vm';
import { withTimeout } from '../../../src/system/abort';

describe('a signal with a timeout', () => {
  it('still aborts after a garbage collection', async () => {
    v8.setFlagsFromString('--expose-gc');
    const signal = withTimeout(new AbortController().signal, 200);
    const aborted = once(signal, 'abort');
    await setImmediate();
    vm.runInNewContext('gc')();
    await aborted;
    assert.equal(signal.reason.name, 'TimeoutError');
  });
});
