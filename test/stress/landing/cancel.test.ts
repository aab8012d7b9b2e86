import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { allGone } from '../../support/processes';
import { createRepository, teamOf } from '../../support/repository';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';

describe('cancelling a landing', () => {
  afterEach(closeHosts);

  it("ends a verification in the author's turn, one that the user began, and a wait, and the change can still land", async () => {
    const pids = path.join(scratchDir(), 'pids');
    fs.writeFileSync(pids, '');
    const verify = `[ ! -e new ] || [ ! -e ${pids} ] || { echo $$ >> ${pids}; exec sleep 600; }`;
    const verification = (n: number) => until('verify', () => Number(fs.readFileSync(pids, 'utf8').split('\n')[n]));
    const repository = createRepository({}, { landing: { verify } });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ write: 'new', text: 'Its own.\n' }]);
    const { id: change } = await cadre.reaches('w', 'verifying');
    const cancel = async () => (await cadre.call('cancel_landing', { change })).status;

    const first = await verification(0);
    await cancel();
    await cadre.reaches('w', 'stopped');
    await cadre.settle();

    const landing = assert.rejects(cadre.call('land_change', { change }), /It was cancelled/);
    const second = await verification(1);
    assert.equal(await cancel(), 'stopped');
    await Promise.all([landing, allGone([first, second])]);
    await assert.rejects(cancel(), /is not being verified or waiting to land/);

    fs.rmSync(pids);
    repository.write('new', 'Mine.\n');
    assert.equal((await cadre.call('land_change', { change })).status, 'blocked');
    assert.equal(await cancel(), 'pending');
    fs.rmSync(path.join(repository.folder, 'new'));
    assert.deepEqual(repository.history(), ['First']);
    assert.equal((await cadre.call('land_change', { change })).landed, true);
  });

  it('says that it came too late if git was already moving the branch', async () => {
    const [held, released] = ['held', 'released'].map((name) => path.join(scratchDir(), name));
    const repository = createRepository({ '.gitattributes': 'new filter=hold\n' });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ write: 'new', text: 'Its own.\n' }]);
    const { id: change } = await cadre.reaches('w', 'pending');
    await cadre.settle();
    // Only in the user's checkout is .git a folder.
    const hold = `[ ! -d .git ] || { touch ${held}; until [ -e ${released} ]; do sleep 0.05; done; }; cat`;
    repository.git('config', 'filter.hold.smudge', hold);

    const landing = cadre.call('land_change', { change });
    await until('git to write the file', () => fs.existsSync(held));
    const refusal = assert.rejects(cadre.call('cancel_landing', { change }), /too late .* the branch has moved/);
    await cadre.changeOf('w');
    fs.writeFileSync(released, '');
    await refusal;
    assert.deepEqual([(await landing).landed, repository.read('new')], [true, 'Its own.\n']);
  });

  it('is refused for a task that waits to land, since its dependents would fail', async () => {
    const repository = createRepository();
    repository.write('new', 'Mine.\n');
    const cadre = await hostRepository(repository);
    const { ended } = await cadre.run(teamOf({ a: 'echo its own > new', b: { run: 'touch b', dependsOn: ['a'] } }));
    const { id: change } = await cadre.reaches('a', 'blocked');
    await assert.rejects(cadre.call('cancel_landing', { change }), /Cancel the run instead/);
    fs.rmSync(path.join(repository.folder, 'new'));
    assert.equal((await ended()).success, true);
  });
});
