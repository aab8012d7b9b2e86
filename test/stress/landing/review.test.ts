import assert from 'node:assert/strict';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, numbered, runner, teamOf } from '../../support/repository';
import { task } from '../../support/teams';

describe('reviewing a change', () => {
  afterEach(closeHosts);

  it('takes a task of an ended run up again for comments, and runs no other', async () => {
    const repository = createRepository();
    repository.script({
      'do code': [{ run: '[ -e code ] || echo draft > code' }],
      'Polish it': [{ run: 'echo polished > code' }],
    });
    const cadre = await hostRepository(repository);
    const { ended } = await cadre.run({
      ...teamOf({}, { land: 'review' }),
      agents: [{ name: 'coder', backend: 'scripted' }, runner('sh')],
      tasks: [
        task('code', 'coder'),
        { id: 'docs', assignee: 'sh', description: 'echo x >> docs', dependsOn: ['code'] },
      ],
    });
    await ended();
    await cadre.call('send_review', { change: 'code', text: 'Polish it' });
    // What builds on it is verified again after it.
    await cadre.call('await_goal', { goal: (await cadre.changeOf('code')).goal });
    const { success, tasks } = await ended();
    assert.deepEqual(
      [success, tasks.map(({ attempts, landing }) => [attempts, landing])],
      [
        true,
        [
          [2, 'pending'],
          [1, 'pending'],
        ],
      ],
    );
    assert.deepEqual(
      repository.log().flatMap(({ opened }) => opened ?? []),
      ['new', 'loaded'],
    );
    for (const change of ['code', 'docs']) await cadre.call('land_change', { change });
    assert.deepEqual([repository.read('code'), repository.read('docs')], ['polished\n', 'x\n']);
  });

  it('gives a conflict that the user meets on landing back to the author, and asks for review again', async () => {
    const repository = createRepository({ list: numbered(3) });
    repository.script({ 'It conflicts': [{ run: 'printf "1\\nboth\\n3\\n" > list' }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'sed -i s/2/agent/ list' }]);
    await cadre.settle();
    repository.commit({ list: numbered(3, { 2: 'user' }), other: '' });
    assert.equal((await cadre.call('land_change', { change: 'w' })).landed, false);
    await cadre.settle();
    const { change, files } = await cadre.call('get_change', { change: 'w' });
    assert.deepEqual(
      [change.status, files.map((file) => file.path), repository.read('list')],
      ['pending', ['list'], '1\nuser\n3\n'],
    );
  });
});
