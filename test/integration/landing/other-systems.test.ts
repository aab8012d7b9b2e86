import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { Git } from '../../../src/changes/git';
import { replaceFile } from '../../../src/store/files';
import { CLI } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { attempt } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';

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

  it('counts a verify that has passed though its folder cannot be removed, and starts again beside that folder', () => {
    const repository = createRepository();
    // A mount point is busy, as a folder is on Windows while a program has it open.
    const verify = 'test ! -e a || test -e b || mount --bind "$PWD" "$PWD"';
    for (const name of ['a', 'b'])
      repository.write(`../${name}.yaml`, JSON.stringify({ name, ...teamOf({ [name]: `touch ${name}` }, { verify }) }));
    const script = '"$@" ../a.yaml && "$@" ../b.yaml';
    const args = ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', process.execPath, CLI, 'run'];
    const { status, stderr } = spawnSync('unshare', args, { cwd: repository.folder, env: repository.env });
    assert.deepEqual([status, repository.lines('ls-files')], [0, ['README.md', 'a', 'b']], String(stderr));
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
