import assert from 'node:assert/strict';
import { Follower } from '../../../src/remote/follower';

describe('following a job with a list of runners that is out of date', () => {
  const runner = { id: 'r1', name: 'far' };
  const sender = { holder: 'h', runner };

  /** Gives what the handler was told of the runner, in order. `meanwhile` runs between the job's start and its result. */
  async function presences(meanwhile: (follower: Follower) => void) {
    const told = [];
    async function* history() {
      yield { number: 1, kind: 'batch', parcel: { ...sender, messages: [{ kind: 'begun' }] } };
      meanwhile(follower);
      yield { number: 2, kind: 'result', parcel: { ...sender, messages: [], outcome: { kind: 'turn' } } };
    }
    const broker = { temporal: { history }, exchange: { unpack: async (_job, parcel) => parcel } };
    const follower = new Follower(
      broker as never,
      { id: 'job', seen: 0 },
      {
        onBegun() {},
        onMessage() {},
        answer: async () => undefined,
        onPresence: (isThere) => told.push(isThere),
        onOutcome: async () => follower.consider([]),
      },
    );
    await follower.follow(new AbortController().signal, { isNew: true });
    return told;
  }

  it('counts a runner as there from its result on, so that the turn does not end as one that never began', async () => {
    assert.deepEqual(await presences((follower) => follower.consider([])), [false, true, true]);
  });

  it('counts a runner as there once it is listed, though it has sent nothing new', async () => {
    const told = await presences((follower) => {
      follower.consider([]);
      follower.consider([runner as never]);
    });
    assert.deepEqual(told.slice(0, 3), [false, true, true]);
    assert.equal(told.length, 4);
  });
});
