import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { CLI } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { attempt } from '../../support/landing';
import { createRepository, numbered } from '../../support/repository';

describe('a landing on a disk that fills', () => {
  afterEach(closeHosts);

  it('leaves the checkout as it was, says that the disk is the cause, and lands once there is room', async () => {
    const repository = createRepository({ a: numbered(9), doomed: '', m: numbered(9), mine: '', z: numbered(9) });
    const line = 'rm doomed; mkdir dir; echo 1 | tee a dir/new z; seq 90000 > m';
    await attempt(repository, line, { land: 'review' });
    repository.write('mine', 'Uncommitted.\n');
    // The checkout moves to a small disk of its own, in a mount namespace that ends with this shell.
    const script = `cp -a "$PWD" ../saved && mount -t tmpfs -o size=8m disk "$PWD" && cd "$PWD" && cp -a ../saved/. .
      state() { git status --porcelain -uall; git rev-parse HEAD; ls -R; cat a m z mine; }
      before=$(state)
      head -c $(( $(df -B1 --output=avail . | tail -1) - 200000 )) /dev/zero > .git/filler
      "$@"; echo "exit $?"
      [ "$(state)" = "$before" ] && echo as it was
      rm .git/filler; "$@" && wc -l m`;
    const args = ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', process.execPath, CLI, 'land', '--all'];
    const { stdout, stderr } = spawnSync('unshare', args, {
      cwd: repository.folder,
      env: repository.env,
      encoding: 'utf8',
    });
    assert.match(stdout, /disk that holds \S+ is full[^]*exit 1\nas it was\n[^]*90000 m/, stdout + stderr);
  });
});
