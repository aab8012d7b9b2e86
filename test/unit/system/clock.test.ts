import assert from 'node:assert/strict';
import { sleep } from '../../../src/system/abort';
import { afterAwake } from '../../../src/system/clock';
import { HOUR, TestClock } from '../../support/clock';

describe('waiting by a clock', () => {
  it('does not count an hour in which the process did not run', async () => {
    const clock = new TestClock();
    let expired = false;
    afterAwake(1500, () => (expired = true), clock);
    await clock.advance(500);
    clock.jump(HOUR);
    assert.equal(expired, false);
    await clock.advance(500);
    assert.equal(expired, true);
  });

  it('sleeps until the time is up, or rejects with the reason for an abort', async () => {
    const [clock, abort, endings] = [new TestClock(), new AbortController(), []];
    for (const ms of [1000, 2000])
      sleep(ms, abort.signal, clock).then(
        () => endings.push(ms),
        (reason) => endings.push(reason),
      );
    await clock.advance(1999);
    assert.deepEqual(endings, [1000]);
    abort.abort('stopped');
    await clock.advance(1);
    assert.deepEqual(endings, [1000, 'stopped']);
  });
});
