import assert from 'node:assert/strict';
import { cadre as run, endCommands } from '../../support/cli';
import { closeHosts, host, spawn } from '../../support/host';
import { isRunning } from '../../support/processes';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const call = (name: string, args = {}) => ({ call: name, args });

describe('a standing organisation', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('ends all that a deleted EA had, and never reuses its id', async () => {
    const workspace = createWorkspace();
    workspace.script({
      hire: [spawn('w', 'stay'), call('schedule_event', { receiver: 'ea', payload: 'p', delay_seconds: 9999 })],
      stay: [{ waitFor: 'never' }],
    });
    const first = await host(workspace);
    await first.call('switch_ea', { ea_id: (await first.call('create_ea', { name: 'brief' })).id });
    await first.say('hire');
    await workspace.waiting('w', 'never');
    await until('the event', () => first.mirror.overview.events.length === 1);
    assert.deepEqual(await first.call('delete_ea', { ea_id: 1 }), {
      deleted_ea: 1,
      agents_killed: 1,
      events_cancelled: 1,
    });
    assert.deepEqual(
      workspace
        .log()
        .map(({ pid }) => pid)
        .filter(isRunning),
      [],
    );
    await until('the views to follow', () => first.mirror.agents.size === 1 && first.mirror.overview.activeEa === 0);
    await first.close();

    assert.equal((await run(workspace, 'ea', 'create', 'next')).stdout, 'Created "next" as EA 2.\n');
    assert.match((await run(workspace, 'ask', 'hi', '--ea', 'nxt')).stderr, /Did you mean "next"/);
    assert.equal((await run(workspace, 'ask', 'only for next', '--ea', 'next')).code, 0);
    assert.doesNotMatch((await run(workspace, 'logs')).stdout, /only for next/);
    await run(workspace, 'ea', 'switch', 'next');
    assert.match((await run(workspace, 'logs')).stdout, /only for next/);
    await run(workspace, 'ea', 'delete', 'Default');
    assert.match((await run(workspace, 'ea', 'list')).stdout, /DESCRIPTION\n\* +2 +next\n$/);
  });
});
