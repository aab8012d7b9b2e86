import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { TestClock } from '../../support/clock';
import { closeHosts } from '../../support/host';
import { pending } from '../../support/landing';
import { createRepository } from '../../support/repository';

describe("landing on the user's checkout", () => {
  afterEach(closeHosts);

  it('leaves staged, unstaged and untracked work as it was, whatever git is configured to do, and runs no hook', async () => {
    const repository = createRepository({ staged: '1\n', unstaged: '1\n', both: '1\n' });
    for (const [key, value] of [
      ['merge.autoStash', 'true'],
      ['merge.ff', 'false'],
      ['branch.main.mergeOptions', '--squash'],
    ])
      repository.git('config', key, value);
    for (const hook of ['post-merge', 'post-checkout', 'reference-transaction'])
      fs.writeFileSync(
        path.join(repository.folder, '.git/hooks', hook),
        `#!/bin/sh\ntouch ${repository.stage}/hooked\n`,
        { mode: 0o755 },
      );
    for (const file of ['staged', 'both']) repository.write(file, '2\n');
    repository.git('add', '.');
    for (const file of ['unstaged', 'both', 'dir/untracked']) repository.write(file, '3\n');
    const before = repository.uncommitted();
    const cadre = await pending(repository, 'mkdir dir; echo new > dir/new');
    assert.equal((await cadre.land()).landed, true);
    assert.deepEqual(
      [repository.uncommitted(), repository.read('dir/new'), repository.git('stash', 'list')],
      [before, 'new\n', ''],
    );
    assert.equal(fs.existsSync(path.join(repository.stage, 'hooked')), false);
  });

  it('waits and says why for an unsaved buffer, an edit, an untracked and an ignored file, and then lands by itself', async () => {
    const repository = createRepository({ edited: '1\n', open: '1\n' });
    const unsaved = new Set([path.join(repository.folder, 'open')]);
    const buffers = { unsavedText: (file) => (unsaved.has(file) ? 'typing' : undefined), replace: async () => {} };
    const clock = new TestClock();
    const cadre = await pending(
      repository,
      'mkdir dir; for file in edited open dir/new ignored; do echo 2 > $file; done',
      { buffers, clock },
    );
    const shows = (news: RegExp) =>
      clock.advanceUntil(String(news), async () => {
        const { status, reason } = await cadre.changeOf('t');
        return news.test(`${status} ${reason}`);
      });
    fs.appendFileSync(path.join(repository.folder, '.git/info/exclude'), 'ignored\n');
    for (const file of ['edited', 'dir', 'ignored']) repository.write(file, 'mine\n');
    assert.match((await cadre.land()).message, /unsaved changes in open/);
    await cadre.call('note_unsaved', { window: 'attached', files: [path.join(repository.folder, 'edited')] });
    unsaved.clear();
    await shows(/unsaved changes in edited/);
    await cadre.call('note_unsaved', { window: 'attached', files: [] });
    await shows(/uncommitted work in edited, dir,/);
    assert.equal(repository.read('edited'), 'mine\n');
    repository.git('stash', '-u');
    await shows(/overwrite your ignored ignored/);
    assert.equal(repository.read('ignored'), 'mine\n');
    fs.rmSync(path.join(repository.folder, 'ignored'));
    await shows(/^landed/);
  });
});
