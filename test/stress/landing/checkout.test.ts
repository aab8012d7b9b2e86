import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../../src/store/layout';
import { closeHosts } from '../../support/host';
import { hostRepository, pending } from '../../support/landing';
import { createRepository, numbered } from '../../support/repository';
import { until } from '../../support/until';

describe("landing on the user's checkout", () => {
  afterEach(closeHosts);

  it('waits for a rebase, and then brings back none of the commits that it rewrote', async () => {
    const repository = createRepository({ list: numbered(9) });
    const dropped = repository.commit({ secret: 'oops\n', list: numbered(9, { 1: 'typo' }) }, 'Careless');
    const cadre = await pending(repository, 'sed -i s/9/nine/ list');
    repository.git('-c', 'sequence.editor=sed -i s/^pick/edit/', 'rebase', '-i', 'HEAD~1');
    assert.match((await cadre.land()).message, /in the middle of a rebase/);
    repository.git('rm', '-q', 'secret');
    repository.write('list', numbered(9, { 1: 'one' }));
    repository.git('commit', '-qa', '--amend', '-m', 'Careful');
    repository.git('rebase', '--continue');
    await cadre.reaches('t', 'landed');
    assert.deepEqual(
      [repository.read('list'), repository.has('secret')],
      [numbered(9, { 1: 'one', 9: 'nine' }), false],
    );
    assert.equal(repository.succeeds('merge-base', '--is-ancestor', dropped, 'main'), false);
  });

  it('moves the branch that the work began from, when the user has switched to another', async () => {
    const repository = createRepository();
    const cadre = await pending(repository, 'touch new');
    repository.git('switch', '-qc', 'other');
    await cadre.land();
    assert.deepEqual(
      [repository.history('main'), repository.history('other'), repository.has('new')],
      [['touch new', 'First'], ['First'], false],
    );
  });

  it('verifies again on top of a commit that the user made meanwhile', async () => {
    const repository = createRepository();
    const cadre = await pending(repository, 'touch new');
    repository.commit({ bad: '' });
    assert.match((await cadre.land()).message, /fails when merged with main, which also fails without it/);
    assert.equal(repository.history()[0], 'By the user');
    assert.equal((await until('the warning', () => cadre.mirror.overview?.brokenBase)).branch, 'main');
  });

  it('undoes no `git add` that the user makes while the branch moves', async () => {
    const repository = createRepository({ '.gitattributes': 'touched filter=race\n', touched: '1\n', mine: '1\n' });
    const cadre = await pending(repository, 'touch new');
    // Git filters a touched file after it has read the index, so the user's commands come at the worst moment.
    const [once, added] = ['once', 'added'].map((name) => path.join(repository.stage, name));
    const race = `[ "$GIT_REFLOG_ACTION" = cadre ] && mkdir ${once} && git add mine && touch ${added}`;
    repository.git('config', 'filter.race.clean', `{ ${race}; } </dev/null >/dev/null 2>&1; cat`);
    fs.utimesSync(path.join(repository.folder, 'touched'), 1, 1);
    repository.write('mine', '2\n');
    assert.equal((await cadre.land()).landed, true);
    assert.deepEqual(
      [fs.existsSync(once), repository.uncommitted().status, repository.has('new')],
      [true, fs.existsSync(added) ? 'M  mine' : ' M mine', true],
    );
  });

  it('waits for ignored files that stand where it puts a folder, or lie in a folder where it puts a file', async () => {
    const repository = createRepository();
    const cadre = await pending(repository, 'mkdir dir; touch dir/new file');
    fs.appendFileSync(path.join(repository.folder, '.git/info/exclude'), '/dir\n/file\n');
    for (const file of ['dir', 'file/inner']) repository.write(file, 'mine\n');
    assert.match((await cadre.land()).message, /overwrite your ignored dir, file\/inner/);
    assert.deepEqual(['dir', 'file/inner'].map(repository.read), ['mine\n', 'mine\n']);
  });

  it('lands from a subfolder of a linked worktree that has a submodule', async () => {
    const [repository, library] = [createRepository({ 'app/index': '1\n' }), createRepository()];
    repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.folder, 'library');
    repository.git('commit', '-qm', 'Add a library');
    const linked = path.join(repository.stage, 'linked');
    repository.git('worktree', 'add', '-q', '-b', 'feature', linked);
    const cadre = await pending({ ...repository, folder: path.join(linked, 'app') }, 'echo 2 >> index');
    await cadre.land();
    assert.equal(fs.readFileSync(path.join(linked, 'app/index'), 'utf8'), '1\n2\n');
    assert.deepEqual(
      [repository.lines('diff', '--name-only', 'main', 'feature'), repository.read('app/index')],
      [['app/index'], '1\n'],
    );
  });

  it('lands on a detached HEAD, and keeps the branch, since no other holds the work', async () => {
    const repository = createRepository();
    repository.git('switch', '-q', '--detach');
    const cadre = await pending(repository, 'touch new');
    await cadre.land();
    await cadre.close();
    assert.deepEqual([repository.has('new'), repository.branches().length, repository.worktrees()], [true, 1, []]);
  });

  it('refuses an undo that would fail verify, or that later commits stand in the way of', async () => {
    const repository = createRepository({ bad: '', list: numbered(3) });
    const cadre = await pending(repository, 'rm bad; sed -i s/2/two/ list');
    await cadre.land();
    await assert.rejects(cadre.call('undo_landing', {}), /would fail `verify`, so it stays/);
    repository.commit({ list: numbered(3, { 2: 'TWO' }) });
    await assert.rejects(cadre.call('undo_landing', {}), /changed the same lines of list/);
    assert.equal(repository.history().length, 3);
  });

  it('knows after a crash whether the branch had moved, and lands once either way', async () => {
    for (const reset of [undefined, '--hard', '--soft']) {
      const repository = createRepository();
      const first = await pending(repository, 'touch new');
      const { commit } = await first.land();
      await first.close();
      const journal = path.join(stateDirOf(repository.home, repository.folder), 'journal.jsonl');
      const text = fs.readFileSync(journal, 'utf8');
      fs.writeFileSync(journal, text.slice(0, text.indexOf('\n', text.indexOf('"intended"')) + 1));
      // With --soft the files were written, and the branch had not followed yet.
      if (reset) repository.git('reset', '-q', reset, 'HEAD~1');
      const second = await hostRepository(repository);
      assert.equal((await second.reaches('t', 'landed')).commit, commit);
      assert.deepEqual(repository.history(), ['touch new', 'First']);
    }
  });
});
