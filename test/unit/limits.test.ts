import assert from 'node:assert/strict';
import { limitIn } from '../../src/backends/limits';

const NOW = Date.parse('2026-03-10T12:00:00Z');
const local = (...parts: [number, number, number, number, number]) => new Date(...parts).getTime();

describe('a rate limit in a failure', () => {
  for (const [message, resetsAt] of [
    ['Claude AI usage limit reached|1773158400', 1_773_158_400_000],
    ["You've hit your limit · resets 3pm (Asia/Tokyo)", Date.parse('2026-03-11T06:00:00Z')],
    ['Weekly limit reached · resets Mar 14, 9:30am (UTC)', Date.parse('2026-03-14T09:30:00Z')],
    ["You've hit your usage limit. Try again at Mar 12th, 2026 3:45 PM.", local(2026, 2, 12, 15, 45)],
    ["You've hit your usage limit. Try again in 4 days 2 hours 5 minutes.", NOW + ((4 * 24 + 2) * 60 + 5) * 60_000],
    ['Rate limit reached. Please try again in 820ms.', NOW + 820],
    ['You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.', NOW + 7_384_000],
    ['429 RESOURCE_EXHAUSTED {"retryDelay":"34.5s"}', NOW + 34_500],
    ['Too Many Requests until 2026-03-10T13:00:00Z', NOW + 3_600_000],
    ['API Error: 529 {"type":"overloaded_error"}', undefined],
    ['Rate limit · resets 3pm (Nowhere/Land)', undefined],
  ] as const) {
    it(`is found in: ${message}`, () => assert.deepEqual(limitIn(message, NOW), resetsAt ? { resetsAt } : {}));
  }

  it('is not what time cannot mend', () => {
    for (const message of [
      '400 Bad model',
      '429 insufficient_quota',
      'Max turns limit reached',
      '429 Request too large',
      '429 Check your billing details',
      'at agent.js:503:12',
      'It used 14290 tokens.',
    ])
      assert.equal(limitIn(message, NOW), undefined, message);
  });
});
