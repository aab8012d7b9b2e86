import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { Git } from '../../../src/changes/git';
import { replaceFile } from '../../../src/store/files';
import { closeHosts } from '../../support/host';
import { attempt } from '../../support/landing';
import { createRepository } from '../../support/repository';

// `npm run test:platform` has these on the disks of macOS and Windows themselves.
describe('landing, as on macOS and Windows', () => {
  afterEach(async () => {
    mock.restoreAll();
    await closeHosts();
  });

  it("takes a new spelling for the same file only where the disk does, and otherwise keeps the user's", async () => {
    const outcomes = [];
    for (const aliases of [{ 'Readme.md': 'README.md', '.GIT': '.git/HEAD' }, { 'Readme.md': 'README.md' }]) {
      const repository = createRepository();
      repository.write('.git/info/exclude', '/Readme.md\n/.GIT\n');
      for (const [alias, file] of Object.entries(aliases))
        fs.linkSync(path.join(repository.folder, file), path.join(repository.folder, alias));
      await attempt(repository, 'git mv README.md Readme.md');
      outcomes.push(repository.git('ls-files'));
    }
    assert.deepEqual(outcomes, ['Readme.md', 'README.md']);
  });

  it('waits for a file that a virus scanner has open for a moment', async () => {
    const file = path.join(createRepository().home, 'state');
    const busy = () => Promise.reject(Object.assign(new Error('resource busy or locked'), { code: 'EBUSY' }));
    mock.method(fs.promises, 'rename', busy, { times: 2 });
    await replaceFile(file, Buffer.from('new'));
    assert.equal(fs.readFileSync(file, 'utf8'), 'new');
  });

  it('gives Git LFS no place for its hooks, on any system', async () => {
    const { folder, env } = createRepository();
    assert.ok(fs.statSync(await Git.in(folder, env).text('config', 'core.hooksPath')).isFile());
  });
});
