import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { endCommands } from '../support/cli';
import { SECOND, TestClock } from '../support/clock';
import { closeHosts } from '../support/host';
import { hostRepository } from '../support/landing';
import { costsOf } from '../support/queue-costs';
import { createRepository, teamOf } from '../support/repository';
import { until } from '../support/until';

describe('what the queue costs', function () {
  this.timeout(600_000);
  afterEach(endCommands);
  afterEach(closeHosts);

  for (const land of ['auto', 'review'] as const) {
    it(`is one install and at most 4 test runs for 16 changes under ${land}, and at most 12 if one is bad`, async () => {
      const good = await costsOf({ changes: 16, land, landsAll: true });
      const bad = await costsOf({ changes: 16, land, bad: 7 });
      assert.ok(good.tests <= 4 && bad.tests <= 12, `${good.tests} and ${bad.tests} test runs`);
      assert.deepEqual([good.installs, bad.installs], [1, 1]);
    });
  }

  // How many snapshots a command gets depends on the machine's speed. The benchmark has them on.
  it('is at most 10 test runs and 2,000 git commands for 100 changes', async () => {
    const { tests, git } = await costsOf({ changes: 100, land: 'review', snapshots: false });
    assert.ok(tests <= 10 && git <= 2000, `${tests} test runs and ${git} git commands`);
  });

  it('grows in step with the length of a chain', async () => {
    const [short, long] = [
      await costsOf({ changes: 10, land: 'review', isChain: true }),
      await costsOf({ changes: 30, land: 'review', isChain: true }),
    ];
    assert.ok(long.git <= 3.3 * short.git, `${short.git} and ${long.git} git commands`);
  });

  it('lets another goal land while a test hangs, never runs two at once, and goes back to the first', async () => {
    const repository = createRepository();
    const [lock, overlap, release] = ['lock', 'overlap', 'release'].map((name) => path.join(repository.stage, name));
    const verify = `exec 9> ${lock}; flock -n 9 || touch ${overlap}; [ ! -e hangs ] || { echo waiting; until [ -e ${release} ]; do sleep 0.1; done; }`;
    repository.configure({ permissions: { default: 'auto-approve' }, landing: { verify } });
    const clock = new TestClock();
    const cadre = await hostRepository(repository, { clock });
    const hanging = await cadre.run(teamOf({ hangs: 'touch hangs' }));
    await until('the test to hang', () => cadre.mirror.overview.queue?.command?.output === 'waiting');
    await clock.advance(15 * SECOND);
    const chain = teamOf({
      one: 'touch one',
      two: { run: 'touch two', dependsOn: ['one'] },
      three: { run: 'touch three', dependsOn: ['two'] },
    });
    assert.equal((await (await cadre.run(chain)).ended()).success, true);
    assert.equal(repository.has('hangs'), false);
    fs.writeFileSync(release, '');
    const { tasks, warnings } = await hanging.ended();
    assert.deepEqual([tasks[0].landing, tasks[0].attempts, warnings, fs.existsSync(overlap)], ['landed', 1, [], false]);
  });
});
