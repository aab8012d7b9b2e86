import assert from 'node:assert/strict';
import { cadre as run, endCommands } from '../../support/cli';
import { filesOn, plan, pursue } from '../../support/goals';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { command, configure, createReferee, NO_BAD, RIVALS, verdict } from '../../support/opinions';
import { createRepository } from '../../support/repository';
import { runTeam } from '../../support/teams';

function contest(backends: object, landing = {}, files = {}) {
  const repository = createRepository(files);
  configure(repository, {
    backends: { ...RIVALS, ...backends },
    landing: { verify: NO_BAD, maxRetries: 0, ...landing },
  });
  plan(repository, 'Answer it.', { w: [] });
  return repository;
}

describe('the best of several attempts, in harder cases,', function () {
  this.timeout(120_000);
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('shows the judge only what has passed, and no name of a vendor or an author', async () => {
    const judge = createReferee();
    const repository = contest({ judge: judge.backend, idle: command('true'), broken: command('exit 7') });
    judge.script({
      'Choose the best': [{ call: 'list_changes' }, verdict({ winner: 'B', reasons: 'Neat.' })],
    });
    const best_of = ['wordy', 'idle', 'broken', 'wrong', 'brief'];
    const cadre = await hostRepository(repository);
    const goal = await pursue(cadre, 'Answer it.', { best_of, judge: 'judge' });
    assert.deepEqual([goal.status, goal.problems], ['ready', []]);
    assert.deepEqual(judge.prompts('judge')[0].match(/^## Attempt .*/gm), ['## Attempt A', '## Attempt B']);
    assert.doesNotMatch(JSON.stringify(judge.log()), /wordy|brief|\bw-\d/);
    const { winner, entries, reasons } = goal.changes[0].choice;
    assert.deepEqual([entries.find(({ label }) => label === 'B').change, goal.commits[0].change], [winner, winner]);
    assert.equal(reasons, 'The judge, judge, chose B: Neat.');
  });

  it('falls back on the smallest diff if the judge fails, and passes over one that guts a test', async () => {
    const backends = { judge: command('echo Z'), cheat: command('echo true > test/check.sh') };
    const landing = { verify: 'sh test/check.sh' };
    const repository = contest(backends, landing, { 'test/check.sh': 'test -e answer\n' });
    const cadre = await hostRepository(repository);
    const goal = await pursue(cadre, 'Answer it.', { best_of: ['cheat', 'wordy'], judge: 'judge' });
    assert.equal(goal.commits[0].change, goal.changes[1].id);
    assert.match(goal.changes[1].choice.reasons, /gave no verdict\..*smallest diff.*altering the tests/);
  });

  it('fails, with a report from each, if none passes', async () => {
    const repository = contest({ idle: command('true'), broken: command('exit 7') });
    const goal = await pursue(await hostRepository(repository), 'Answer it.', { best_of: ['wrong', 'idle', 'broken'] });
    assert.deepEqual([goal.status, goal.commits], ['failed', []]);
    assert.equal(
      repository
        .prompts('ea')
        .join()
        .match(/\[Report from /g).length,
      3,
    );
  });

  it('goes on without an attempt whose worker is killed, and tells no worker to leave the task to another', async () => {
    const repository = contest({}, { land: 'auto' });
    repository.script({ 'Job of w.': [{ waitFor: 'never' }] });
    const cadre = await hostRepository(repository);
    await cadre.call('spawn_agent', { name: 'w', task: 'Job of w.', best_of: ['scripted', 'brief'] });
    await repository.waiting('w-1', 'never');
    await cadre.blockedBy('w-2', /waits for the other attempts/);
    assert.doesNotMatch(repository.log('w-1')[0].systemPrompt, /Others have these parts/);
    await cadre.call('kill_agent', { name: 'w-1' });
    await cadre.reaches('w-2', 'landed');
  });

  it('counts every attempt against the budget, waits for one that was cut off, and estimates the next cost', async () => {
    const repository = contest({});
    const spent = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 0.75, currency: 'USD' } };
    repository.script({ 'Job of w.': [{ update: spent }, { run: 'sleep 1; seq 9 > answer' }, { run: 'true' }] });
    const bestOf = ['--best-of', 'scripted,scripted,brief', '--json'];
    const asked = await run(repository, 'ask', ...bestOf, '--budget', '1', 'Answer it.');
    const { goal, costUsd } = JSON.parse(asked.stdout);
    assert.deepEqual([goal.isOutOfBudget, costUsd, goal.commits], [true, 1.5, []], asked.stderr);
    const resumed = await run(repository, 'resume', goal.id, '--json');
    const { changes, success } = JSON.parse(resumed.stdout);
    assert.deepEqual([success, changes[0].choice.entries.map(({ lines }) => lines)], [true, [9, 9, 1]], resumed.stderr);
    const next = await run(repository, 'ask', ...bestOf, 'Just talk.');
    assert.match(next.stderr, /3 attempts at a task cost about \$1\.50\. That leaves out brief/);
  });

  it("lets the user pick another of a team's attempts from the command line, also after an undo", async () => {
    const repository = contest({});
    const flaky = command('if [ -e bad ]; then rm bad; seq 2 > answer; else touch bad; fi');
    const { code, result, stderr } = await runTeam(repository, {
      isolation: 'worktree',
      agents: [{ name: 'flaky', backend: flaky }, ...['wordy', 'brief'].map((name) => ({ name, backend: name }))],
      tasks: [
        { id: 'answer', description: 'Go.', bestOf: ['flaky', 'wordy', 'brief'], maxRetries: 1, retryDelayMs: 0 },
      ],
    });
    const [second, wordy, brief] = result.changes.map(({ id }) => id);
    assert.deepEqual([code, result.tasks[0].change], [0, brief], stderr);
    assert.match((await run(repository, 'diff', wordy)).stdout, /^\+3$/m);
    assert.match((await run(repository, 'attempts', result.goal.id)).stdout, /flaky +It passed, with 2 changed lines/);
    for (const [change, answer] of [
      [wordy, '1\n2\n3\n'],
      [second, '1\n2\n'],
      [wordy, '1\n2\n3\n'],
    ]) {
      const picked = await run(repository, 'pick', change);
      assert.equal(picked.code, 0, picked.stderr);
      assert.equal((await run(repository, 'land', '--all')).code, 0);
      assert.equal(repository.read('answer'), answer);
      assert.equal((await run(repository, 'land', '--undo')).code, 0);
      assert.deepEqual(filesOn(repository, 'main'), ['README.md']);
    }
  });

  it("does not keep a team's other attempts waiting for one that is held", async () => {
    const repository = contest({ huge: command('head -c 30000000 /dev/zero > answer') });
    const bestOf = ['huge', 'wordy'];
    const run = await (
      await hostRepository(repository)
    ).run({
      ...{ isolation: 'worktree', land: 'auto', agents: bestOf.map((name) => ({ name, backend: name })) },
      tasks: [{ id: 'answer', description: 'Go.', bestOf }],
    });
    assert.deepEqual([(await run.ended()).success, repository.read('answer')], [true, '1\n2\n3\n']);
  });

  it('keeps the work that built on the chosen attempt when the user picks another', async () => {
    const repository = contest(
      { next: command('touch next'), critic: command('true') },
      { verify: 'test ! -e next || test -e answer', reviewer: 'critic' },
    );
    const cadre = await hostRepository(repository);
    const { run_id, ended } = await cadre.run({
      isolation: 'worktree',
      agents: ['wordy', 'brief', 'next'].map((name) => ({ name, backend: name })),
      tasks: [
        { id: 'answer', description: 'Go.', bestOf: ['wordy', 'brief'] },
        { id: 'next', description: 'Go on.', assignee: 'next', dependsOn: ['answer'] },
      ],
    });
    await ended();
    await cadre.call('pick_attempt', { change: 'wordy' });
    const { status, problems } = await cadre.call('await_goal', { goal: run_id });
    assert.deepEqual([status, problems], ['ready', []]);
    assert.equal((await cadre.call('land_goal', { goal: run_id })).landed, true);
    assert.deepEqual([repository.read('answer'), repository.has('next')], ['1\n2\n3\n', true]);
  });

  it('refuses a line-up that cannot be carried out, and starts nothing', async () => {
    const repository = contest({});
    const cadre = await hostRepository(repository);
    const refusals: [object, RegExp][] = [
      [{ best_of: ['brief'] }, /at least two/],
      [{ best_of: ['brief', 'wordi'] }, /Did you mean "wordy"/],
      [{ best_of: ['brief', 'wordy'], backend: 'brief' }, /"backend" is for a single worker/],
      [{ best_of: ['brief', 'wordy'], isolation: 'none' }, /needs a worktree/],
      [{ judge: 'brief' }, /A judge chooses among several/],
    ];
    for (const [more, message] of refusals)
      await assert.rejects(cadre.call('spawn_agent', { name: 'w', task: 'Go.', ...more }), message);
    await cadre.hire('boss', [spawn('sub', 'Go.', { best_of: ['scripted', 'scripted'] })]);
    await cadre.settle();
    assert.match(repository.tools('boss')[0].error, /only its whole change is verified/);
    assert.deepEqual((await cadre.call('list_changes', {})).changes, []);
  });
});
