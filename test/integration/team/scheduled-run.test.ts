import assert from 'node:assert/strict';
import { dump } from 'js-yaml';
import { MINUTE, TestClock } from '../../support/clock';
import { closeHosts, host } from '../../support/host';
import { runner } from '../../support/repository';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const file = '.cadre/teams/nightly.yaml';
const team = (line: string) => dump({ agents: [runner('sh')], tasks: [{ id: 'job', description: line }] });

describe('a scheduled run', () => {
  afterEach(closeHosts);

  it('outlasts a restart, reads its file when it is due, and starts no EA', async () => {
    const workspace = createWorkspace();
    workspace.write(file, team('echo old > out'));
    const idle = await host(workspace, { runsAgents: false });
    await idle.call('schedule_run', { file, delay_seconds: 0 });
    await idle.close();

    workspace.write(file, team('echo new > out'));
    const cadre = await host(workspace);
    await until('the run', async () => (await cadre.call('list_runs', {})).runs[0]?.phase === 'completed');
    assert.equal(workspace.read('out'), 'new\n');
    assert.deepEqual([(await cadre.call('list_events', {})).events, workspace.log()], [[], []]);
  });

  it('does not start beside its last run, and warns of that until it is cancelled, which no agent may do', async () => {
    const workspace = createWorkspace();
    workspace.write(file, team('sleep 600'));
    const clock = new TestClock();
    const cadre = await host(workspace, { clock });
    const { id } = await cadre.call('schedule_run', { file, delay_seconds: 0, recurring_seconds: 60 });
    await until('the run', async () => (await cadre.call('list_runs', {})).runs[0]);
    await clock.advance(MINUTE);
    const { message } = await until('the warning', () => cadre.mirror.problems[0]);
    assert.equal(message, 'A scheduled run of nightly.yaml did not start. Its last run had not ended.');
    assert.equal((await cadre.call('list_runs', {})).runs.length, 1);

    const ea = cadre.connection.controller.clientFor({ kind: 'agent', key: cadre.agent('ea').key });
    await assert.rejects(ea.call('cancel_event', { event_id: id }), /Only the user/);
    await cadre.call('cancel_event', { event_id: id });
    await until('the warning to go', () => cadre.mirror.problems.length === 0);
  });

  it('starts once if two events for its file were missed', async () => {
    const workspace = createWorkspace();
    workspace.write(file, team('sleep 600'));
    const idle = await host(workspace, { runsAgents: false });
    for (let n = 0; n < 2; n++) await idle.call('schedule_run', { file, delay_seconds: 0 });
    await idle.close();

    const cadre = await host(workspace);
    await until('the run', async () => (await cadre.call('list_runs', {})).runs[0]);
    await until('the warning', async () => (await cadre.chat('ea')).some(({ text }) => /had not ended/.test(text)));
    assert.equal((await cadre.call('list_runs', {})).runs.length, 1);
  });

  it('does not start after Stop All, until its EA is resumed', async () => {
    const workspace = createWorkspace();
    workspace.write(file, team('true'));
    const clock = new TestClock();
    const cadre = await host(workspace, { clock });
    await cadre.call('schedule_run', { file, recurring_seconds: 60 });
    await cadre.call('stop_all', {});
    await clock.advance(MINUTE);
    await until('the warning', () => cadre.mirror.problems.some(({ message }) => message.includes('is paused')));
    const count = async () => (await cadre.call('list_runs', {})).runs.length;
    assert.equal(await count(), 0);
    await cadre.call('resume_agent', { name: 'ea' });
    await clock.advance(MINUTE);
    await until('a run', count);
  });

  it('does not run a file outside .cadre that has changed since', async () => {
    const workspace = createWorkspace();
    for (const name of ['same', 'changed']) workspace.write(`${name}.yaml`, team(`touch ${name}`));
    const idle = await host(workspace, { runsAgents: false });
    for (const name of ['same', 'changed']) await idle.call('schedule_run', { file: `${name}.yaml`, delay_seconds: 0 });
    await idle.close();

    workspace.write('changed.yaml', team('touch rewritten'));
    const cadre = await host(workspace);
    assert.match((await until('the warning', () => cadre.mirror.problems[0])).message, /changed\.yaml.*has changed/);
    await until('the other run', () => workspace.has('same'));
    assert.equal((await cadre.call('list_runs', {})).runs.length, 1);
  });

  it('leaves an EA held whose turn was cut off', async () => {
    const workspace = createWorkspace();
    workspace.write(file, team('true'));
    workspace.script({ Work: [{ waitFor: 'never' }] });
    const first = await host(workspace);
    await first.say('Work');
    await until('the turn', () => workspace.prompts('ea').length === 1);
    await first.close();

    const cadre = await host(workspace);
    await cadre.call('schedule_run', { file, delay_seconds: 0 });
    await until('the run', async () => (await cadre.call('list_runs', {})).runs[0]?.phase === 'completed');
    assert.deepEqual([cadre.agent('ea').hold?.kind, workspace.prompts('ea').length], ['interrupted', 1]);
  });

  it('is refused at once if its team could not run', async () => {
    const workspace = createWorkspace();
    const cadre = await host(workspace);
    await assert.rejects(cadre.call('schedule_run', { file, cron: '0 2 * * *' }), /There is no file/);
    workspace.write(file, dump({ agents: [runner('sh')] }));
    await assert.rejects(cadre.call('schedule_run', { file, cron: '0 2 * * *' }), /needs a goal/);
    assert.deepEqual((await cadre.call('list_events', {})).events, []);
  });
});
