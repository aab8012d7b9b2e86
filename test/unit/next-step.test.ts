import assert from 'node:assert/strict';
import { nextStep } from '../../src/tasks/next-step';

const worker = { isSupervised: true, retriesLeft: 1, isCommand: false, hasChange: true };
const member = { ...worker, isSupervised: false };
const rested = (outcome, more = {}, fault?) => ({
  kind: 'rested',
  attempt: { outcome, fault },
  awaitsWorkers: false,
  ...more,
});
const judged = (verdict, more = {}) => ({ kind: 'verdict', verdict, mayStartAgent: true, mayWait: true, ...more });
const stepOf = (task, event) => {
  const { kind, outcome } = nextStep(task, event);
  return outcome ?? kind;
};
const forBoth = (event, more = {}) => [worker, member].map((task) => stepOf({ ...task, ...more }, event));

describe('the next step of a task', () => {
  it('is to use a retry after a silent turn, and to fail with none left', () => {
    assert.deepEqual(forBoth({ kind: 'silent' }), ['repeat', 'retry']);
    assert.deepEqual(forBoth({ kind: 'silent' }, { retriesLeft: 0 }), ['failed', 'failed']);
  });

  it('is to offer the change only after an attempt that is done', () => {
    assert.deepEqual(forBoth(rested('done')), ['offer', 'offer']);
    for (const outcome of ['blocked', 'cut-off', 'cancelled'])
      assert.deepEqual(forBoth(rested(outcome)), [outcome, outcome]);
  });

  it("leaves a worker's failure to its parent, and retries a team's task unless it lacks a sign-in", () => {
    assert.deepEqual(forBoth(rested('failed')), ['failed', 'retry']);
    assert.deepEqual(forBoth(rested('failed', {}, { kind: 'sign-in' })), ['failed', 'failed']);
    assert.equal(stepOf({ ...member, retriesLeft: 0 }, { kind: 'timed-out', seconds: 2 }), 'failed');
  });

  it("waits for mail, workers and a rate limit, but a team's task does not wait for a person", () => {
    const busy = { awaitsWorkers: true };
    assert.deepEqual(forBoth(rested('done', busy)), ['wait', 'wait']);
    assert.deepEqual(forBoth(rested('failed', busy, { kind: 'limited' })), ['wait', 'wait']);
    assert.deepEqual(forBoth(rested('done', { ...busy, obstacle: 'Paused.' })), ['wait', 'retry']);
    assert.deepEqual(forBoth(rested('done', { mail: 'held', obstacle: 'The budget is spent.' })), ['wait', 'offer']);
    assert.deepEqual(forBoth(rested('cut-off', { mail: 'readable' })), ['wait', 'wait']);
  });

  it('uses no retry for a lost race, unless a command has to run again', () => {
    const lost = judged({ kind: 'conflict', lostRace: true });
    assert.deepEqual(forBoth(lost, { retriesLeft: 0 }), ['feedback', 'feedback']);
    assert.deepEqual(forBoth(lost, { isCommand: true }), ['retry', 'retry']);
    assert.deepEqual(forBoth(judged({ kind: 'conflict' }), { retriesLeft: 0 }), ['failed', 'failed']);
    assert.deepEqual(forBoth({ ...lost, mayStartAgent: false }), ['failed', 'failed']);
  });

  it('asks an author once at most about a failure that the base has too', () => {
    const verdict = { kind: 'failed', baseFails: true };
    assert.deepEqual(forBoth(judged(verdict)), ['retry', 'retry']);
    assert.deepEqual(forBoth(judged(verdict, { wasReturned: true })), ['failed', 'failed']);
  });

  it('waits to land only if somebody will come by', () => {
    assert.deepEqual(forBoth(judged({ kind: 'blocked' })), ['wait-to-land', 'wait-to-land']);
    assert.deepEqual(forBoth(judged({ kind: 'blocked' }, { mayWait: false })), ['failed', 'failed']);
  });
});
