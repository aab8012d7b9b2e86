import assert from 'node:assert/strict';
import { Cadre, createProcessBackend } from '../../../src/index';
import { cadre as run, endCommands, start } from '../../support/cli';
import { closeHosts, host, spawn } from '../../support/host';
import { isRunning } from '../../support/processes';
import { runTeam, shellAgent, statusesOf, task, writeTeam } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const lead = { name: 'lead', backend: 'scripted', systemPrompt: 'You are the worker "lead".' };
const mail = (name: string, text: string) => ({ call: 'send_input', args: { name, text } });
const gated = (name: string) => shellAgent(name, `touch ${name}.waits; until [ -e ${name}.go ]; do sleep 0.05; done`);

describe('work that could run away', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  for (const over of ['the run', 'the EA']) {
    it(`stops a member and its worker at the budget of ${over}, and ends the run`, async () => {
      const budget = { maxTokenBudget: 100 };
      const workspace = createWorkspace(over === 'the EA' ? { limits: budget } : {});
      const work = [{ call: 'list_agents' }, { tokens: [60, 0] }];
      workspace.script({ 'do a': [spawn('w', 'more')], more: work, 'Report from w': [mail('w', 'more')] });
      const { code, by, result } = await runTeam(workspace, {
        ...(over === 'the run' && budget),
        agents: [lead],
        tasks: [task('a')],
      });
      assert.deepEqual([code, result.tokenUsage.input_tokens, workspace.prompts('w').length], [1, 120, 2]);
      assert.match(by.a.error, /budget is spent: 120 of 100/);
    });
  }

  it('counts the tokens and the cost of attempts that crash', async () => {
    const workspace = createWorkspace();
    const update = { sessionUpdate: 'usage_update', used: 500, size: 9000, cost: { amount: 1, currency: 'USD' } };
    workspace.script({ 'do a': [{ update }, { crash: 'boom' }] });
    const { by, result } = await runTeam(workspace, {
      maxCostBudget: 1.5,
      agents: [lead],
      tasks: [task('a', 'lead', { maxRetries: 9, retryDelayMs: 0 })],
    });
    assert.deepEqual(
      [by.a.attempts, result.costUsd, result.tokenUsage.input_tokens, result.budgetExceeded],
      [2, 2, 1000, true],
    );
  });

  it('ends the workers of an attempt that fails, while the run goes on', async () => {
    const workspace = createWorkspace();
    workspace.script({
      'do a': [spawn('w', 'stay'), { waitFor: 'fail' }, { fail: 'no' }],
      stay: [{ waitFor: 'never' }],
    });
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', {
      team: { agents: [lead, gated('slow')], tasks: [task('a', 'lead'), task('b', 'slow')] },
    });
    const { pid } = await workspace.waiting('w', 'never');
    workspace.signal('fail');
    await until('the failure', () => cadre.mirror.runs.get(run_id).tasks.failed === 1);
    assert.deepEqual([isRunning(pid), workspace.prompts('lead')], [false, ['do a']]);
  });

  it("lets no mail run a team's command, and gives a member's workers its permission", async () => {
    const workspace = createWorkspace();
    workspace.script({
      'do a': [mail('deploy', 'fyi'), spawn('w', 'act')],
      act: [{ run: 'touch made' }],
      'Report from w': [{ fail: 'no' }],
    });
    const team = {
      agents: [lead, shellAgent('deploy', 'touch deployed')],
      tasks: [task('a', 'lead'), task('b', 'deploy', { dependsOn: 'a' })],
    };
    const { result } = await runTeam(workspace, team, '--permission', 'auto-approve');
    assert.match(workspace.tools('lead')[0].error, /runs only for its tasks/);
    assert.deepEqual(
      [statusesOf(result), ['deployed', 'made'].filter(workspace.has)],
      [{ a: 'failed', b: 'failed' }, ['made']],
    );
  });

  it('runs a task that calls "cadre run" once, also with a single slot', async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' }, limits: { maxWorking: 1 } });
    writeTeam(workspace, { agents: [shellAgent('inner', 'echo inside')], tasks: [task('i')] }, 'inner.yaml');
    const { by } = await runTeam(workspace, {
      agents: [shellAgent('outer', 'echo x >> count; cadre run inner.yaml')],
      tasks: [task('a'), task('b')],
    });
    assert.deepEqual([by.a.output, workspace.read('count')], ['inside\n', 'x\nx\n']);
  });

  it('pauses three agents that mail in a ring', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'to a': [mail('b', 'to b')], 'to b': [mail('c', 'to c')], 'to c': [mail('a', 'to a')] });
    const cadre = await host(workspace);
    for (const name of ['a', 'b', 'c']) await cadre.call('spawn_agent', { name, task: 'x' });
    await cadre.settle();
    assert.equal((await cadre.ask('to a', 'a')).held.length, 2);
  });
});

describe('a run among others', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('outlives the run of the command that holds the folder, and a reader that goes away', async () => {
    const workspace = createWorkspace();
    const begin = async (name: string) => {
      const command = start(
        workspace,
        'run',
        writeTeam(workspace, { agents: [gated(name)], tasks: [task('a')] }, `${name}.yaml`),
      );
      await until(`${name} to start`, () => command.output.stderr.includes('started on'));
      return command;
    };
    const [first, second] = [await begin('first'), await begin('second')];
    second.child.stderr.destroy();
    workspace.write('first.go', '');
    await until('the holder to wait', () => first.output.stderr.includes('Waiting for another'));
    workspace.write('second.go', '');
    assert.deepEqual([(await second.done).code, (await first.done).code], [0, 0]);
  });

  it('gives the unassigned tasks of a killed member to the others', async () => {
    const workspace = createWorkspace();
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', {
      team: { agents: ['x', 'y'].map(gated), tasks: ['a', 'b', 'c', 'd'].map((id) => task(id)) },
    });
    await until('both to work', () => workspace.has('x.waits') && workspace.has('y.waits'));
    await cadre.call('kill_agent', { name: 'x' });
    workspace.write('y.go', '');
    assert.deepEqual(Object.values(statusesOf(await cadre.call('await_run', { run_id }))), [
      'cancelled',
      'completed',
      'completed',
      'completed',
    ]);
  });

  it('shows what a failing command printed', async () => {
    const workspace = createWorkspace();
    const file = writeTeam(workspace, {
      agents: [shellAgent('t', 'seq 5000; echo FAIL test 3; exit 1')],
      tasks: [task('a')],
    });
    assert.match((await run(workspace, 'run', file)).stderr, /code 1.\n.*5000\n {2}FAIL test 3\n/s);
  });

  it("in the library, obeys a folder's tighter default, refuses a missing folder, and aborts while queued", async () => {
    const workspace = createWorkspace();
    workspace.write('.cadre/config.yaml', 'permissions: { default: reject }');
    workspace.script({ act: [{ run: 'touch made' }] });
    await new Cadre({ cwd: workspace.folder }).runAgent({ backend: workspace.backend }, 'act');
    assert.equal(workspace.tools('ea')[0].error, 'denied');
    await assert.rejects(new Cadre({ cwd: `${workspace.folder}/nope` }).runAgent({}, 'x'), /is not a folder/);

    const backend = createProcessBackend({ command: 'sleep', args: ['600'] });
    const first = backend.run('x');
    assert.equal((await backend.run('x', { signal: AbortSignal.abort() })).aborted, true);
    await backend.dispose();
    assert.equal((await first).aborted, true);
  });
});
