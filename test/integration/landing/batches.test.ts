import assert from 'node:assert/strict';
import { landings, together, touching } from '../../support/batches';
import { endCommands } from '../../support/cli';
import { CLASH, filesOn } from '../../support/goals';
import { closeHosts } from '../../support/host';

describe('changes that are ready together', () => {
  afterEach(closeHosts);
  afterEach(endCommands);

  it('are installed once and tested once, land as one commit each, and are undone one by one', async () => {
    const { repository, cadre, by, hasPassed } = await together(touching('a', 'b', 'c'));
    assert.deepEqual(repository.counts(), { installs: 1, tests: 2, git: 0 });
    assert.deepEqual(repository.lines('rev-list', '-3', '--reverse', 'main'), [by.a.commit, by.b.commit, by.c.commit]);
    assert.ok(hasPassed('main'));
    await cadre.call('undo_landing', {});
    assert.deepEqual(['a', 'b', 'c'].map(repository.has), [true, true, false]);
  });

  it("are bisected when they fail, so that only the bad one and the later of two that clash stay off the goal's branch", async () => {
    const lines = touching('one', 'a', 'two', 'bad', 'b', 'three');
    const { repository, cadre, result, by, hasPassed } = await together(lines, { check: CLASH, land: 'review' });
    assert.equal(landings(result), 'pending pending pending failed failed pending');
    assert.match(by.b.error, /the goal's other work \(one-\w+, a-\w+, two-\w+\)[^]*a and b clash/);
    const { goal } = await cadre.changeOf('a');
    const { branch } = await cadre.call('get_goal', { goal });
    assert.ok(hasPassed(branch));
    const { tests } = repository.counts();
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    assert.deepEqual(filesOn(repository, 'main'), ['.gitignore', 'README.md', 'a', 'lock', 'one', 'three', 'two']);
    assert.equal(repository.counts().tests, tests);
  });
});
