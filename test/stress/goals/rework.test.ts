import assert from 'node:assert/strict';
import { filesOn, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';

describe('work that goes on in a goal', () => {
  afterEach(closeHosts);

  it('leaves the branch whole when a change is amended, discarded or comes to nothing', async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e bad', maxRetries: 0 } });
    for (const name of 'abcd') plan(repository, `Do ${name}.`, { [name]: [{ run: `touch ${name}` }] });
    repository.script({
      'Take it out.': [{ run: 'rm d' }],
      'Spoil it.': [{ run: 'touch bad' }],
      'Amend it.': [{ run: 'echo 2 > a; git commit -qa --amend --no-edit' }],
    });
    const cadre = await hostRepository(repository);
    const { id: goal, branch } = await pursue(cadre, 'Do a.');
    for (const name of 'bcd') await pursue(cadre, `Do ${name}.`, { continue: goal });
    const review = (change: string, text: string) =>
      cadre.call('send_review', { change, text }).then(() => cadre.call('await_goal', { goal }));
    await review('d', 'Take it out.');
    assert.deepEqual(filesOn(repository, branch), ['README.md', 'a', 'b', 'c']);
    await review('b', 'Spoil it.');
    await cadre.call('discard_change', { change: 'b' });
    assert.equal((await cadre.call('await_goal', { goal })).status, 'ready');

    await review('a', 'Amend it.');
    for (const change of ['a', 'c']) await cadre.call('land_change', { change });
    assert.deepEqual([filesOn(repository, 'main'), repository.read('a')], [['README.md', 'a', 'c'], '2\n']);
  });

  it('mends a branch that the user has broken, and is undone as a whole or not at all', async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e broken' } });
    plan(repository, 'First a.', { a: [{ run: 'echo 1 > a' }] });
    plan(repository, 'Fix main.', { fix: [{ run: 'rm broken' }] });
    plan(repository, 'Then b.', { b: [{ run: 'touch b' }] });
    const cadre = await hostRepository(repository);
    const { id: goal } = await pursue(cadre, 'First a.');
    repository.commit({ broken: '' });
    assert.equal((await pursue(cadre, 'Fix main.', { continue: goal })).status, 'ready');
    await pursue(cadre, 'Then b.', { continue: goal });
    const { commit } = await cadre.call('land_goal', { goal });
    await assert.rejects(cadre.call('undo_landing', {}), /would fail `verify`, so it stays/);
    assert.equal(repository.git('rev-parse', 'main'), commit);
  });

  it("gives a worker that is used again its new goal's start and branch, and leaves the earlier goal its landing", async () => {
    const repository = createRepository({}, { landing: { land: 'auto' } });
    plan(repository, 'First a.', { a: [{ run: 'touch one' }] });
    repository.script({
      'Now more.': [{ call: 'send_input', args: { name: 'a', text: 'Second job.' } }],
      'Second job.': [{ run: 'cp draft two' }],
    });
    const cadre = await hostRepository(repository);
    const { id: first } = await pursue(cadre, 'First a.');
    repository.git('switch', '-qc', 'experiment');
    repository.write('draft', 'new\n');
    const second = await pursue(cadre, 'Now more.', { continue: true, include_uncommitted: true });
    assert.deepEqual([second.status, second.commits.map(({ subject }) => subject)], ['ready', ['Second job']]);
    await cadre.call('land_goal', { goal: second.id });
    assert.equal((await cadre.call('get_goal', { goal: first })).status, 'landed');

    await cadre.call('undo_landing', { change: first });
    assert.deepEqual(filesOn(repository, 'main'), ['README.md']);
    assert.deepEqual(filesOn(repository, 'experiment'), ['README.md', 'one', 'two']);
    assert.equal((await cadre.call('get_goal', { goal: second.id })).status, 'landed');
  });

  it('runs a command that takes no input afresh after a conflict, on the work that it depends on', async () => {
    const repository = createRepository({ list: 'one\n' });
    const lines = { root: 'touch root', l: 'echo l >> list', r: 'echo r >> list' };
    const cadre = await hostRepository(repository, { attended: false });
    const { run_id: goal } = await cadre.run({
      isolation: 'worktree',
      agents: Object.entries(lines).map(([name, line]) => ({
        name,
        backend: { kind: 'process', command: 'sh', args: ['-c', line], input: 'none' },
      })),
      tasks: Object.keys(lines).map((id) => ({
        ...{ id, assignee: id, description: `Do ${id}.`, maxRetries: 1 },
        dependsOn: id === 'root' ? [] : ['root'],
      })),
    });
    const { success, branch } = await cadre.call('await_goal', { goal });
    assert.deepEqual([success, repository.lines('show', `${branch}:list`).sort()], [true, ['l', 'one', 'r']]);
  });
});
