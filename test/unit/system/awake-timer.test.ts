import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { afterAwake } from '../../../src/system/awake-timer';

describe('a timer that counts only waking time', () => {
  afterEach(() => mock.reset());

  it('does not count an hour in which the process did not run', () => {
    let [now, expired] = [0, false];
    mock.timers.enable({ apis: ['setTimeout'] });
    mock.method(performance, 'now', () => now);
    const pass = (ms: number) => {
      now += ms;
      mock.timers.tick(ms);
    };
    afterAwake(2000, () => (expired = true));
    pass(500);
    pass(3_600_000);
    assert.equal(expired, false);
    pass(500);
    assert.equal(expired, true);
  });
});
