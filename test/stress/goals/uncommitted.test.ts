import assert from 'node:assert/strict';
import { filesOn, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';

const KEY = ['ghp', 'Zq8Lm3Xv7Rt2Bn5Kd9Wf4Hs6Jc1Py0Ua8Ee3'].join('_');

describe("the user's uncommitted work in a goal", () => {
  afterEach(closeHosts);

  it('gives up no secret to a file or a commit message, and stays out after they rebase the branch', async () => {
    const repository = createRepository({}, { landing: { maxRetries: 0 } });
    repository.write('draft', `${KEY}\n`);
    plan(repository, 'Use my draft.', {
      a: [{ run: 'touch a' }],
      copies: [{ run: 'cp draft copy' }],
      tells: [{ run: 'touch b' }, { call: 'finish_task', args: { status: 'done', commit_message: `Use ${KEY}` } }],
    });
    const cadre = await hostRepository(repository);
    const { id: goal, branch, problems } = await pursue(cadre, 'Use my draft.', { include_uncommitted: true });
    assert.match(
      problems.join(),
      /copies-\w+ is held\. It adds a secret.*tells-\w+ is held\. Its commit message has a secret/,
    );

    repository.git('stash', '-qu');
    repository.commit({ other: '' });
    repository.git('rebase', '-q', 'main', branch);
    repository.git('switch', '-q', 'main');
    await cadre.call('land_goal', { goal });
    assert.deepEqual(filesOn(repository, 'main'), ['README.md', 'a', 'other']);
  });

  it('holds a change whose repair takes it in, and lets another be repaired and land alone', async () => {
    const repository = createRepository({ list: 'one\n', notes: 'one\n' });
    repository.write('draft', 'private\n');
    repository.write('notes', 'one\nprivate\n');
    plan(repository, 'Add lines.', {
      a: [{ run: 'echo a >> list' }],
      b: [{ run: 'echo b >> draft; echo b >> notes' }],
    });
    repository.script({ 'It conflicts with': [{ run: `sed -i '/^[<=>]\\{7\\}/d' list notes; git add -A` }] });
    const cadre = await hostRepository(repository);
    const { id: goal } = await pursue(cadre, 'Add lines.', { include_uncommitted: true });
    repository.git('stash', '-qu');
    repository.commit({ list: 'one\nuser\n' });
    await cadre.call('land_change', { change: 'a' });
    const { problems } = await cadre.call('await_goal', { goal });
    assert.match(problems.join(), /^b-\w+ is held\. It would commit your uncommitted work in draft, notes\.$/);
    await cadre.call('land_change', { change: 'a' });
    assert.deepEqual([repository.read('list'), repository.read('notes')], ['one\na\nuser\n', 'one\n']);
  });
});
