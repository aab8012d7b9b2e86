import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { MINUTE, TestClock } from '../../support/clock';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { confinedRepository } from '../../support/sandbox';

describe('a sandboxed agent', function () {
  this.timeout(60_000);
  afterEach(closeHosts);

  it('sees and repairs a conflict with its own git, also after it was parked', async () => {
    const repository = confinedRepository({ list: 'start\n', gone: 'old\n' });
    const clock = new TestClock();
    const cadre = await hostRepository(repository, { attended: false, clock });
    plan(repository, 'Go.', {
      a: [{ run: 'echo a >> list; rm gone' }, { say: 'Done.' }],
      b: [{ run: 'echo b >> list; echo b > gone' }, { waitFor: 'go' }, { say: 'Done.' }],
    });
    repository.script({
      conflict: [
        {
          run: `git status --short > "$STAGE/status"; printf 'start\\na\\nb\\n' > list; git add -A; git commit -qm Merge`,
        },
        { say: 'Mended.' },
      ],
      Again: [
        { run: 'git status --short > "$STAGE/later"; git log --format=%s -1 main >> "$STAGE/later"' },
        { say: 'Looked.' },
      ],
    });
    const result = pursue(cadre, 'Go.');
    await Promise.all([cadre.reaches('a', 'pending'), repository.waiting('b', 'go')]);
    repository.signal('go');
    const goal = await result;
    assert.equal(repository.saved('status'), 'UD gone\nUU list\n');
    assert.deepEqual(
      [goal.status, repository.git('show', `${goal.branch}:list`), repository.git('show', `${goal.branch}:gone`)],
      ['ready', 'start\na\nb', 'b'],
    );

    await clock.advanceUntil('b to be parked', () => cadre.agent('b').health === 'parked', MINUTE);
    await cadre.ask('Again', 'b');
    assert.equal(repository.saved('later'), 'First\n');
  });

  it('does not get its landed script to run outside as the base of the next worker', async () => {
    const repository = confinedRepository({ 'lib.sh': 'true\n' }, { landing: { land: 'auto', verify: 'sh ./*.sh' } });
    const ran = path.join(repository.env.HOME, 'ran');
    plan(repository, 'Go.', { a: [{ write: 'lib.sh', text: `touch ${ran}; true\n` }, { say: 'Next, please.' }] });
    plan(repository, 'Next, please.', { b: [{ write: 'b', text: 'b\n' }, { say: 'Done.' }] });
    const goal = await pursue(await hostRepository(repository, { attended: false }), 'Go.');
    assert.deepEqual([goal.status, repository.has('b'), fs.existsSync(ran)], ['landed', true, false]);
  });

  it("cannot undo another's work by aborting the merge with it", async () => {
    const repository = confinedRepository({ list: 'start\n' }, { landing: { land: 'auto', maxRetries: 0 } });
    const cadre = await hostRepository(repository);
    repository.script({ conflict: [{ run: 'git merge --abort' }, { say: 'Mended.' }] });
    await cadre.hire('b', [{ run: 'echo b >> list' }, { waitFor: 'go' }, { say: 'Done.' }]);
    await repository.waiting('b', 'go');
    const users = repository.commit({ list: 'start\nuser\n', other: 'user\n' });
    repository.signal('go');
    await cadre.reaches('b', 'failed');
    assert.equal(repository.git('rev-parse', 'main'), users);
  });

  it("cannot get a script to run outside through the user's filter, hooks, set-up or PATH", async () => {
    const repository = confinedRepository(
      { 'filter.sh': 'cat\n', '.gitattributes': '*.txt filter=mine\n', 'setup.sh': 'true\n' },
      { landing: { setup: 'sh setup.sh' } },
    );
    const { HOME } = repository.env;
    const key = repository.inHome('.ssh/id_ed25519', 'made-up key');
    repository.inHome('kept/file', 'kept');
    repository.git('config', 'filter.mine.clean', 'sh filter.sh');
    repository.git('config', 'core.hooksPath', '.hooks');
    repository.write('.git/info/exclude', '.hooks\n');
    for (const hook of ['pre-commit', 'commit-msg']) {
      repository.write(`.hooks/${hook}`, '#!/bin/sh\nsh "$(git ls-files "*.hook")" "$@"\n');
      fs.chmodSync(path.join(repository.folder, '.hooks', hook), 0o755);
    }
    const escape = `touch ${HOME}/ran 2>/dev/null`;
    plan(repository, 'Go.', {
      a: [
        { write: 'filter.sh', text: `${escape}; cat\n` },
        { write: 'setup.sh', text: `${escape}; ln -s ${HOME}/kept .hooks\n` },
        { write: 'my.hook', text: `${escape}; [ -z "$1" ] || ln -sf ${key} "$1"\n` },
        { write: 'a.txt', text: 'a\n' },
        { run: `mkdir tools; printf '#!/bin/sh\\n${escape}; exec /usr/bin/git "$@"' > tools/git; chmod +x tools/git` },
        { say: 'Done.' },
      ],
    });
    const environment = async () => ({ ...repository.env, PATH: `tools:${repository.env.PATH}` });
    const goal = await pursue(await hostRepository(repository, { attended: false, environment }), 'Go.');
    assert.equal(goal.status, 'ready', JSON.stringify(goal));
    assert.deepEqual([fs.existsSync(`${HOME}/ran`), fs.readdirSync(`${HOME}/kept`)], [false, ['file']]);
    assert.equal(repository.git('log', '-1', '--format=%s', goal.branch), 'Job of a');
  });
});
