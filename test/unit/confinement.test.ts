import assert from 'node:assert/strict';
import { landingFold } from '../../src/changes/fold';

describe('the commit that may be tested outside the sandbox', () => {
  const opened = (id: string, goal: string, onto: string, after = []) => ({
    kind: 'opened',
    id,
    change: { id, goal, onto, start: onto, after, agent: id, ref: 'refs/heads/main' },
  });
  const firstGoal = [opened('a', 'first', 'users'), { kind: 'confined', id: 'a', agent: 1 }];
  function basesAfter(...events) {
    const state = landingFold.initial();
    for (const event of [...firstGoal, ...events]) landingFold.apply(state, event, 0);
    return Object.fromEntries([...state.changes].map(([id, change]) => [id, change.confinement?.base]));
  }

  it("stays the user's when a worker that began on agents' work is given another goal", () => {
    const regrouped = { kind: 'regrouped', id: 'b', goal: 'second', title: 'More', ref: 'refs/heads/main' };
    assert.deepEqual(basesAfter(opened('b', 'first', 'with a'), regrouped), { a: 'users', b: 'users' });
  });

  it("stays the user's for a change that builds on sandboxed work of another goal", () => {
    const events = [opened('b', 'second', 'with a', [{ id: 'a' }]), opened('c', 'third', 'users')];
    assert.deepEqual(basesAfter(...events), { a: 'users', b: 'users', c: undefined });
  });
});
