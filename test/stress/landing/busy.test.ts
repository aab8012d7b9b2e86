import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { CLI } from '../../support/cli';
import { createRepository, teamOf } from '../../support/repository';

describe('landing, when a folder stays in use', function () {
  this.timeout(120_000);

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
});
