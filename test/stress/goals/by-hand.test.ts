import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { filesOn, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, type Repository } from '../../support/repository';

function amend(repository: Repository, branch: string, edit: string[], message = ['--no-edit']) {
  repository.git('switch', '-q', branch);
  repository.git(...edit);
  repository.git('commit', '-q', '--amend', ...message);
  repository.git('switch', '-q', 'main');
}

describe('a goal that the user handles with git', () => {
  afterEach(closeHosts);

  it('keeps what they amend in its commits, when an author reworks one and when one lands alone', async () => {
    const repository = createRepository();
    plan(repository, 'First a.', { a: [{ run: 'touch a unwanted' }] });
    plan(repository, 'Then b.', { b: [{ run: 'touch b' }] });
    repository.script({ 'Add more.': [{ run: 'touch more' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, branch } = await pursue(cadre, 'First a.');
    amend(repository, branch, ['rm', '-q', 'unwanted']);
    await pursue(cadre, 'Then b.', { continue: goal });
    await cadre.call('send_review', { change: 'a', text: 'Add more.' });
    await cadre.call('await_goal', { goal });
    assert.deepEqual(filesOn(repository, branch), ['README.md', 'a', 'b', 'more']);

    const message = repository.git('log', '-1', '--format=%B', branch).replace('Job of b', 'My subject');
    amend(repository, branch, ['mv', 'b', 'mine'], ['-m', message]);
    for (const change of ['a', 'b']) {
      const { tree } = await cadre.call('get_change', { change });
      assert.equal((await cadre.call('land_change', { change, tree })).landed, true);
    }
    assert.deepEqual(filesOn(repository, 'main'), ['README.md', 'a', 'mine', 'more']);
    assert.deepEqual(repository.history(), ['My subject', 'Job of a', 'First']);
  });

  it('lands nothing that its branch has not shown, and is unverified after a merge of theirs', async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e a || test ! -e clash' } });
    plan(repository, 'First a.', { a: [{ run: 'touch a' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, branch } = await pursue(cadre, 'First a.');
    const land = async () => (await cadre.call('land_goal', { goal })).message;
    repository.git('branch', '-f', branch, 'main');
    assert.match(await land(), /not landed\. The goal's branch has only now gained the latest work of a-/);
    fs.writeFileSync(path.join((await cadre.changeOf('a')).worktree, 'late'), '');
    assert.match(await land(), /not landed\. The goal's branch has only now gained the latest work of a-/);
    assert.deepEqual([repository.history(), filesOn(repository, branch)], [['First'], ['README.md', 'a', 'late']]);

    repository.commit({ clash: '' });
    repository.git('merge', '-q', '--no-edit', branch);
    const { status, verified } = await cadre.call('get_goal', { goal });
    assert.deepEqual([status, verified], ['landed', false]);
  });

  it('is not landed by a look at its branch, if it began on a detached HEAD', async () => {
    const repository = createRepository();
    repository.git('switch', '-q', '--detach');
    plan(repository, 'First a.', { a: [{ run: 'touch a' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, branch } = await pursue(cadre, 'First a.');
    repository.git('switch', '-q', branch);
    assert.equal((await cadre.call('land_goal', { goal })).goal.status, 'ready');
    repository.git('switch', '-q', '--detach', 'main');
    await cadre.call('land_goal', { goal });
    assert.deepEqual(filesOn(repository, 'HEAD'), ['README.md', 'a']);
  });
});
