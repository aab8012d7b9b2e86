import assert from 'node:assert/strict';
import { begin, CLASH, filesOn, plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';

describe("a goal's branch", () => {
  afterEach(closeHosts);

  it('has two changes that fail together repaired by an author, takes a follow-up, and lands in one step', async () => {
    const repository = createRepository({}, { landing: { verify: CLASH } });
    plan(repository, 'Make a and b.', {
      a: [
        { run: 'touch a' },
        { call: 'finish_task', args: { status: 'done', commit_message: 'Add a\n\nIt is needed.' } },
      ],
      b: [{ waitFor: 'go' }, { run: 'touch b' }],
    });
    plan(repository, 'Now c too.', { c: [{ run: 'cat a b mended > c' }] });
    repository.script({ 'Your change has not landed': [{ run: 'test -e a && touch mended' }] });
    const cadre = await hostRepository(repository);
    const goal = await begin(cadre, 'Make a and b.');
    await cadre.reaches('a', 'pending');
    repository.signal('go');
    const first = await cadre.call('await_goal', { goal });
    assert.deepEqual([first.status, first.success, first.verified], ['ready', true, true]);
    assert.deepEqual(first.evidence.output, 'fine');
    assert.match(repository.prompts('b')[1], /with main and the goal's other work \(a-\w+\)\.[^]*a and b clash/);
    assert.match(
      repository.prompts('ea').at(-1),
      /together with a-\w+, and waits .* goal's branch cadre\/goal\/make-a-and-b-/,
    );

    const second = await pursue(cadre, 'Now c too.', { continue: true });
    assert.deepEqual([second.id, second.title, second.branch], [goal, 'Make a and b.', first.branch]);
    assert.deepEqual(repository.history(second.branch), ['Job of c', 'Job of b', 'Add a', 'First']);
    assert.deepEqual(repository.history(), ['First']);

    const landing = await cadre.call('land_goal', { goal, tip: second.tip });
    assert.deepEqual([landing.landed, landing.goal.status, landing.goal.verified], [true, 'landed', true]);
    assert.equal(repository.git('rev-parse', 'main'), second.tip);
    assert.equal(repository.lines('reflog', 'main').length, 2);
    assert.deepEqual(filesOn(repository, 'main'), ['README.md', 'a', 'b', 'c', 'mended']);
    assert.equal(repository.succeeds('rev-parse', '--verify', second.branch), false);

    assert.equal((await cadre.call('undo_landing', {})).changes.length, 3);
    assert.deepEqual(filesOn(repository, 'main'), ['README.md']);
    assert.equal(repository.history()[0], 'Revert "Add a"');
  });

  it("starts from the user's uncommitted work, which stays untouched and never lands", async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e copy || test -e draft' } });
    repository.write('draft', 'new\n');
    repository.write('README.md', 'Edited.\n');
    const before = repository.uncommitted();
    plan(repository, 'Copy my draft.', { w: [{ run: 'cp draft copy' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, status } = await pursue(cadre, 'Copy my draft.', { include_uncommitted: true });
    assert.equal(status, 'ready');
    assert.match((await cadre.call('land_goal', { goal })).message, /builds on your uncommitted work/);
    assert.deepEqual(repository.uncommitted(), before);

    repository.commit({ draft: 'new\n' }, 'My draft');
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    assert.deepEqual(repository.history(), ['Job of w', 'My draft', 'First']);
    assert.deepEqual([repository.read('copy'), repository.uncommitted().status], ['new\n', ' M README.md']);
  });
});
