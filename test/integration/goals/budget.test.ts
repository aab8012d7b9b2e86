import assert from 'node:assert/strict';
import { spawn as spawnPty } from '@lydell/node-pty';
import { CLI, endCommands } from '../../support/cli';
import { begin, costs, overspends } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

describe("a goal's budget", () => {
  afterEach(closeHosts);
  afterEach(endCommands);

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

  it("begins anew with each question in the EA's own chat", async () => {
    const workspace = createWorkspace();
    workspace.script({ First: [costs(20)], Second: [costs(40)], Third: [costs(60)] });
    const cadre = await hostRepository(workspace);
    for (const text of ['First', 'Second', 'Third']) assert.equal((await cadre.ask(text)).success, true);
    await until('the cost to show', () => cadre.mirror.overview.goals[0]?.spent === '$60.00 of $65');
  });
});
