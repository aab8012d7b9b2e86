import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';

async function snapshotsOf(cadre, name: string) {
  const { entries } = await cadre.call('read_transcript', { name });
  return entries.filter(({ entry }) => entry.kind === 'snapshot').map(({ n, entry }) => ({ ...entry, n }));
}

describe('snapshots', () => {
  afterEach(closeHosts);

  it("restore the folder to any turn and back again, and touch neither the user's index nor the repository", async () => {
    const repository = createRepository({ a: '0\n', '.gitignore': 'ignored\n' });
    repository.write('a', 'staged\n');
    repository.git('add', 'a');
    repository.write('notes', 'untracked\n');
    repository.script({
      One: [{ run: 'echo 1 > a; rm notes' }],
      Two: [{ run: 'echo 2 > a; mkdir d; echo 2 > d/b; echo 2 > ignored' }],
    });
    const [start, objects] = [repository.uncommitted(), repository.git('count-objects')];
    const cadre = await hostRepository(repository);
    await cadre.ask('One');
    await cadre.ask('Two');
    const snapshots = await snapshotsOf(cadre, 'ea');
    assert.deepEqual(
      snapshots.map(({ moment, files }) => [moment, files]),
      [
        ['before', 0],
        ['after', 2],
        ['after', 2],
      ],
    );

    repository.write('later', 'by the user\n');
    const restore = (entry: number, more = {}) => cadre.call('restore_snapshot', { name: 'ea', entry, ...more });
    assert.deepEqual(
      [(await restore(snapshots[0].n, { dry_run: true })).files, repository.read('a')],
      [['a', 'd/b', 'later', 'notes'], '2\n'],
    );
    await restore(snapshots[0].n);
    assert.deepEqual(
      [repository.uncommitted(), repository.read('notes'), repository.read('ignored')],
      [start, 'untracked\n', '2\n'],
    );
    await restore((await snapshotsOf(cadre, 'ea')).at(-1).n);
    assert.deepEqual(
      [...['a', 'd/b', 'later'].map(repository.read), repository.has('notes')],
      ['2\n', '2\n', 'by the user\n', false],
    );
    assert.deepEqual([repository.uncommitted().staged, repository.git('count-objects')], [start.staged, objects]);
    await cadre.ask('Go on');
    assert.match(repository.log('ea').at(-1).preface, /The user restored a, d\/b/);
  });

  it('refuse to restore over an unsaved buffer, a file that no snapshot holds, or an agent at work', async () => {
    const repository = createRepository({ a: '0\n' });
    repository.write('local', 'old\n');
    repository.script({
      One: [{ run: 'echo 1 > a; echo local > .gitignore; echo new > local' }],
      Hold: [{ waitFor: 'go' }],
    });
    const unsaved = new Set([path.join(repository.folder, 'a')]);
    const cadre = await hostRepository(repository, {
      buffers: { unsavedText: (file) => (unsaved.has(file) ? '' : undefined) },
    });
    await cadre.ask('One');
    const restore = async () =>
      cadre.call('restore_snapshot', { name: 'ea', entry: (await snapshotsOf(cadre, 'ea'))[0].n });
    await assert.rejects(restore(), /Save or close a first/);
    unsaved.clear();
    await assert.rejects(restore(), /would overwrite local, which is ignored/);
    await cadre.say('Hold');
    await repository.waiting('ea', 'go');
    await assert.rejects(restore(), /"ea" is at work on these files/);
    assert.deepEqual([repository.read('a'), repository.read('local')], ['1\n', 'new\n']);
  });

  it("restore a worktree without taking out the others' work that it has caught up with", async () => {
    const repository = createRepository();
    repository.script({ Rewrite: [{ run: 'echo 2 > own' }] });
    const cadre = await hostRepository(repository);
    const { worktree } = await cadre.hire('w', [{ run: 'echo 1 > own' }]);
    await cadre.settle();
    repository.commit({ theirs: 'kept\n' });
    await cadre.call('send_review', { change: 'w', text: 'Rewrite' });
    await cadre.settle();
    await cadre.call('restore_snapshot', { name: 'w', entry: (await snapshotsOf(cadre, 'w'))[1].n });
    assert.equal(fs.readFileSync(path.join(worktree, 'theirs'), 'utf8'), 'kept\n');
    await cadre.call('land_change', { change: 'w' });
    assert.deepEqual([repository.read('own'), repository.read('theirs')], ['1\n', 'kept\n']);
  });
});
