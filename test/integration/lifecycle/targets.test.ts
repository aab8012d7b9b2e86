import assert from 'node:assert/strict';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { task } from '../../support/teams';

describe('a team that the EA starts', () => {
  afterEach(closeHosts);

  it("works in worktrees, must pass verify, and leaves the user's uncommitted edit alone", async () => {
    const repository = createRepository(
      { 'app.txt': 'old\n' },
      { landing: { land: 'auto', verify: '! test -e bad.txt' } },
    );
    repository.write('app.txt', 'mine\n');
    const team = {
      agents: [{ name: 'coder', backend: 'scripted' }],
      tasks: [task('edit'), task('break'), task('add')],
    };
    repository.script({
      Begin: [{ call: 'run_team', args: { team } }],
      'do edit': [{ write: 'app.txt', text: 'theirs\n' }],
      'do break': [{ write: 'bad.txt', text: '' }],
      'do add': [{ write: 'good.txt', text: '' }],
    });
    const cadre = await hostRepository(repository, { attended: false });
    await cadre.ask('Begin');
    const changes = await Promise.all(['edit', 'break', 'add'].map(cadre.changeOf));
    assert.deepEqual(
      changes.map(({ status }) => status),
      ['blocked', 'failed', 'landed'],
    );
    assert.deepEqual(
      [repository.read('app.txt'), repository.has('bad.txt'), repository.has('good.txt')],
      ['mine\n', false, true],
    );
  });
});
