import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre as command, endCommands } from '../../support/cli';
import { CLASH, filesOn } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { allGone } from '../../support/processes';
import { countingRepository } from '../../support/queue-costs';
import { createRepository, teamOf } from '../../support/repository';
import { until } from '../../support/until';

/**
 * Runs these lines as tasks, and lets the test of the base end only when all their changes are in the queue, in this
 * order. `passed` has the trees on which `check` has passed.
 */
async function together(
  lines: Record<string, string>,
  { check = 'true', land = 'auto', files = {}, ...landing } = {},
  before?,
) {
  const repository = countingRepository({}, files);
  const { stage, settings } = repository;
  const waitFor = (name: string) => `until [ -e ${stage}/${name} ]; do sleep 0.05; done`;
  const verify = `${waitFor('go')}; ${settings.verify} && { ${check}; } && git rev-parse HEAD^{tree} >> ${stage}/passed`;
  repository.configure({
    permissions: { default: 'auto-approve' },
    limits: { maxWorking: 16 },
    landing: { ...settings, verify, snapshots: false, ...landing },
  });
  before?.(repository);
  const cadre = await hostRepository(repository, { attended: false });
  const held = Object.entries(lines).map(([id, line]) => [id, `${line}; ${waitFor(`offer-${id}`)}`]);
  const run = await cadre.run(teamOf(Object.fromEntries(held), { land, maxConcurrency: 16 }));
  for (const id of Object.keys(lines)) {
    fs.writeFileSync(`${stage}/offer-${id}`, '');
    await cadre.reaches(id, 'queued');
  }
  fs.writeFileSync(`${stage}/go`, '');
  const result = await run.ended();
  const passed = fs.readFileSync(`${stage}/passed`, 'utf8').split('\n');
  const hasPassed = (ref: string) =>
    repository.lines('reflog', '--format=%T', ref).every((tree) => passed.includes(tree));
  return { repository, cadre, result, hasPassed, by: Object.fromEntries(result.tasks.map((task) => [task.id, task])) };
}

const touching = (...names: string[]) => Object.fromEntries(names.map((name) => [name, `touch ${name}`]));
const landings = ({ tasks }) => tasks.map(({ landing }) => landing).join(' ');

describe('changes that are ready together', () => {
  afterEach(closeHosts);
  afterEach(endCommands);

  it('are installed once and tested once, land as one commit each, and are undone one by one', async () => {
    const { repository, cadre, by, hasPassed } = await together(touching('a', 'b', 'c'));
    assert.deepEqual(repository.counts(), { installs: 1, tests: 2, git: 0 });
    assert.deepEqual(repository.lines('rev-list', '-3', '--reverse', 'main'), [by.a.commit, by.b.commit, by.c.commit]);
    assert.ok(hasPassed('main'));
    await cadre.call('undo_landing', {});
    assert.deepEqual(['a', 'b', 'c'].map(repository.has), [true, true, false]);
  });

  it("are bisected when they fail, so that only the bad one and the later of two that clash stay off the goal's branch", async () => {
    const lines = touching('one', 'a', 'two', 'bad', 'b', 'three');
    const { repository, cadre, result, by, hasPassed } = await together(lines, { check: CLASH, land: 'review' });
    assert.equal(landings(result), 'pending pending pending failed failed pending');
    assert.match(by.b.error, /the goal's other work \(one-\w+, a-\w+, two-\w+\)[^]*a and b clash/);
    const { goal } = await cadre.changeOf('a');
    const { branch } = await cadre.call('get_goal', { goal });
    assert.ok(hasPassed(branch));
    const { tests } = repository.counts();
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    assert.deepEqual(filesOn(repository, 'main'), ['.gitignore', 'README.md', 'a', 'lock', 'one', 'three', 'two']);
    assert.equal(repository.counts().tests, tests);
  });

  it('need no further test run when they are landed with --all', async () => {
    const { repository, by } = await together(touching('a', 'b', 'c'), { land: 'review' });
    const { code, stdout } = await command(repository, 'land', '--all', '--json');
    assert.deepEqual([code, repository.counts().tests], [0, 2]);
    const { changes } = JSON.parse(stdout);
    assert.deepEqual(
      changes.map(({ id }) => id),
      [by.a.change, by.b.change, by.c.change],
    );
    assert.deepEqual(
      changes.map(({ commit }) => commit),
      repository.lines('rev-list', '-3', '--reverse', 'main'),
    );
  });

  it('are verified one by one with a batch of 1', async () => {
    const { repository, hasPassed } = await together(touching('a', 'b'), { batch: 1 });
    assert.deepEqual(
      [repository.counts().tests, repository.lines('reflog', 'main').length, hasPassed('main')],
      [3, 3, true],
    );
  });

  it('land with a warning, and go back to nobody, when a test fails and then passes on the same files', async () => {
    const check = 'once=$HOME/once; [ ! -e b ] || [ -e $once ] || { touch $once; echo "the clock test"; false; }';
    const { result } = await together(touching('a', 'b'), { check });
    assert.deepEqual([landings(result), result.tasks.map(({ attempts }) => attempts)], ['landed landed', [1, 1]]);
    assert.match(result.warnings.join(), /A test is flaky[^]*the clock test/);
  });

  it("go on without one that alters what the tests demand, one that conflicts, and one that the user's work blocks", async () => {
    const files = { 'test/value.sh': 'grep -q old value\n', value: 'old\n', shared: '0\n', mine: '0\n' };
    const lines = {
      first: 'echo 1 > shared',
      weakens: 'echo new > value; echo true > test/value.sh',
      second: 'echo 2 > shared',
      blocked: 'echo 1 > mine',
      last: 'touch last',
    };
    const edit = (repository) => repository.write('mine', 'Not committed.\n');
    const { repository, result, by, hasPassed } = await together(lines, { check: 'sh test/value.sh', files }, edit);
    assert.equal(landings(result), 'landed blocked failed blocked landed');
    assert.match(by.weakens.error, /alters what the tests demand/);
    assert.match(by.second.error, /conflicts with main in shared/);
    assert.match(by.blocked.error, /uncommitted work in mine/);
    assert.deepEqual([repository.read('mine'), hasPassed('main')], ['Not committed.\n', true]);
  });

  it('show their places and the running test, which the user can cancel', async () => {
    const repository = createRepository();
    const pid = path.join(repository.stage, 'pid');
    const verify = `[ ! -e hangs ] || { echo $$ > ${pid}; echo "test 7 of 9"; exec sleep 600; }`;
    repository.configure({ permissions: { default: 'auto-approve' }, landing: { verify } });
    const cadre = await hostRepository(repository);
    const hanging = await cadre.run(teamOf(touching('hangs')));
    await until('the output', () => cadre.mirror.overview.queue?.command?.output === 'test 7 of 9');
    const other = await cadre.run(teamOf(touching('other')));
    await cadre.reaches('other', 'queued');

    const { stdout } = await command(repository, 'status');
    assert.match(stdout, /hangs-\w+: verifying\n +other-\w+: number 1 in the queue\n[^]*test 7 of 9/);
    assert.match((await command(repository, 'land', '--cancel')).stdout, /Cancelled the verification of hangs-/);
    await allGone([Number(fs.readFileSync(pid, 'utf8'))]);
    assert.deepEqual([landings(await hanging.ended()), landings(await other.ended())], ['stopped', 'landed']);
    assert.match((await command(repository, 'land', '--cancel')).stderr, /Nothing is being verified/);
  });
});
