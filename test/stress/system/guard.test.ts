import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import type { Launch } from '../../../src/system/child';
import { bash, processesForEachTest } from '../../integration/system/rig';

describe('a guarded child', () => {
  const processes = processesForEachTest();
  const output = async (launch: Launch) => text((await processes().spawn(launch)).stdout);

  it('is one of 300 started at once, each with its own output', async () => {
    const numbers = Array.from({ length: 300 }, (_, index) => String(index));
    const launch = bash('');
    const outputs = await Promise.all(numbers.map((n) => output({ ...launch, command: 'printf', args: [n] })));
    assert.deepEqual(outputs, numbers);
  });
});
