import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { withCluster } from '../../support/cluster';
import { hostRepository } from '../../support/landing';
import { allGone } from '../../support/processes';
import { teamOf } from '../../support/repository';
import { until } from '../../support/until';

const NAMES = ['a', 'b', 'c', 'd'];

describe('verifying batches ahead of their turn', function () {
  this.timeout(120_000);
  const shared = withCluster();

  /**
   * Four changes, which each add a file and enter the queue in order. A verification notes the files that it sees, waits until
   * the test lets it go on, and fails if one of them is `bad`.
   */
  async function queueOfFour(landing: object, { bad = 'none', runners = 0 } = {}) {
    const { cluster } = shared;
    const stage = fs.mkdtempSync(path.join(cluster.model.stage, 'queue-'));
    const wait = (name: string) => `until [ -e ${stage}/${name} ]; do sleep 0.05; done`;
    const verify = `seen=$(cat ?.txt | tr -d '\\n'); [ -z "$seen" ] || { echo $seen $$ $HOME >> ${stage}/runs; ${wait('go')}; [ ! -e ${bad}.txt ]; }`;
    const repository = cluster.repository({}, { landing: { verify, batch: 1, ...landing } });
    await Promise.all(Array.from({ length: runners }, (_, at) => cluster.addRunner(`runner-${at}`, { slots: 2 })));
    const window = await hostRepository(repository);
    const lines = NAMES.map((name) => [name, `${wait(`start-${name}`)}; echo ${name} > ${name}.txt`]);
    const run = await window.run(teamOf(Object.fromEntries(lines), { land: landing.land ?? 'auto' }));
    const runs = () =>
      (fs.existsSync(`${stage}/runs`) ? fs.readFileSync(`${stage}/runs`, 'utf8').split('\n').slice(0, -1) : []).map(
        (line) => line.split(' '),
      );
    for (const name of NAMES) {
      fs.writeFileSync(`${stage}/start-${name}`, '');
      await until(`${name} to enter the queue`, () => {
        const { running = [], waiting = [] } = window.mirror.overview.queue ?? {};
        return [...running, ...waiting].length > NAMES.indexOf(name) && runs().length > 0;
      });
    }
    return {
      ...{ repository, window, run, runs },
      seen: () => runs().map(([files]) => files),
      go: () => fs.writeFileSync(`${stage}/go`, ''),
    };
  }

  for (const land of ['auto', 'review']) {
    it(`uses the runners' free slots, and tests each batch once, under ${land}`, async () => {
      const { repository, window, run, runs, seen, go } = await queueOfFour(
        { verifyOn: 'remote', land },
        { runners: 2 },
      );
      await until('four at once', () => runs().length === 4);
      assert.equal(new Set(runs().map(([, , home]) => home)).size, 2);
      assert.equal(repository.has('a.txt'), false);
      go();
      await run.ended();
      const [goal] = (await window.call('list_goals', { all: true })).goals;
      assert.deepEqual(seen().sort(), ['a', 'ab', 'abc', 'abcd']);
      assert.equal(repository.history(goal.branch).length, 5);
      assert.equal(goal.verified, true);
      await shared.cluster.noRefsLeft();
    });
  }

  it('lands nothing that was only tested on top of a batch that fails', async () => {
    const { repository, run, runs, seen, go } = await queueOfFour({ verifyOn: 'remote' }, { bad: 'b', runners: 2 });
    await until('four at once', () => runs().length === 4);
    go();
    const { tasks } = await run.ended();
    assert.deepEqual(
      tasks.map(({ status }) => status),
      ['completed', 'failed', 'completed', 'completed'],
    );
    assert.deepEqual(repository.lines('ls-files', '?.txt'), ['a.txt', 'c.txt', 'd.txt']);
    for (const landed of ['a', 'ac', 'acd']) assert.ok(seen().includes(landed), landed);
  });

  it('keeps to landing.parallel on this machine, and puts the rest into one batch', async () => {
    const { repository, run, runs, seen, go } = await queueOfFour({ parallel: 2, batch: 16 });
    await until('two at once', () => runs().length === 2);
    assert.deepEqual(seen(), ['a', 'ab']);
    go();
    await run.ended();
    assert.deepEqual([seen(), repository.history().length], [['a', 'ab', 'abcd'], 5]);
  });

  it('verifies one batch at a time on this machine by default', async () => {
    const { run, seen, go } = await queueOfFour({ batch: 16 });
    assert.deepEqual(seen(), ['a']);
    go();
    await run.ended();
    assert.deepEqual(seen(), ['a', 'abcd']);
  });

  it('ends every verification when the run is cancelled', async () => {
    const { repository, window, run, runs } = await queueOfFour({ verifyOn: 'remote' }, { runners: 2 });
    await until('four at once', () => runs().length === 4);
    await window.call('cancel_run', { run_id: run.run_id });
    await allGone(runs().map(([, pid]) => Number(pid)));
    assert.equal(repository.history().length, 1);
    await shared.cluster.noRefsLeft();
  });
});
