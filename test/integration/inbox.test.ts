import assert from 'node:assert/strict';
import { CLI } from '../support/cli';
import { closeHosts, host, spawn } from '../support/host';
import { hostRepository } from '../support/landing';
import { createRepository } from '../support/repository';
import { task } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('the permission inbox', () => {
  afterEach(closeHosts);

  it('remembers "always" for other agents and after a restart, until it is revoked', async () => {
    const workspace = createWorkspace({ permissions: { default: 'ask' } });
    workspace.script({ check: [{ run: 'echo ok' }], other: [{ run: 'echo ok && echo more' }] });
    const first = await host(workspace);
    await first.call('spawn_agent', { name: 'w', task: 'check' });
    await first.say('check');
    await first.request('w');
    const { id } = await first.request('ea');
    await first.call('answer_request', { id, answer: 'always' });
    await first.settle();
    await assert.rejects(first.call('answer_request', { id, answer: 'deny' }), /is not waiting/);
    assert.equal(workspace.tools('w')[0].result.output, 'ok\n');
    await first.close();

    const second = await host(workspace, { attended: false });
    await second.ask('check');
    assert.equal(workspace.tools('ea').at(-1).result.exitCode, 0);
    await second.ask('other');
    assert.equal(workspace.tools('ea').at(-1).error, 'denied');
    const { grants } = await second.call('list_grants', {});
    await second.call('revoke_grants', { grants: grants.map(({ grant }) => grant) });
    await second.ask('check');
    assert.equal(workspace.tools('ea').at(-1).error, 'denied');
  });

  it("brings the user's reason for a denial to the agent before it does anything else", async () => {
    const workspace = createWorkspace();
    workspace.script({
      hire: [spawn('w', 'install')],
      install: [{ run: 'npm i' }, { run: 'yarn' }],
      'use pnpm': [{ say: 'Switched.' }],
    });
    const cadre = await host(workspace);
    await cadre.say('hire');
    await cadre.call('answer_request', { id: (await cadre.request('w')).id, answer: 'deny', reason: 'use pnpm' });
    await cadre.settle();
    assert.equal(workspace.prompts('w').at(-1), 'I denied "npm i": use pnpm');
    assert.deepEqual(workspace.prompts('ea').slice(1), [
      '[Report from w]\nSwitched.\n\nIt was denied:\n- npm i: use pnpm',
    ]);
  });

  it("brings that reason once to an agent on a team's task, whose task goes on in the same attempt", async () => {
    const repository = createRepository({}, { landing: { land: 'auto' }, permissions: { default: 'ask' } });
    repository.script({
      'do a': [{ run: 'npm i' }, { run: 'yarn' }],
      'use pnpm': [{ write: 'lock.yaml', text: 'pnpm\n' }, { say: 'Switched.' }],
    });
    const cadre = await hostRepository(repository);
    const run = await cadre.run({
      isolation: 'worktree',
      agents: [{ name: 'coder', backend: 'scripted' }],
      tasks: [task('a', 'coder', { maxRetries: 0 })],
    });
    const { id } = await cadre.request('coder');
    await cadre.call('answer_request', { id, answer: 'deny', reason: 'use pnpm' });
    const next = await cadre.request('coder');
    assert.match(next.title, /lock\.yaml/);
    await cadre.call('answer_request', { id: next.id, answer: 'once' });
    const { success, output } = await run.ended();
    assert.deepEqual([success, output, repository.read('lock.yaml')], [true, 'Switched.', 'pnpm\n']);
    assert.deepEqual(repository.prompts('ea').slice(1), ['I denied "npm i": use pnpm']);
  });

  it('judges a worker by the strictest policy above it', async () => {
    const workspace = createWorkspace();
    workspace.configure({ backends: { eager: { ...workspace.backend, permission: 'auto-approve' } } });
    workspace.script({ hire: [spawn('w', 'act', { backend: 'eager' })], act: [{ run: 'touch a' }] });
    const cadre = await host(workspace);
    await cadre.say('hire');
    await cadre.call('answer_request', { id: (await cadre.request('w')).id, answer: 'deny' });
    await cadre.settle();
    assert.equal(workspace.has('a'), false);

    await cadre.call('set_backend', { backend: 'eager' });
    await cadre.ask('act', 'w');
    assert.equal(workspace.has('a'), true);
  });

  it('lets a deny rule that is saved while a request waits beat the answer', async () => {
    const workspace = createWorkspace();
    workspace.script({ act: [{ run: 'touch a' }] });
    const cadre = await host(workspace);
    await cadre.say('act');
    const { id } = await cadre.request('ea');
    workspace.configure({ permissions: { deny: ['touch *'] } });
    await assert.rejects(cadre.call('answer_request', { id, answer: 'once' }), /is not waiting/);
    await cadre.settle();
    assert.equal(workspace.has('a'), false);
    assert.match((await cadre.chat('ea')).find(({ kind }) => kind === 'decision').text, /touch \*/);
  });

  it('withdraws the request of an agent that is stopped or killed', async () => {
    const workspace = createWorkspace();
    workspace.script({ act: [{ run: 'touch a' }] });
    const cadre = await host(workspace);
    for (const [name, operation] of [
      ['a', 'stop_agent'],
      ['b', 'kill_agent'],
    ] as const) {
      await cadre.call('spawn_agent', { name, task: 'act' });
      await cadre.request(name);
      await cadre.call(operation, { name });
      await until('the inbox to empty', () => cadre.mirror.requests.size === 0);
    }
    assert.equal(workspace.has('a'), false);
  });

  it('denies what waits when the last person leaves', async () => {
    const workspace = createWorkspace();
    workspace.script({ act: [{ run: 'touch a' }] });
    const cadre = await host(workspace, { attended: false });
    const person = cadre.client.subscribe('org', { attending: true }, () => {});
    await cadre.say('act');
    await cadre.request('ea');
    person.dispose();
    await cadre.settle();
    assert.match(
      (await cadre.chat('ea')).find(({ kind }) => kind === 'decision').text,
      /nobody to ask.*"touch a" to permissions.allow/,
    );
  });

  it("treats an agent's own cadre command as that agent, which cannot answer, trust or ask", async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    const run = (args: string) => ({ run: `node '${CLI}' ${args}` });
    workspace.script({
      act: [
        run('spawn child x'),
        run('approve 1234'),
        run('trust'),
        run('ask hello'),
        { call: 'answer_request', args: { id: '1', answer: 'once' } },
      ],
    });
    const cadre = await host(workspace);
    await cadre.call('spawn_agent', { name: 'w', task: 'act' });
    await cadre.settle();
    const [spawned, approve, trust, ask, overMcp] = workspace.tools('w');
    assert.equal(spawned.result.exitCode, 0);
    assert.deepEqual((await cadre.call('get_agent_summary', { name: 'w' })).children, ['child']);
    for (const { result } of [approve, trust, ask]) {
      assert.equal(result.exitCode, 2);
      assert.match(result.output, /Only a person|is for people/);
    }
    assert.match(overMcp.error, /Only a person/);
  });

  it('lets an agent overwrite unsaved changes only after it has read them', async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    workspace.write('a.txt', 'saved');
    workspace.script({
      act: [{ write: 'a.txt', text: 'blind' }, { read: 'a.txt' }, { write: 'a.txt', text: 'unsaved, improved' }],
    });
    let buffer = 'unsaved';
    const buffers = { unsavedText: () => buffer, replace: async (_path, text) => void (buffer = text) };
    await (await host(workspace, { buffers })).ask('act');
    const [blind, read] = workspace.tools('ea');
    assert.match(blind.error, /unsaved changes/);
    assert.equal(read.result, 'unsaved');
    assert.equal(buffer, 'unsaved, improved');
  });
});
