import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../../src/store/layout';
import { MINUTE, TestClock } from '../../support/clock';
import { closeHosts, host, spawn } from '../../support/host';
import { allGone, isRunning } from '../../support/processes';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

describe('looking after agents', () => {
  afterEach(closeHosts);

  it('calls a silent agent stuck until it stirs, but not one that waits for a person or for its workers', async () => {
    const [workspace, clock] = [createWorkspace({ health: { idleCritical: 60 } }), new TestClock()];
    workspace.script({
      hire: [spawn('asks', 'request'), spawn('silent', 'hang')],
      request: [{ run: 'true' }],
      hang: [{ say: 'On the error.' }, { waitFor: 'go' }],
    });
    const cadre = await host(workspace, { clock });
    await cadre.say('hire');
    await cadre.request('asks');
    await workspace.waiting('silent', 'go');
    await cadre.becomes('ea', 'idle');
    await clock.advance(2 * MINUTE);
    assert.match((await cadre.call('get_agent', { name: 'silent' })).problem, /No sign of life/);
    await until(
      'the views to agree',
      () => ['ea', 'asks', 'silent'].map((name) => cadre.agent(name).health).join() === 'idle,waiting,stuck',
    );
    workspace.signal('go');
    assert.equal((await cadre.becomes('silent', 'idle')).symptom, undefined);
  });

  it('shows an agent that goes quiet after an error as in error', async () => {
    const [workspace, clock] = [createWorkspace(), new TestClock()];
    workspace.script({ go: [{ say: 'API Error: overloaded' }, { waitFor: 'never' }] });
    const cadre = await host(workspace, { clock });
    await cadre.say('go');
    await until('its words', async () => (await cadre.chat('ea')).some(({ text }) => /overloaded/.test(text)));
    const spokeAt = clock.now();
    await clock.advance(MINUTE);
    const { symptom, quietSince } = await cadre.becomes('ea', 'error');
    assert.deepEqual([symptom, quietSince], ['It went quiet after: API Error: overloaded', spokeAt]);
  });

  it('has the watchdog look into a sign-in failure once, and report to the user', async () => {
    const workspace = createWorkspace();
    const dog = createWorkspace();
    workspace.configure({ watchdog: { backend: 'dog' }, backends: { dog: dog.backend } });
    workspace.signOut();
    dog.script({
      'Look into the agent "ea"': [{ call: 'get_agent', args: { name: 'ea' } }, { say: 'Sign the EA in.' }],
    });
    const cadre = await host(workspace);
    await cadre.say('hello');
    await until('the report', () => cadre.mirror.problems[0]?.message === 'The watchdog reports: Sign the EA in.');
    assert.match(dog.log()[0].systemPrompt, /You are the watchdog/);
    assert.match(dog.tools('watchdog')[0].result.problem, /sign in/);

    await cadre.call('sign_in', { name: 'ea', method: 'browser' });
    await cadre.settle();
    await until('the report to go', () => cadre.mirror.problems.length === 0);
    assert.deepEqual([dog.prompts('watchdog').length, workspace.prompts('ea')], [1, ['hello']]);
  });

  it('has the watchdog look into a stuck agent that holds the only slot', async () => {
    const workspace = createWorkspace({
      watchdog: { backend: 'scripted' },
      limits: { maxWorking: 1 },
    });
    workspace.script({ hang: [{ waitFor: 'never' }], 'Look into': [{ say: 'It hangs.' }] });
    const clock = new TestClock();
    const cadre = await host(workspace, { clock });
    await cadre.say('hang');
    await workspace.waiting('ea', 'never');
    await clock.advance(6 * MINUTE);
    await until('the report', () => cadre.mirror.problems[0]?.message === 'The watchdog reports: It hangs.');
    assert.equal(workspace.prompts('watchdog').length, 1);
  });

  it('parks an idle agent and wakes it with its conversation, but not one with a background command', async () => {
    const [workspace, clock] = [createWorkspace(), new TestClock()];
    workspace.script({ serve: [{ background: 'sleep 600' }] });
    const cadre = await host(workspace, { clock });
    await cadre.call('spawn_agent', { name: 'server', task: 'serve' });
    await cadre.settle();
    await cadre.call('spawn_agent', { name: 'w', task: 'x' });
    await cadre.settle();
    await clock.advance(6 * MINUTE);
    await allGone([workspace.log('w')[0].pid]);
    await cadre.becomes('w', 'parked');
    assert.equal(isRunning(workspace.log('server').find(({ background }) => background).background), true);
    await cadre.ask('again', 'w');
    assert.deepEqual(
      workspace.log('w').map((event) => event.opened ?? event.prompt),
      ['new', '[Task from the user]\nx', 'loaded', 'again'],
    );
    assert.deepEqual(
      (await cadre.chat('w')).filter(({ kind }) => kind === 'notice'),
      [],
    );
  });

  it('writes spawn metrics only when asked to, and a redacted dump of a crash', async () => {
    const workspace = createWorkspace();
    workspace.script({ die: [{ say: 'Using password=hunter2 now.' }, { crash: 'boom' }] });
    const state = (...parts: string[]) => path.join(stateDirOf(workspace.home, workspace.folder), ...parts);
    const cadre = await host(workspace);
    await cadre.ask('die');
    const dump = fs.readFileSync(state('crashes', fs.readdirSync(state('crashes'))[0]), 'utf8');
    assert.match(dump, /code 3.*boom.*password=\[redacted\]/s);
    assert.equal(fs.existsSync(state('metrics')), false);

    workspace.configure({ metrics: { spawn: true } });
    workspace.script({ die: [] });
    await cadre.ask('live');
    const { agent_name, backend, success, startup_ms } = JSON.parse(
      fs.readFileSync(state('metrics', 'spawn.jsonl'), 'utf8'),
    );
    assert.deepEqual([agent_name, backend, success, startup_ms > 0], ['ea', 'scripted', true, true]);
  });

  it("puts a terminal agent's command, and all that an agent types into it, to the gate", async () => {
    const workspace = createWorkspace({
      health: { idleWarning: 0.3 },
      permissions: { allow: ['node', 'echo *'], deny: ['touch *'] },
    });
    const to = { name: 'repl', text: 'touch b' };
    workspace.script({
      hire: [
        spawn('no', 'echo hi', { command: 'python3' }),
        spawn('no', 'touch a', { command: 'node' }),
        spawn('repl', 'echo hi', { command: 'node' }),
        { call: 'send_input', args: to },
        { call: 'schedule_event', args: { receiver: to.name, payload: to.text } },
      ],
    });
    const cadre = await host(workspace, { attended: false });
    await cadre.ask('hire');
    assert.deepEqual(
      workspace.tools('ea').map(({ error }) => /nobody to ask|touch \*/.exec(error)?.[0]),
      ['nobody to ask', 'touch *', undefined, 'touch *', 'touch *'],
    );
    await cadre.say('6 * 7', 'repl');
    await until('the screen', async () => /^42$/m.test((await cadre.call('get_agent', { name: 'repl' })).output_tail));
  });
});
