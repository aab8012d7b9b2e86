import assert from 'node:assert/strict';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { attempt, hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { TOKEN, withEnvironmentFile } from '../../support/secrets';

describe('a change that adds a secret or a very large file', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('lands once its author has taken that out, with no commit that held it among its ancestors', async () => {
    const repository = withEnvironmentFile();
    repository.script({ 'adds a secret': [{ run: 'rm .env.bak' }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [
      { run: `echo ${TOKEN} > key; git add key; git commit -qm Key; rm key` },
      { run: 'cp .env .env.bak; touch work' },
    ]);
    await cadre.reaches('w', 'landed');
    assert.deepEqual(repository.lines('log', '--format=', '--name-only', 'main'), ['work', '.gitignore', 'README.md']);
  });

  it('is held for a file that newly passes 25 MB, and not for one that had', async () => {
    const repository = createRepository();
    const { landing, error, change } = await attempt(repository, 'truncate -s 26000000 big');
    assert.equal(landing, 'blocked');
    assert.match(error, /big \(26 MB\)/);
    await command(repository, 'land', change);
    assert.equal((await attempt(repository, 'echo more >> big')).landing, 'landed');
  });
});
