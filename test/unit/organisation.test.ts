import assert from 'node:assert/strict';
import { diagnose } from '../../src/agents/health';
import { DEFAULT_SETTINGS } from '../../src/config/settings';
import { nextOccurrence } from '../../src/ea/calendar';

describe("an agent's health", () => {
  const of = (silentSeconds: number, words: string, signs = {}, settings = {}) => {
    const { health, quiet } = diagnose(
      { working: true, hasScreen: false, silentSeconds, lastWords: () => words, ...signs },
      { ...DEFAULT_SETTINGS.health, ...settings },
    );
    return [health, quiet && 'quiet'].filter(Boolean).join(' ');
  };
  const between = { working: false, hasScreen: true };

  it('goes from working to quiet to stuck, by the settings', () => {
    assert.deepEqual(
      [14, 15, 299, 300].map((seconds) => of(seconds, '')),
      ['', 'quiet', 'quiet', 'stuck quiet'],
    );
    assert.equal(of(3, '', {}, { idleWarning: 1, idleCritical: 2 }), 'stuck quiet');
  });

  it('is never stuck while it waits for a person or for its workers', () => {
    assert.equal(of(9999, 'Error: x', { working: false }), '');
    assert.equal(of(9999, 'Error: x', { asksInTerminal: true }), 'waiting');
  });

  it('is in error only when it goes quiet after reporting one', () => {
    for (const words of ['API Error: 529', '  ✖ Failed to connect', 'TypeError: x\n$ ', 'You hit a rate limit.']) {
      assert.deepEqual([of(1, words), of(20, words)], ['', 'error quiet'], words);
    }
    for (const words of ['I will fix the error now.', 'Errors are handled.', '0 failed', 'Error: x\na\nb\nc']) {
      assert.equal(of(20, words), 'quiet', words);
    }
    assert.deepEqual(
      ['Error: x', 'out of cheese'].map((words) => of(20, words, {}, { errorPatterns: ['Of Cheese'] })),
      ['quiet', 'error quiet'],
    );
  });

  it("follows a terminal agent's screen between turns", () => {
    assert.deepEqual(
      [of(1, '', between), of(9999, '$ ', between), of(20, 'error: x', between)],
      ['running', '', 'error'],
    );
  });
});

describe('a recurring event', () => {
  it('keeps to its first time however late it fires, and skips what was missed', () => {
    assert.deepEqual(
      [1000, 1400, 61_000, 3_600_999].map((now) => nextOccurrence({ due: 1000, everySeconds: 60 }, now)),
      [61_000, 61_000, 121_000, 3_601_000],
    );
  });

  it('follows cron in local time', () => {
    const friday = new Date(2030, 0, 4, 9, 0).getTime();
    assert.equal(nextOccurrence({ due: friday, cron: '0 9 * * 1-5' }, friday), new Date(2030, 0, 7, 9, 0).getTime());
  });
});
