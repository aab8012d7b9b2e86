import assert from 'node:assert/strict';
import { spawn as spawnPty } from '@lydell/node-pty';
import { cadre, CLI, endCommands } from '../../support/cli';
import { begin, filesOn, plan } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { until } from '../../support/until';
import { createWorkspace, type Step } from '../../support/workspace';

const costs = (amount: number): Step => ({
  update: { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount, currency: 'USD' } },
});
/** The tool call is where a turn is cut off, and the wait lets the cancellation arrive. */
const overspends = (amount: number): Step[] => [costs(amount), { read: 'README.md' }, { waitFor: 'allowed' }];

describe("a goal's budget", () => {
  afterEach(closeHosts);
  afterEach(endCommands);

  it('cuts a worker off, keeps its work, and goes on at "cadre resume" in another process', async () => {
    const repository = createRepository();
    plan(repository, 'Write it.', { w: [{ run: 'touch early' }, ...overspends(1.2)] });
    const asked = await cadre(repository, 'ask', 'Write it.', '--budget', '1', '--json');
    const { success, goal, costUsd } = JSON.parse(asked.stdout);
    assert.deepEqual([asked.code, success, goal.status, costUsd], [1, false, 'needs-you', 1.2]);
    assert.match(asked.stderr, /Used: .*\$1\.20 of \$1 \(partial, since some agents report no cost\)/);
    assert.match(asked.stderr, new RegExp(`cadre resume ${goal.id} +to go on`));

    repository.script({ 'Job of w.': [{ run: 'touch late' }], 'Report from w': [{ say: 'All done.' }] });
    const resumed = await cadre(repository, 'resume');
    assert.equal(resumed.code, 0, resumed.stderr);
    assert.match(resumed.stderr, /is ready[^]*All done\.[^]*\$1\.20 of \$2\.20/);
    assert.deepEqual(filesOn(repository, `cadre/goal/${goal.id}`), ['README.md', 'early', 'late']);
    assert.doesNotMatch(repository.prompts('ea').join(), /Not finished/);
  });

  it('asks once under any mode, lets other goals go on, and remembers a "no" over a restart', async () => {
    const repository = createRepository({}, { permissions: { default: 'reject' } });
    repository.script({ 'Think hard.': overspends(26), 'Be quick.': [{ say: 'Quick.' }] });
    const first = await hostRepository(repository);
    const goal = await begin(first, 'Think hard.');
    const { status, problems } = await first.call('await_goal', { goal });
    assert.deepEqual([status, problems.length], ['needs-you', 2]);
    assert.equal((await first.ask('Be quick.')).output, 'Quick.');
    const [request, ...others] = first.mirror.requests.values();
    assert.deepEqual([request.title, request.always, others], ['another $25', undefined, []]);
    await first.call('answer_request', { id: request.id, answer: 'deny' });
    await first.close();

    const second = await hostRepository(repository);
    assert.equal((await second.call('await_goal', { goal })).isOutOfBudget, true);
    assert.equal(second.mirror.requests.size, 0);
    repository.script({ 'Think hard.': [{ say: 'Thought.' }] });
    await second.call('open_goal', { text: 'More.', continue: goal, budget: 4 });
    const { summary, success, limits } = await second.call('await_goal', { goal });
    assert.deepEqual([summary, success, limits.costUsd], ['Thought.', true, 30]);
  });

  it('asks at the terminal, with a bell, and goes on at "y"', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'Think hard.': overspends(26) });
    const terminal = spawnPty(process.execPath, [CLI, 'ask', 'Think hard.'], {
      cwd: workspace.folder,
      env: workspace.env,
    });
    let screen = '';
    terminal.onData((data) => (screen += data));
    const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
    await until('the question', () => screen.includes('Allow? [y/n]'));
    assert.match(screen, /wants to go on with another \$25\s+The goal "Think hard\." has used \$26\.00 of \$25/);
    assert.ok(screen.includes('\x07'));
    workspace.script({ 'Think hard.': [{ say: 'Thought.' }] });
    terminal.write('y\r');
    assert.equal(await exited, 0, screen);
    assert.match(screen, /Thought\./);
  });

  it('holds a team that an agent starts, and resumes it at a "yes", but not a team that a person runs', async () => {
    const repository = createRepository();
    const team = (first: string) => ({
      isolation: 'none',
      agents: [{ name: 'm', backend: 'scripted' }],
      tasks: [
        { id: 'one', assignee: 'm', description: first },
        { id: 'two', assignee: 'm', description: 'Finish.', dependsOn: ['one'] },
      ],
    });
    repository.script({
      'Use a team.': [{ call: 'run_team', args: { team: team('Spend.') } }],
      'Spend.': [costs(26), { say: 'Spent.' }],
    });
    const cadre = await hostRepository(repository);
    await cadre.say('Use a team.');
    const { id, action } = await cadre.request('ea');
    const { success } = await (await cadre.run(team('Spend.'))).ended();
    assert.equal(success, true);

    await cadre.call('answer_request', { id, answer: 'once' });
    assert.equal((await cadre.call('await_goal', { goal: action.goal })).success, true);
    assert.deepEqual(
      repository
        .prompts('ea')
        .join()
        .match(/Run \S+: \w+/g)
        .map((line) => line.split(' ')[2]),
      ['completed'],
    );
  });

  it("begins anew with each question in the EA's own chat", async () => {
    const workspace = createWorkspace();
    workspace.script({ First: [costs(20)], Second: [costs(40)], Third: [costs(60)] });
    const cadre = await hostRepository(workspace);
    for (const text of ['First', 'Second', 'Third']) assert.equal((await cadre.ask(text)).success, true);
    await until('the cost to show', () => cadre.mirror.overview.goals[0]?.spent === '$60.00 of $65');
  });
});
