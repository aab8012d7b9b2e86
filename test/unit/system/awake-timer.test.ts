import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { afterAwake } from '../../../src/system/awake-timer';

describe('a timer that counts only waking time', () => {
  afterEach(() => mock.reset());

  it('does not count an hour in which the process did not run', () => {
    let expired = false;
    mock.timers.enable({ apis: ['setTimeout'] });
    afterAwake(1500, () => (expired = true));
    mock.timers.tick(500);
    mock.timers.tick(3_600_000);
    assert.equal(expired, false);
    mock.timers.tick(500);
    assert.equal(expired, true);
  });
});
