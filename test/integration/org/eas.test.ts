import assert from 'node:assert/strict';
import fs from 'node:fs';
import { cadre as run, endCommands } from '../../support/cli';
import { closeHosts, host, spawn } from '../../support/host';
import { mcpClient } from '../../support/mcp-client';
import { shellAgent, task } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const call = (name: string, args = {}) => ({ call: name, args });

describe('a standing organisation', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('serves every operation on EAs, projects, agents and events to the official MCP client', async () => {
    const workspace = createWorkspace();
    const client = await mcpClient(workspace);
    try {
      const refusal = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
      const ok = async (name, args = {}) => {
        const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
        assert.ok(!isError, content[0].text);
        return structuredContent;
      };
      const { tools } = await client.listTools();
      assert.equal(tools.find(({ name }) => name === 'switch_ea').inputSchema.properties.ea_id.type, 'integer');
      assert.ok((await ok('list_backends')).backends.some(({ name, available }) => name === 'scripted' && available));
      assert.equal((await ok('create_ea', { name: 'research', description: 'Reads.' })).id, 1);
      assert.deepEqual(await ok('switch_ea', { ea_id: '1' }), { ea_id: 1, name: 'research' });
      assert.deepEqual(await ok('get_active_ea'), { ea_id: 1, name: 'research' });
      assert.deepEqual(
        (await ok('list_eas')).eas.map(({ name, is_active }) => [name, is_active]),
        [
          ['Default', false],
          ['research', true],
        ],
      );

      assert.deepEqual(await ok('add_project', { name: 'Survey' }), { project_id: 1, name: 'Survey' });
      assert.match(
        await refusal('spawn_agent', { name: 'w', task: 'x', project_id: 2 }),
        /no open project 2. Projects: 1 \(Survey\)/,
      );
      assert.equal((await ok('spawn_agent', { name: 'w', task: 'read', project_id: 1 })).project_name, 'Survey');
      await ok('send_input', { name: 'w', text: 'and this' });
      await ok('update_agent_status', { name: 'w', status: 'reading' });
      await until('the answer', async () => /Noted/.test((await ok('get_agent', { name: 'w' })).output_tail));
      assert.equal((await ok('get_agent_summary', { name: 'w' })).status, 'reading');
      assert.deepEqual(
        (await ok('list_agents')).agents.map(({ id, project_id }) => [id, project_id]),
        [['w', 1]],
      );

      const later = await ok('schedule_event', { receiver: 'w', payload: 'p', at: '2099-01-01T09:00:00+01:00' });
      const sooner = await ok('schedule_event', { receiver: 'ea', payload: 'p', cron: '0 0 1 1 *' });
      assert.equal(later.at, '2099-01-01T08:00:00.000Z');
      assert.deepEqual((await ok('list_events')).events, [sooner, later]);
      assert.deepEqual(await ok('cancel_event', { event_id: sooner.id }), { id: sooner.id, status: 'cancelled' });
      const logged = await ok('log_justification', { action: 'spawn w', justification: 'It is large.' });
      assert.equal(JSON.parse(fs.readFileSync(logged.path, 'utf8')).agent_name, 'ea');
      assert.match((await run(workspace, 'ea', 'log')).stdout, /ea: spawn w\n {2}It is large/);

      assert.match(await refusal('complete_project', { project_id: 1 }), /still has workers: w/);
      assert.equal((await ok('kill_agent', { name: 'w' })).events_cancelled, 1);
      assert.equal((await ok('complete_project', { project_id: 1 })).status, 'completed');
      assert.deepEqual(await ok('list_projects'), { projects: [] });
      assert.equal((await ok('add_project', { name: 'Next' })).project_id, 2);

      assert.match(await refusal('delete_ea', { ea_id: 0 }), /nobody to ask/);
      const window = await host(workspace);
      window.client.subscribe('org', { attending: true }, () => {});
      await window.call('list_requests', {});
      const deleting = ok('delete_ea', { ea_id: 0 });
      const { id, always } = await until('the question', () => [...window.mirror.requests.values()][0]);
      assert.equal(always, undefined);
      await window.call('answer_request', { id, answer: 'once' });
      assert.deepEqual(await deleting, { deleted_ea: 0, agents_killed: 0, events_cancelled: 0 });
      assert.match(await refusal('delete_ea', { ea_id: 1 }), /last EA/);
    } finally {
      await client.close();
    }
  });

  it("keeps two EAs from each other's agents, projects, events, memory and runs, whichever is active", async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    const cadre = await host(workspace);
    await cadre.call('add_project', { name: 'Secret' });
    await cadre.call('spawn_agent', { name: 'theirs', task: 'x', project_id: 1 });
    await cadre.call('memory_set', { key: 'k', value: 'v' });
    const event = await cadre.call('schedule_event', { receiver: 'theirs', payload: 'p', delay_seconds: 9999 });
    const { run_id } = await cadre.call('run_team', {
      team: { agents: [shellAgent('m', 'true')], tasks: [task('a')] },
    });
    await cadre.settle();
    const other = await cadre.call('create_ea', { name: 'other' });

    const lists = ['list_agents', 'list_projects', 'list_events', 'memory_list'].map((name) => call(name));
    const reaches = ['theirs', '#1'].flatMap((name) => [
      ...['get_agent', 'get_agent_summary', 'kill_agent'].map((operation) => call(operation, { name })),
      call('send_input', { name, text: 'hi' }),
      call('update_agent_status', { name, status: 's' }),
      call('schedule_event', { receiver: name, payload: 'p' }),
    ]);
    reaches.push(
      call('send_input', { name: '#0', text: 'hi' }),
      call('cancel_event', { event_id: event.id }),
      call('complete_project', { project_id: 1 }),
    );
    reaches.push(call('get_run', { run_id }), call('memory_list', { run_id }), spawn('w', 'x', { project_id: 1 }));
    workspace.script({
      pry: [...lists, ...reaches, spawn('theirs', 'meddle')],
      meddle: [call('switch_ea', { ea_id: 1 }), call('write_notes', { notes: 'x' })],
    });
    await cadre.say('pry', `#${other.key}`);
    await cadre.call('await_answer', { name: `#${other.key}` });

    const results = workspace.tools('ea');
    assert.deepEqual(
      results.splice(0, lists.length).map(({ result }) => Object.values(result)[0]),
      [[], [], [], []],
    );
    assert.equal(results.pop().result.agent_name, 'theirs');
    assert.deepEqual(
      results.map(({ error }) => /There is no (agent|event|open project|run)/.test(error)),
      reaches.map(() => true),
    );
    assert.deepEqual(
      workspace.tools('theirs').map(({ error }) => /Only an executive assistant/.test(error)),
      [true, true],
    );
    assert.deepEqual(
      (await cadre.call('list_agents', {})).agents.map(({ task }) => task),
      ['x'],
    );
    assert.equal((await cadre.call('list_events', {})).events.length, 1);
  });

  it('gives each EA a budget of its own', async () => {
    const workspace = createWorkspace({ limits: { maxTokenBudget: 10 } });
    workspace.script({ spend: [{ tokens: [11, 0] }] });
    const cadre = await host(workspace);
    await cadre.ask('spend');
    await cadre.call('switch_ea', { ea_id: (await cadre.call('create_ea', { name: 'other' })).id });
    assert.equal((await cadre.ask('hello')).success, true);
    await until('the budget to be named', () => cadre.mirror.problems[0]?.message.includes('Default'));
    assert.deepEqual(
      cadre.mirror.problems.map(({ ea, message }) => [ea, /budget of "Default" is spent/.test(message)]),
      [[0, true]],
    );
  });

  it('tells an EA of its notes, projects, workers and events at every start and after compaction', async () => {
    const workspace = createWorkspace();
    const context = (used: number) => [{ update: { sessionUpdate: 'usage_update', used, size: 9000 } }];
    workspace.script({
      'set up': [
        call('add_project', { name: 'Launch' }),
        spawn('w', 'the task', { project_id: 1 }),
        call('write_notes', { notes: 'Prefers pnpm.' }),
        call('schedule_event', { receiver: 'ea', payload: 'Check the build', recurring_seconds: 9999 }),
      ],
      grow: context(8000),
      shrink: context(1000),
    });
    const first = await host(workspace);
    await first.ask('set up');
    await first.close();
    const second = await host(workspace);
    for (const text of ['/slash', 'grow', 'shrink', 'after', 'again']) await second.ask(text);

    const briefed = workspace.log('ea').filter(({ preface }) => preface);
    assert.deepEqual(
      briefed.map(({ prompt }) => prompt),
      ['grow', 'after'],
    );
    const everything =
      /1: Launch.*w \(under ea, parked, project 1\): the task.*every 9999 s: Check the build.*Prefers pnpm/s;
    for (const { preface } of briefed) assert.match(preface, everything);
    const copy = fs.readdirSync(workspace.home, { recursive: true }).find((file) => file.endsWith('eas/0/prompt.md'));
    assert.match(fs.readFileSync(`${workspace.home}/${copy}`, 'utf8'), /^You are the user's executive.*Prefers pnpm/s);
    assert.match(
      (await second.call('get_prompt', {})).prompt,
      new RegExp(`^You are the user's executive assistant.*${everything.source}`, 's'),
    );
    assert.deepEqual(
      (await second.call('list_tasks', { project_id: 1 })).tasks.map(({ agent, status, report }) => [
        agent,
        status,
        report,
      ]),
      [['w', 'done', 'Noted.']],
    );
    assert.deepEqual(
      (await second.call('list_happenings', {})).happenings.filter(({ name }) => name === 'w').map(({ kind }) => kind),
      ['spawned', 'reported'],
    );
  });
});
