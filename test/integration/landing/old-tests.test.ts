import assert from 'node:assert/strict';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { BREAK, PROJECT, verify } from '../../support/sum-project';

describe('a change that edits the tests', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('goes on under review as verified with changed tests, with the old failure first', async () => {
    const repository = createRepository(PROJECT, { landing: { verify } });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: `${BREAK}; sed -i 's/, 3/, -1/' sum.test.js` }]);
    const { verified, changedTests, reason, held } = await cadre.reaches('w', 'pending');
    assert.deepEqual([verified, changedTests, held], [true, true, undefined]);
    assert.match(reason, /sum\.test\.js[^]*AssertionError/);
    await cadre.settle();
    assert.match((await command(repository, 'land')).stdout, /waits for review, verified, with changed tests/);
    const { code, stdout } = await command(repository, 'land', '--all');
    assert.deepEqual([code, repository.history().length], [0, 2]);
    assert.match(stdout, /fails the existing tests/);
  });
});
