import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts, host, spawn } from '../support/host';
import { isRunning } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('the hierarchy', () => {
  afterEach(closeHosts);

  it("holds a worker's report until its own workers have reported", async () => {
    const workspace = createWorkspace();
    workspace.script({
      'the goal': [spawn('lead', 'lead it'), { say: 'Delegated.' }],
      'lead it': [spawn('junior', 'do it'), { say: 'Waiting for junior.' }],
      'do it': [
        { waitFor: 'go' },
        { say: 'Let me look.' },
        { call: 'list_agents' },
        { say: 'Junior ' },
        { say: 'is done.' },
      ],
      'Report from junior': [{ say: 'Lead is done.' }],
      'Report from lead': [{ say: 'All done.' }],
    });
    const cadre = await host(workspace);
    await cadre.say('the goal');
    await workspace.waiting('junior', 'go');
    await until('lead to wait for junior', () => cadre.agent('lead')?.delegating);
    assert.deepEqual((await cadre.call('list_agents', {})).agents, [
      {
        id: 'lead',
        parent: 'ea',
        backend: 'scripted',
        health: 'idle',
        status: '',
        task: 'lead it',
        last_output: 'Waiting for junior.',
      },
      {
        id: 'junior',
        parent: 'lead',
        backend: 'scripted',
        health: 'running',
        status: '',
        task: 'do it',
        last_output: '',
      },
    ]);

    workspace.signal('go');
    assert.equal((await cadre.settle()).output, 'All done.');
    assert.deepEqual(workspace.prompts('lead'), ['[Task from ea]\nlead it', '[Report from junior]\nJunior is done.']);
    assert.deepEqual(workspace.prompts('ea'), ['the goal', '[Report from lead]\nLead is done.']);
  });

  it('refuses a worker past maxDepth or maxAgents, with a taken name, or on an unknown backend', async () => {
    const workspace = createWorkspace({ limits: { maxDepth: 1, maxAgents: 2 } });
    workspace.script({
      'the goal': [
        spawn('a', 'go deeper'),
        spawn('a', 'x'),
        spawn('ea', 'x'),
        spawn('../b', 'x'),
        spawn('b', ' '),
        spawn('b', 'x', { backend: 'claud' }),
        spawn('b', 'x'),
        spawn('c', 'x'),
      ],
      'go deeper': [spawn('deep', 'x')],
    });
    await (await host(workspace)).ask('the goal');
    const expected = [
      undefined,
      /already an agent "a"/,
      /already an agent "ea"/,
      /letters, digits/,
      /blank/,
      /Did you mean "claude"/,
      undefined,
      /limits.maxAgents/,
    ];
    const errors = workspace.tools('ea').map(({ error }) => error);
    assert.equal(errors.length, expected.length);
    expected.forEach((pattern, index) =>
      pattern ? assert.match(errors[index], pattern) : assert.equal(errors[index], undefined),
    );
    assert.match(workspace.tools('a')[0].error, /limits.maxDepth \(1\)/);
  });

  it('gives one name to only one of two simultaneous spawns', async () => {
    const cadre = await host(createWorkspace());
    const results = await Promise.allSettled([1, 2].map(() => cadre.call('spawn_agent', { name: 'twin', task: 'x' })));
    assert.deepEqual(results.map(({ status }) => status).sort(), ['fulfilled', 'rejected']);
  });

  it('queues agents past maxWorking, without deadlock when a parent waits for its workers', async () => {
    const workspace = createWorkspace({ limits: { maxWorking: 1 } });
    workspace.script({
      'the goal': [spawn('a', 'hold on'), spawn('b', 'split')],
      'hold on': [{ waitFor: 'go' }],
      split: [spawn('c', 'x')],
    });
    const cadre = await host(workspace);
    await cadre.say('the goal');
    await workspace.waiting('a', 'go');
    await cadre.becomes('b', 'queued');
    assert.deepEqual(workspace.log('b'), []);
    workspace.signal('go');
    await cadre.settle();
    assert.match(workspace.prompts('ea').join(), /Report from a.*Report from b/s);
  });

  it('kills a subtree with its processes, and lets an agent kill only its descendants', async () => {
    const workspace = createWorkspace();
    workspace.script({
      'the goal': [spawn('lead', 'lead it'), spawn('other', 'x')],
      'lead it': [
        spawn('junior', 'stay'),
        ...['other', 'lead', 'ea'].map((name) => ({ call: 'kill_agent', args: { name } })),
      ],
      stay: [{ background: "trap '' TERM; sleep 600" }, { waitFor: 'never' }],
      'clean up': [{ call: 'kill_agent', args: { name: 'lead' } }],
    });
    const cadre = await host(workspace);
    await cadre.say('the goal');
    await workspace.waiting('junior', 'never');
    await cadre.becomes('lead', 'idle');
    assert.deepEqual(
      workspace
        .tools('lead')
        .slice(1)
        .map(({ error }) => /not under you|cannot be killed/.test(error)),
      [true, true, true],
    );

    await cadre.ask('clean up');
    assert.deepEqual(workspace.tools('ea').at(-1).result, {
      status: 'killed',
      killed: ['lead', 'junior'],
      events_cancelled: 0,
    });
    const pids = [...workspace.log('lead'), ...workspace.log('junior')].map((event) => event.background ?? event.pid);
    assert.deepEqual(pids.filter(isRunning), []);
    assert.deepEqual(
      (await cadre.call('list_agents', {})).agents.map(({ id }) => id),
      ['other'],
    );
    assert.doesNotMatch(workspace.prompts('ea').join(), /Report from lead/);
  });

  it("frees a killed worker's name, and keeps its chat until it is dismissed", async () => {
    const cadre = await host(createWorkspace());
    await cadre.call('spawn_agent', { name: 'w', task: 'first task' });
    await cadre.settle();
    await cadre.call('kill_agent', { name: 'w' });
    await assert.rejects(cadre.say('hello', 'w'), /was killed/);
    await cadre.call('spawn_agent', { name: 'w', task: 'second task' });
    await cadre.settle();
    assert.equal((await cadre.chat('w'))[0].text, 'second task');
    assert.equal((await cadre.chat('#1'))[0].text, 'first task');
    await cadre.call('dismiss_agents', {});
    await until('the row to go', () => !cadre.mirror.agents.has(1) && cadre.mirror.agents.has(2));
  });

  it("shows a worker's status, summary and output to other agents", async () => {
    const workspace = createWorkspace();
    workspace.script({
      'the task': [
        { call: 'update_agent_status', args: { status: 'halfway\nthere' } },
        { call: 'update_agent_status', args: { name: 'ea', status: 'forged' } },
        { think: 'private' },
        { say: 'First line.\nLast line.' },
      ],
    });
    const cadre = await host(workspace);
    await cadre.call('spawn_agent', { name: 'w', task: 'the task' });
    await cadre.settle();
    assert.match(workspace.tools('w')[1].error, /only your own status/);
    assert.deepEqual(await cadre.call('get_agent_summary', { name: 'w' }), {
      id: 'w',
      health: 'idle',
      task: 'the task',
      status: 'halfway there',
      children: [],
    });
    assert.deepEqual((await cadre.call('get_agent_summary', { name: 'ea' })).children, ['w']);
    const { last_output, output_tail } = await cadre.call('get_agent', { name: 'w' });
    assert.equal(last_output, 'Last line.');
    assert.match(output_tail, /First line.\nLast line.$/);
    assert.doesNotMatch(output_tail, /private/);
  });

  it('starts a worker in its workdir, and asks a person about one outside the folder', async () => {
    const workspace = createWorkspace();
    workspace.write('api/.keep', '');
    workspace.script({
      'the goal': [
        spawn('in', 'x', { workdir: 'api' }),
        spawn('lost', 'x', { workdir: 'nope' }),
        spawn('out', 'x', { workdir: '..' }),
      ],
    });
    const cadre = await host(workspace);
    await cadre.say('the goal');
    const request = await cadre.request('ea');
    assert.deepEqual(request.action, { kind: 'workdir', path: path.dirname(workspace.folder) });
    await cadre.call('answer_request', { id: request.id, answer: 'deny' });
    await cadre.settle();
    assert.equal(workspace.log('in')[0].cwd, path.join(workspace.folder, 'api'));
    assert.match(workspace.tools('ea')[1].error, /is not a folder/);
    assert.match(workspace.tools('ea')[2].error, /Denied.*outside the workspace folder/);
    assert.deepEqual(workspace.log('out'), []);
  });

  it("takes the user's prompt template, and the folder's once that is trusted", async () => {
    const workspace = createWorkspace();
    fs.mkdirSync(path.join(workspace.home, 'prompts'));
    fs.writeFileSync(path.join(workspace.home, 'prompts', 'worker.md'), 'Mine, for worker "{{name}}" of {{parent}}.');
    workspace.write('.cadre/prompts/worker.md', 'Theirs, for worker "{{name}}".');
    const cadre = await host(workspace);
    await cadre.call('spawn_agent', { name: 'a', task: 'x' });
    await cadre.settle();
    await cadre.call('trust_folder', {});
    await cadre.call('spawn_agent', { name: 'b', task: 'x' });
    await cadre.settle();
    assert.equal(workspace.log('a')[0].systemPrompt, 'Mine, for worker "a" of ea.');
    assert.equal(workspace.log('b')[0].systemPrompt, 'Theirs, for worker "b".');
  });

  it('adds up tokens and cost, and leaves unknown what is not reported', async () => {
    const workspace = createWorkspace();
    const usage = (amount: number) => ({
      update: { sessionUpdate: 'usage_update', used: 900, size: 8000, cost: { amount, currency: 'USD' } },
    });
    workspace.script({ one: [usage(0.25), { tokens: [100, 10] }], two: [usage(0.75), { tokens: [200, 20] }] });
    const cadre = await host(workspace);
    await cadre.ask('one');
    await cadre.ask('two');
    await cadre.call('spawn_agent', { name: 'silent', task: 'x' });
    await cadre.settle();
    assert.deepEqual((await cadre.becomes('silent', 'idle')).spend, {});
    assert.deepEqual(cadre.agent('ea').spend, { inputTokens: 300, outputTokens: 30, costUsd: 0.75 });
    assert.deepEqual(cadre.agent('ea').context, { used: 900, size: 8000 });
  });
});
