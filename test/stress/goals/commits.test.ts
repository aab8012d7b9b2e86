import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { addHook, createRepository, teamOf } from '../../support/repository';

describe("a goal's commits", () => {
  afterEach(closeHosts);

  it('cannot pass a hook by editing a script that it runs, however indirectly', async () => {
    const scripts = { 'scripts/all.sh': '. "$(dirname "$0")/check.sh"\n', 'scripts/check.sh': '! grep TODO notes\n' };
    const repository = createRepository({ ...scripts, notes: '' }, { landing: { maxRetries: 0 } });
    addHook(repository, '.git/hooks/pre-commit', 'exec sh scripts/all.sh');
    plan(repository, 'Write.', { w: [{ run: 'echo TODO > notes; echo true | tee scripts/*.sh' }] });
    const { problems } = await pursue(await hostRepository(repository), 'Write.');
    assert.match(problems[0], /pre-commit hook refuses it/);
  });

  it('ask the user for a message when the one made for a command is refused, and skip hooks that are turned off', async () => {
    const repository = createRepository();
    addHook(repository, '.git/hooks/commit-msg', `grep -q '^JIRA-' "$1"`);
    const cadre = await hostRepository(repository, { attended: false });
    const team = teamOf(
      { a: 'touch a', b: { run: 'touch b', commitMessage: 'JIRA-2 Add b' }, c: 'touch c' },
      { land: 'review' },
    );
    const { run_id: goal, ended } = await cadre.run(team);
    await ended();
    const { problems, commits } = await cadre.call('get_goal', { goal });
    assert.match(
      problems[0],
      /is blocked\. It needs a commit message from you: cadre land [ac]-\w+ --message TEXT\. "touch [ac]" was refused/,
    );
    assert.deepEqual(
      commits.map(({ subject }) => subject),
      ['JIRA-2 Add b'],
    );

    await cadre.call('set_commit_message', { change: 'a', message: 'JIRA-3 Add a' });
    assert.match((await cadre.call('land_goal', { goal })).message, /Look at the goal, and then land it again/);
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    repository.configure({ landing: { hooks: false } });
    assert.equal((await cadre.call('land_change', { change: 'c' })).landed, true);
    assert.deepEqual(repository.history(), ['touch c', 'JIRA-3 Add a', 'JIRA-2 Add b', 'First']);
  });

  it('are signed if the user signs, and wait while the key needs a person', async () => {
    const repository = createRepository();
    const key = path.join(repository.stage, 'key');
    const keygen = (...args: string[]) =>
      execFileSync('ssh-keygen', ['-q', '-f', key, ...args], { env: repository.env });
    keygen('-t', 'ed25519', '-N', 'a passphrase');
    fs.writeFileSync(`${key}.signers`, `user@example.invalid ${fs.readFileSync(`${key}.pub`, 'utf8')}`);
    const settings = {
      'commit.gpgSign': 'true',
      'gpg.format': 'ssh',
      'user.signingKey': key,
      'gpg.ssh.allowedSignersFile': `${key}.signers`,
    };
    for (const setting of Object.entries(settings)) repository.git('config', ...setting);
    plan(repository, 'Write a.', { w: [{ run: 'touch a' }] });
    const cadre = await hostRepository(repository);
    const { id: goal, status, problems } = await pursue(cadre, 'Write a.');
    assert.equal(status, 'needs-you');
    assert.match(problems[0], /cannot be signed without you\. Unlock your signing key/);
    assert.equal((await cadre.call('land_goal', { goal })).landed, false);

    keygen('-p', '-P', 'a passphrase', '-N', '');
    await cadre.reaches('w', 'pending');
    repository.commit({ other: 'x\n' });
    assert.equal((await cadre.call('land_goal', { goal })).landed, true);
    await cadre.call('undo_landing', {});
    assert.deepEqual(repository.lines('log', '--format=%G? %s'), [
      'G Revert "Job of w"',
      'G Job of w',
      'G By the user',
      'N First',
    ]);

    repository.git('config', 'commit.gpgSign', 'false');
    plan(repository, 'Write b.', { late: [{ run: 'touch b' }] });
    const unsigned = await pursue(cadre, 'Write b.');
    repository.git('config', 'commit.gpgSign', 'true');
    await cadre.call('land_goal', { goal: unsigned.id });
    assert.equal(repository.git('log', '-1', '--format=%G? %s'), 'G Job of late');
  });
});
