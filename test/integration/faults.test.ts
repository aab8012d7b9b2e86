import assert from 'node:assert/strict';
import { closeHosts, host } from '../support/host';
import { allGone } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('an agent that cannot go on', () => {
  afterEach(closeHosts);

  it('keeps the goal while the agent is missing, and delivers it to the one that is chosen instead', async () => {
    const workspace = createWorkspace({
      agent: { default: 'gone' },
      backends: { gone: { kind: 'acp', command: 'no-such-agent' } },
    });
    const cadre = await host(workspace);
    assert.match((await cadre.ask('the goal')).error, /no-such-agent.*\/usr\/bin/s);
    assert.equal((await cadre.becomes('ea', 'error')).hold.kind, 'missing');
    await cadre.call('set_backend', { backend: 'scripted' });
    await cadre.call('resume_agent', { name: 'ea' });
    assert.equal((await cadre.settle()).success, true);
    assert.deepEqual(workspace.prompts('ea'), ['the goal']);
  });

  it('says so when no agent is installed', async () => {
    const workspace = createWorkspace({ agent: {} });
    workspace.configure({ agent: {}, backends: { scripted: { kind: 'acp', command: 'no-such-agent' } } });
    const cadre = await host(workspace, {
      environment: async () => ({ PATH: workspace.stage, HOME: workspace.stage }),
    });
    assert.match((await cadre.ask('the goal')).error, /No coding agent was found/);
  });

  it('keeps the goal until the user has signed in', async () => {
    const workspace = createWorkspace();
    workspace.signOut();
    const cadre = await host(workspace);
    await cadre.ask('the goal');
    assert.deepEqual(
      (await cadre.becomes('ea', 'waiting')).hold.methods.map(({ id }) => id),
      ['browser'],
    );
    await assert.rejects(cadre.call('sign_in', { name: 'ea', method: 'nope' }), /It offers: browser/);
    await cadre.call('sign_in', { name: 'ea', method: 'browser' });
    assert.equal((await cadre.settle()).success, true);
    assert.deepEqual(workspace.prompts('ea'), ['the goal']);
  });

  it('starts again, unnoticed, after its process died while idle', async () => {
    const workspace = createWorkspace();
    const cadre = await host(workspace);
    await cadre.ask('one');
    process.kill(workspace.log('ea')[0].pid, 'SIGKILL');
    await cadre.becomes('ea', 'parked');
    assert.equal((await cadre.ask('two')).success, true);
    assert.deepEqual(
      workspace.log('ea').map((event) => event.opened ?? event.prompt),
      ['new', 'one', 'loaded', 'two'],
    );
  });

  it('starts no turn while the settings are invalid, and goes on when they are fixed', async () => {
    const workspace = createWorkspace();
    workspace.script({ one: [{ waitFor: 'go' }] });
    const cadre = await host(workspace);
    await cadre.say('one');
    await workspace.waiting('ea', 'go');
    await cadre.say('two');
    workspace.configure({ permissions: { default: 'aks' } });
    await assert.rejects(
      cadre.say('three'),
      /config.yaml:\d+: "permissions.default" must be one of.*Did you mean "ask"/,
    );
    workspace.signal('go');
    assert.equal((await cadre.settle()).success, false);
    assert.deepEqual(workspace.prompts('ea'), ['one']);
    workspace.configure({});
    await until('the waiting mail to be delivered', () => workspace.prompts('ea').length === 2);
  });

  it('moves the EA to a changed default backend at its next turn', async () => {
    const workspace = createWorkspace();
    const cadre = await host(workspace);
    await cadre.ask('one');
    workspace.configure({ agent: { default: 'other' }, backends: { other: workspace.backend } });
    await cadre.ask('two');
    await allGone([workspace.log('ea')[0].pid]);
    assert.deepEqual(
      workspace.log('ea').flatMap(({ opened }) => opened ?? []),
      ['new', 'new'],
    );
    await until('the row to show it', () => cadre.agent('ea').backend === 'other');
  });
});
