import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { landings, together, touching } from '../../support/batches';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { allGone } from '../../support/processes';
import { createRepository, teamOf } from '../../support/repository';
import { until } from '../../support/until';

describe('changes that are ready together', () => {
  afterEach(closeHosts);
  afterEach(endCommands);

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

  it("go on without one that fails the existing tests, one that conflicts, and one that the user's work blocks", async () => {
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
    assert.match(by.weakens.error, /fails the existing tests/);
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

  it('leave the queue with one cancel while they wait for a test of their base that hangs', async () => {
    const repository = createRepository();
    const starts = path.join(repository.stage, 'starts');
    const cadre = await hostRepository(repository);
    const run = await cadre.run(
      teamOf(touching('a'), { verify: `echo start >> ${starts}; echo hangs; exec sleep 600` }),
    );
    await until('the output', () => cadre.mirror.overview.queue?.command?.output === 'hangs');
    await until('its place', () => cadre.mirror.overview.queue?.waiting.length === 1);
    await cadre.call('cancel_verify', {});
    assert.deepEqual([landings(await run.ended()), fs.readFileSync(starts, 'utf8')], ['stopped', 'start\n']);
  });
});
