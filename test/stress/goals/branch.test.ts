import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { HOUR, MINUTE } from '../../support/clock';
import { begin, filesOn, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { until } from '../../support/until';

describe("a goal's branch", () => {
  afterEach(closeHosts);
  afterEach(() => mock.reset());

  it('is brought up to date by a landing, which stops after an agent has repaired a conflict', async () => {
    const repository = createRepository({ list: 'one\n' }, { landing: { verify: '! grep -r "<<<<<<<" list' } });
    plan(repository, 'Do both.', { a: [{ run: 'echo a >> list' }], b: [{ run: 'touch b' }] });
    repository.script({ 'It conflicts with main': [{ run: 'printf "one\\nuser\\na\\n" > list' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, tip } = await pursue(cadre, 'Do both.');
    await cadre.call('kill_agent', { name: 'a' });
    const users = repository.commit({ list: 'one\nuser\n' });

    const first = await cadre.call('land_goal', { goal });
    assert.match(first.message, /a-\w+ had to be repaired to fit the latest main/);
    assert.deepEqual([first.landed, first.goal.status, repository.git('rev-parse', 'main')], [false, 'ready', users]);
    assert.match((await cadre.call('land_goal', { goal, tip })).message, /changed since you looked/);

    repository.commit({ other: 'more\n' }, 'Meanwhile');
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    assert.deepEqual(repository.history(), ['Job of a', 'Job of b', 'Meanwhile', 'By the user', 'First']);
    assert.equal(repository.read('list'), 'one\nuser\na\n');
  });

  it('leaves out what has failed or is held, says so, and is whole again once the EA supersedes it', async () => {
    const repository = createRepository(
      { 'guarded.sh': 'mkdir .cadre; touch .cadre/notes' },
      { landing: { verify: 'test ! -e bad', maxRetries: 0 } },
    );
    plan(repository, 'Try three.', {
      good: [{ run: 'touch good' }],
      bad: [{ run: 'touch bad' }],
      held: [{ run: 'sh guarded.sh' }],
    });
    repository.script({ 'Drop it.': [{ call: 'supersede_change', args: { change: 'bad', reason: 'Not needed.' } }] });
    const cadre = await hostRepository(repository);
    const first = await pursue(cadre, 'Try three.');
    assert.deepEqual([first.status, first.success, first.verified], ['failed', false, true]);
    assert.deepEqual(
      first.problems.map((problem) => problem.replace(/-\w+ (\w+ \w+)\..*/, ' $1')),
      ['bad has failed', 'held is held'],
    );
    assert.deepEqual(filesOn(repository, first.branch), ['README.md', 'good', 'guarded.sh']);

    const second = await pursue(cadre, 'Drop it.', { continue: first.id });
    assert.deepEqual([second.status, second.problems.length], ['needs-you', 1]);
    assert.ok(filesOn(repository, (await cadre.changeOf('bad')).branch).includes('bad'));
    await cadre.call('land_goal', { goal: first.id });
    assert.deepEqual(filesOn(repository, 'main'), ['README.md', 'good', 'guarded.sh']);
    assert.equal((await cadre.call('land_change', { change: 'held' })).landed, true);
    assert.equal((await cadre.call('get_goal', { goal: first.id })).status, 'landed');
  });

  it('takes a reworked change out and back in with what builds on it, and keeps a commit of the user', async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e b || test -e a' } });
    plan(repository, 'First a.', { a: [{ run: 'echo 1 > a' }] });
    plan(repository, 'Then b.', { b: [{ run: 'cp a b' }] });
    repository.script({ 'Use 2.': [{ run: 'echo 2 > a' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, branch } = await pursue(cadre, 'First a.');
    await pursue(cadre, 'Then b.', { continue: goal });
    repository.git('switch', '-q', branch);
    repository.commit({ mine: 'mine\n' }, 'Mine');
    repository.git('switch', '-q', 'main');
    assert.equal((await cadre.call('get_goal', { goal })).verified, false);

    await cadre.call('send_review', { change: 'a', text: 'Use 2.' });
    const result = await cadre.call('await_goal', { goal });
    assert.deepEqual([result.status, result.verified], ['ready', true]);
    assert.deepEqual(repository.history(branch), ['Job of b', 'Job of a', 'Mine', 'First']);
    assert.deepEqual([repository.git('show', `${branch}:a`), repository.prompts('b').length], ['2', 1]);

    repository.git('merge', '-q', '--squash', branch);
    repository.git('commit', '-qm', 'By hand');
    assert.equal((await cadre.call('list_goals', {})).goals[0].status, 'landed');
  });

  it("counts a worker's time in the goal's, also when the worker is stopped before it reports", async () => {
    const repository = createRepository();
    plan(repository, 'Work.', { w: [{ waitFor: 'ever' }] });
    const cadre = await hostRepository(repository);
    const goal = await begin(cadre, 'Work.');
    await repository.waiting('w', 'ever');
    await until('the answer', async () => (await cadre.call('get_goal', { goal })).working.length === 1);
    // The journal stamps its events with the system's time.
    const { now } = Date;
    mock.method(Date, 'now', () => now() + 10 * MINUTE);
    await cadre.call('stop_all', {});
    const { seconds } = await cadre.call('await_goal', { goal });
    assert.ok(seconds >= 600, `It took ${seconds} s.`);
  });

  it("does not count the days until the user asks a finished worker something in the goal's time", async () => {
    const repository = createRepository();
    plan(repository, 'Work.', { w: [{ write: 'a', text: '' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, seconds } = await pursue(cadre, 'Work.');
    const { now } = Date;
    mock.method(Date, 'now', () => now() + 72 * HOUR);
    await cadre.ask('Why so?', 'w');
    assert.equal((await cadre.call('await_goal', { goal })).seconds, seconds);
  });

  it('lands on the branch that it was given as its base, and lists the edits of the EA as unverified', async () => {
    const repository = createRepository();
    repository.git('branch', 'release');
    repository.commit({ later: 'x\n' });
    plan(repository, 'Fix the release.', { w: [{ run: 'ls > seen' }] });
    repository.script({ 'Report from w': [{ write: 'by-ea', text: 'x' }] });
    const cadre = await hostRepository(repository);
    await assert.rejects(begin(cadre, 'Fix it.', { base: '--all' }), /no branch, tag or commit "--all"/);
    const { id: goal, verified, target } = await pursue(cadre, 'Fix the release.', { base: 'release' });
    assert.deepEqual([verified, target], [false, 'release']);
    const { goal: result } = await cadre.call('land_goal', { goal });
    assert.deepEqual([repository.git('show', 'release:seen'), result.edits], ['README.md\nseen', ['by-ea']]);
    assert.deepEqual(repository.history(), ['By the user', 'First']);
  });
});
