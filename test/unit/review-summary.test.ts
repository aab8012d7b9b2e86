import assert from 'node:assert/strict';
import { summaryOf } from '../../src/vscode/review/summary';

const evidence = { commands: ['npm test'], seconds: 1, output: '3 passed' };

function summary(change: object, goal = {}, look = {}) {
  const lists = { commits: [], problems: [], flags: [], edits: [], changes: [{ id: 'w-1', ...change }] };
  const whole = { title: 'Export', summary: '', status: 'ready', verified: true, evidence, ...lists, ...goal };
  return summaryOf(whole, { files: [], apart: [], ...look });
}

describe("the page above a goal's diff", () => {
  it('says that an edited change is being verified, and not that it would be left out', () => {
    for (const status of ['queued', 'verifying']) {
      const text = summary({ status, waits: false }, { status: 'working' });
      assert.match(text, /## Evidence\nIt is being verified\.$/);
      assert.doesNotMatch(text, /Needs attention/);
    }
  });

  it('names a change that has failed or is held as one that would not land', () => {
    for (const change of [{ status: 'failed' }, { status: 'pending', waits: true, held: 'It adds a secret.' }])
      assert.match(summary(change), /w-1 is shown here, but would not land/);
  });

  it("calls the diff verified only if it is all on the goal's branch", () => {
    const ready = { status: 'pending', waits: true };
    assert.match(summary(ready), /Ready, verified[^]*## Evidence\n`npm test` passed/);
    assert.match(summary(ready, {}, { isAhead: true }), /Ready, unverified[^]*## Evidence\nSome of this diff is not/);
  });
});
