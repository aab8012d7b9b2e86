import assert from 'node:assert/strict';
import { closeHosts, host, spawn } from '../../support/host';
import { shellAgent, statusesOf, task, writeTeam } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const gated = (name: string) => shellAgent(name, `touch ${name}.waits; until [ -e go ]; do sleep 0.05; done`);

describe('steering a run', () => {
  afterEach(closeHosts);

  it('waits for its plan to be approved, and runs the edited one', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'Plan the tasks': [{ say: JSON.stringify([task('planned', 'w')]) }] });
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', {
      team: { agents: [shellAgent('w', 'head -1 >> did')] },
      goal: 'g',
      approve_plan: true,
    });
    await until('the plan', () => cadre.mirror.runs.get(run_id)?.phase === 'approval');
    const { plan } = await cadre.call('get_run', { run_id });
    await assert.rejects(
      cadre.call('approve_plan', { run_id, text: plan.replace('assignee: w', 'assignee: x') }),
      /plan:\d+: .*not in the team/,
    );
    assert.equal(workspace.has('did'), false);
    await cadre.call('approve_plan', {
      run_id,
      text: plan.replace('do planned', 'do it my way').replace('>> did', '>> edited'),
    });
    assert.equal((await cadre.call('await_run', { run_id })).success, true);
    assert.deepEqual([workspace.read('edited'), workspace.has('did')], ['do it my way\n', false]);
  });

  it('retries one failed task with what it took down, while the run goes on and after a restart', async () => {
    const workspace = createWorkspace();
    const agents = [
      shellAgent('check', 'id=$(head -1); [ -e "${id#do }.ok" ]'),
      shellAgent('count', 'echo x >> count'),
      gated('slow'),
    ];
    const tasks = [
      task('a', 'check'),
      task('b', 'check'),
      task('after-a', 'count', { dependsOn: 'a' }),
      task('after-both', 'count', { dependsOn: ['after-a', 'b'] }),
      task('slow', 'slow'),
    ];
    const first = await host(workspace);
    const { run_id } = await first.call('run_team', { team: { agents, tasks } });
    await until(
      'both to fail',
      () => first.mirror.runs.get(run_id)?.tasks.failed === 4 && first.agent('check').health === 'idle',
    );
    await assert.rejects(first.call('retry_task', { run_id, task: 'after-a' }), /because of "a". Retry that one/);
    await assert.rejects(first.call('retry_task', { run_id, task: 'slow' }), /Only a failed or cancelled/);
    workspace.write('a.ok', '');
    await first.call('retry_task', { run_id, task: 'a' });
    workspace.write('go', '');
    assert.deepEqual(statusesOf(await first.call('await_run', { run_id })), {
      a: 'completed',
      b: 'failed',
      'after-a': 'completed',
      'after-both': 'failed',
      slow: 'completed',
    });
    await first.close();

    workspace.write('b.ok', '');
    const second = await host(workspace);
    await second.call('retry_task', { run_id, task: 'b' });
    assert.equal((await second.call('await_run', { run_id })).success, true);
    assert.equal(workspace.read('count'), 'x\nx\n');
  });

  it("gives a dependent the user's edit of a result", async () => {
    const workspace = createWorkspace();
    const tasks = [
      task('a', 'echo'),
      task('slow', 'slow', { dependsOn: 'a' }),
      task('b', 'echo', { dependsOn: ['a', 'slow'] }),
    ];
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', {
      team: { agents: [shellAgent('echo', 'cat'), gated('slow')], tasks },
    });
    await until('the pause', () => workspace.has('slow.waits'));
    await cadre.call('memory_set', { run_id, key: 'task:a:result', value: 'corrected' });
    workspace.write('go', '');
    assert.match((await cadre.call('await_run', { run_id })).output, /"a"\n\ncorrected/);
    assert.equal((await cadre.call('memory_get', { run_id, key: 'task:a:result' })).author, 'user');
    await cadre.call('memory_delete', { run_id, key: 'task:a:result' });
    assert.equal((await cadre.call('memory_get', { run_id, key: 'task:a:result' })).value, 'do a');
  });

  it('cancels the task of a member that is stopped or killed, and goes on with the others', async () => {
    const workspace = createWorkspace();
    const tasks = [
      task('a', 'x'),
      task('after', 'z', { dependsOn: 'a' }),
      task('b', 'y'),
      task('b2', 'y'),
      task('c', 'z'),
    ];
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', { team: { agents: ['x', 'y', 'z'].map(gated), tasks } });
    await until('all to work', () => ['x', 'y', 'z'].every((name) => workspace.has(`${name}.waits`)));
    await cadre.call('stop_agent', { name: 'x' });
    await cadre.call('kill_agent', { name: 'y' });
    workspace.write('go', '');
    assert.deepEqual(statusesOf(await cadre.call('await_run', { run_id })), {
      a: 'cancelled',
      after: 'skipped',
      b: 'cancelled',
      b2: 'cancelled',
      c: 'completed',
    });
  });

  it('shares maxWorking with the workers', async () => {
    const workspace = createWorkspace({ limits: { maxWorking: 1 } });
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', {
      team: { agents: ['x', 'y'].map(gated), tasks: [task('a', 'x'), task('b', 'y')] },
    });
    await cadre.becomes('x', 'running');
    await cadre.becomes('y', 'queued');
    await cadre.call('stop_all', {});
    assert.deepEqual(statusesOf(await cadre.call('await_run', { run_id })), { a: 'cancelled', b: 'cancelled' });
    assert.deepEqual([workspace.has('y.waits'), workspace.log()], [false, []]);
  });
});

describe('a team that an agent runs', () => {
  afterEach(closeHosts);

  it('has its commands asked about, and reports to the agent before that reports', async () => {
    const workspace = createWorkspace();
    const file = writeTeam(workspace, {
      name: 'qa',
      agents: [shellAgent('w', 'echo $WORD', { env: { WORD: 'checked' } })],
      tasks: [task('a')],
    });
    workspace.script({
      hire: [spawn('lead', 'run it')],
      'run it': [{ call: 'run_team', args: { file } }],
      'Report from team qa': [{ say: 'QA is done.' }],
    });
    const cadre = await host(workspace);
    await cadre.say('hire');
    const { id, action } = await cadre.request('lead');
    assert.equal(action.command, "env WORD=checked sh -c 'echo $WORD'");
    await cadre.call('answer_request', { id, answer: 'once' });
    await cadre.settle();
    assert.match(workspace.prompts('lead').at(-1), /^\[Report from team qa\]\nRun .*: completed.*checked/s);
    assert.deepEqual(workspace.prompts('ea').slice(1), ['[Report from lead]\nQA is done.']);
  });

  it("cannot pass a deny rule or the limits, or widen a member's policy", async () => {
    const workspace = createWorkspace({ permissions: { deny: ['touch *'] }, limits: { maxAgents: 1 } });
    const run = (agents, more = {}) => ({ call: 'run_team', args: { team: { agents, tasks: [task('a')] }, ...more } });
    const eager = { name: 'w', backend: 'scripted', systemPrompt: 'worker "w"', permission: 'auto-approve' };
    workspace.script({
      try: [
        run([shellAgent('w', 'touch a')]),
        run([{ name: 'w', backend: { kind: 'process', command: 'sh' } }]),
        run([
          {
            name: 'w',
            model: { provider: 'openai-compatible', id: 'm', baseURL: 'http://127.0.0.1:9/v1', apiKeyEnv: 'KEY' },
          },
        ]),
        run([eager], { permission: 'auto-approve' }),
        run([eager, { ...eager, name: 'two' }]),
        run([eager]),
      ],
      'do a': [{ run: 'mkdir b' }],
    });
    await (await host(workspace, { attended: false })).ask('try');
    const errors = workspace.tools('ea').map(({ error }) => error);
    [/touch \*/, /nobody to ask/, /nobody to ask/, /Only a person/, /maxAgents/].forEach((pattern, n) =>
      assert.match(errors[n], pattern),
    );
    assert.equal(workspace.tools('w')[0].error, 'denied');
    assert.deepEqual(['a', 'b'].filter(workspace.has), []);
  });
});

describe("the budget over the EA's tree", () => {
  afterEach(closeHosts);

  it('warns at 80%, starts no turn past the limit, and goes on after a reset', async () => {
    const workspace = createWorkspace({ limits: { maxTokenBudget: 100 } });
    workspace.script({
      one: [{ tokens: [80, 0] }],
      two: [spawn('w', 'spend')],
      spend: [{ tokens: [30, 0] }],
      'Report from w': [{ say: 'All done.' }],
    });
    const cadre = await host(workspace);
    await cadre.ask('one');
    await until(
      'the warning',
      () => cadre.mirror.problems[0]?.message === 'The agents have used 80 of 100 tokens (maxTokenBudget).',
    );
    assert.match((await cadre.ask('two')).error, /The budget is spent: 110 of 100/);
    await assert.rejects(
      cadre.call('run_team', { team: { agents: [gated('x')], tasks: [task('a')] } }),
      /budget is spent/,
    );
    assert.deepEqual(workspace.prompts('ea'), ['one', 'two']);
    await cadre.call('reset_budget', {});
    assert.equal((await cadre.settle()).output, 'All done.');
    await until('the warning to go', () => cadre.mirror.problems.length === 0);
  });
});
