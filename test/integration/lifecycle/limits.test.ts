import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { calls, refuses, says, startModel } from '../../support/builtin-model';
import { HOUR, MINUTE, SECOND, TestClock } from '../../support/clock';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { isRunning } from '../../support/processes';
import { createRepository, teamOf } from '../../support/repository';
import { shellAgent, task } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const usage = (used: number, amount?: number) => ({
  update: { sessionUpdate: 'usage_update', used, size: 1e6, ...(amount && { cost: { amount, currency: 'USD' } }) },
});

describe('a turn of the built-in agent', () => {
  let model: Awaited<ReturnType<typeof startModel>>;
  beforeEach(async () => (model = await startModel()));
  afterEach(async () => {
    await closeHosts();
    await model.stop();
  });

  /** Each request is 1,050 tokens, and costs 10 cents. */
  function hostBuiltin(limits = {}) {
    const builtin = {
      model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` },
      ...{ price: { input: 100, output: 0 }, modelRetries: 0 },
    };
    return hostRepository(createWorkspace({ agent: { default: 'builtin' }, builtin, limits }));
  }
  const keepBusy = () => model.script(...Array.from({ length: 50 }, (_, n) => calls('memory_get', { key: `k${n}` })));
  const team = (more = {}, each = {}) => ({ agents: [{ name: 'b' }], tasks: [task('a', 'b', each)], ...more });

  for (const budget of [{ maxTokenBudget: 3000 }, { maxCostBudget: 0.25 }]) {
    it(`ends with the request that passes a run's or an EA's ${Object.keys(budget)[0]}`, async () => {
      keepBusy();
      const result = await (await (await hostBuiltin()).run(team(budget))).ended();
      const [{ status, budgetExceeded, tokenUsage }] = result.tasks;
      assert.deepEqual([model.requests.length, result.success, result.budgetExceeded], [3, false, true]);
      assert.deepEqual([status, budgetExceeded, tokenUsage.input_tokens], ['completed', true, 3000]);

      const answer = await (await hostBuiltin(budget)).ask('Go');
      assert.deepEqual([model.requests.length, answer.success], [6, false]);
      assert.match(answer.error, /budget is spent/);
    });
  }

  it('may give its last answer with the request that passes the budget', async () => {
    model.script(says('Done.'));
    const { tasks } = await (await (await hostBuiltin()).run(team({ maxTokenBudget: 100 }))).ended();
    assert.deepEqual([tasks[0].output, tasks[0].budgetExceeded], ['Done.', false]);
  });

  it('adds the cost of a retry to that of the attempt that failed', async () => {
    model.script(calls('memory_list', {}), refuses(400, 'No.'), calls('memory_list', {}), says('Done.'));
    const { tasks } = await (await (await hostBuiltin()).run(team({}, { maxRetries: 1, retryDelayMs: 0 }))).ended();
    const [{ attempts, costUsd, tokenUsage }] = tasks;
    assert.deepEqual([attempts, costUsd.toFixed(2), tokenUsage.input_tokens], [2, '0.30', 3000]);
  });

  it('fails if it is stopped for repeating a failing call', async () => {
    model.script(...Array(5).fill(calls('get_agent', { name: 'nobody' })));
    const { tasks } = await (await (await hostBuiltin()).run(team())).ended();
    assert.deepEqual([tasks[0].status, tasks[0].budgetExceeded], ['failed', false]);
    assert.match(tasks[0].error, /kept repeating a call/);
  });
});

describe('a turn of an ACP agent', () => {
  afterEach(closeHosts);
  const team = (more, each = {}) => ({
    agents: [{ name: 'w', backend: 'scripted' }],
    tasks: [task('a', 'w', each)],
    ...more,
  });

  for (const [budget, spent] of [
    [{ maxTokenBudget: 1000 }, usage(1500)],
    [{ maxCostBudget: 1 }, usage(1, 1.5)],
  ]) {
    it(`is stopped at its next tool call past ${Object.keys(budget)[0]}`, async () => {
      const workspace = createWorkspace();
      workspace.script({ 'do a': [spent, { call: 'list_agents' }, { waitFor: 'never' }] });
      const result = await (await (await hostRepository(workspace)).run(team(budget))).ended();
      assert.deepEqual([result.success, result.budgetExceeded, result.tasks[0].budgetExceeded], [false, true, true]);
      assert.match(result.error, /budget is spent/);
    });
  }

  it('adds the cost of a retry although the agent counts from 0 after its crash', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'do a': [{ think: 'Hm.' }, usage(1, 0.75), { waitFor: 'go' }, { crash: 'Boom' }] });
    const run = await (await hostRepository(workspace)).run(team({}, { maxRetries: 1, retryDelayMs: 0 }));
    await workspace.waiting('ea', 'go');
    workspace.script({ 'do a': [usage(1, 0.5), { say: 'Done.' }] });
    workspace.signal('go');
    assert.equal((await run.ended()).costUsd, 1.25);
  });
});

describe('the timeout of `verify`', () => {
  afterEach(closeHosts);

  it("ends a test that hangs, which the task's own timeout does not", async () => {
    const [repository, clock] = [createRepository({}, { landing: { timeoutSeconds: 120 } }), new TestClock()];
    const pids = path.join(repository.stage, 'pids');
    const started = () => (fs.existsSync(pids) ? fs.readFileSync(pids, 'utf8').split('\n').slice(0, -1) : []);
    const verify = `[ ! -e hangs ] || { echo $$ >> ${pids}; exec sleep 600; }`;
    const cadre = await hostRepository(repository, { clock });
    const run = await cadre.run(teamOf({ t: { run: 'touch hangs', timeoutSeconds: 60 } }, { verify }));
    // A failure may be a fluke, so the test is run once more.
    for (const runs of [1, 2]) {
      await until('the test', () => started().length === runs);
      await clock.advanceUntil('the test to be ended', () => !isRunning(Number(started()[runs - 1])), 10 * SECOND);
    }
    const [{ status, error }] = (await run.ended()).tasks;
    assert.equal(status, 'failed');
    assert.match(error, /did not end within 120 s \(landing\.timeoutSeconds\)/);
    assert.equal(repository.has('hangs'), false);
  });
});

describe("a task's timeout", () => {
  afterEach(closeHosts);

  it('ends the whole tree of its attempt, while another task is retried', async () => {
    const [workspace, clock] = [createWorkspace(), new TestClock()];
    const agents = [
      shellAgent('flaky', 'echo x >> tries; wc -l < tries; [ $(wc -l < tries) = 3 ]'),
      shellAgent('hangs', "trap '' TERM; sleep 600 & echo $! > pid; wait"),
    ];
    const tasks = [
      task('flaky', 'flaky', { maxRetries: 5, retryDelayMs: MINUTE }),
      task('hangs', 'hangs', { timeoutSeconds: 60 }),
    ];
    const run = await (await hostRepository(workspace, { clock })).run({ agents, tasks });
    const pid = await until('the command', () => workspace.has('pid') && Number(workspace.read('pid')));
    await clock.advanceUntil(
      'a third try',
      () => workspace.has('tries') && workspace.read('tries') === 'x\nx\nx\n',
      MINUTE / 6,
    );
    const [flaky, hangs] = (await run.ended()).tasks;
    assert.deepEqual(
      [flaky.status, flaky.attempts, flaky.output.trim(), flaky.error],
      ['completed', 3, '3', undefined],
    );
    assert.deepEqual([hangs.status, hangs.error, isRunning(pid)], ['failed', 'It timed out after 60 s.', false]);
  });

  it('ends a git filter that would never end, and leaves no half-made worktree', async () => {
    const repository = createRepository({ '.gitattributes': '*.bin filter=slow\n', 'a.bin': 'data\n' });
    const pidFile = path.join(repository.stage, 'filter');
    repository.git('config', 'filter.slow.smudge', `echo $$ > ${pidFile}; exec sleep 600`);
    const clock = new TestClock();
    const cadre = await hostRepository(repository, { clock });
    const run = await cadre.run(teamOf({ t: { run: 'true', timeoutSeconds: 2 } }));
    const pid = await until('the filter', () => fs.existsSync(pidFile) && Number(fs.readFileSync(pidFile, 'utf8')));
    await clock.advance(2 * SECOND);
    const { tasks } = await run.ended();
    assert.deepEqual([tasks[0].status, tasks[0].error], ['failed', 'It timed out after 2 s.']);
    assert.deepEqual(repository.worktrees(), []);
    await until('the filter to end', () => !isRunning(pid));
  });

  it('does not count the time in which the machine slept', async () => {
    const [repository, clock] = [createRepository(), new TestClock()];
    repository.script({ 'do it': [{ waitFor: 'morning' }, { say: 'Done.' }] });
    const cadre = await hostRepository(repository, { clock });
    const run = await cadre.run({
      agents: [{ name: 'm', backend: 'scripted' }],
      tasks: [{ id: 'it', description: 'do it', timeoutSeconds: 60 }],
    });
    await until('the turn', () => repository.log().some(({ waitsFor }) => waitsFor));
    clock.jump(8 * HOUR);
    await clock.advance(59 * SECOND);
    repository.signal('morning');
    const [{ status, error }] = (await run.ended()).tasks;
    assert.deepEqual([status, error], ['completed', undefined]);
  });
});
