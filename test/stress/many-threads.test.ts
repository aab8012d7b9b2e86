import assert from 'node:assert/strict';
import { closeHosts, host } from '../support/host';
import { allGone, isRunning } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('many threads', () => {
  afterEach(closeHosts);

  it('keep a process only for the last five, and an earlier one comes back with its conversation', async () => {
    const workspace = createWorkspace();
    const window = await host(workspace);
    const ask = async (thread: string) => {
      const { agent } = await window.call('send_on_thread', { name: 'ea', thread, text: `on ${thread}` });
      await window.call('await_answer', { thread });
      return agent;
    };
    const keys = [];
    for (let n = 0; n < 8; n++) keys.push(await ask(`t${n}`));
    const pids = workspace.log().flatMap(({ opened, pid }) => (opened ? [pid] : []));
    await allGone(pids.slice(0, 3));
    assert.equal(pids.slice(3).every(isRunning), true);
    await until('the views', () => window.mirror.overview.eas[0].recentThreads.join() === keys.slice(3).join());

    assert.equal(await ask('t0'), keys[0]);
    assert.equal(workspace.log().findLast(({ opened }) => opened).opened, 'loaded');
    await allGone([pids[3]]);
  });
});
