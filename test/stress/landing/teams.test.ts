import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Cadre } from '../../../src/index';
import { cadre, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';
import { runTeam, statusesOf, task } from '../../support/teams';

describe('a team in worktrees', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('lands only one of two changes that pass alone and fail together, and keeps the other on its branch', async () => {
    const repository = createRepository();
    const verify = 'if [ -e a ] && [ -e b ]; then echo "a and b clash"; exit 3; fi';
    const { code, result, stderr } = await runTeam(repository, teamOf({ a: 'touch a', b: 'touch b' }, { verify }));
    const [failed] = result.tasks.filter(({ status }) => status === 'failed');
    assert.equal(code, 1);
    assert.equal(repository.history().length, 2);
    assert.match(failed.error, /exited with code 3[^]*a and b clash/);
    assert.ok(!repository.has(failed.id) && repository.succeeds('cat-file', '-e', `${failed.branch}:${failed.id}`));
    assert.match(stderr, new RegExp(`Needs you:\n  ${failed.change} has failed`));
  });

  it('never lands conflict markers, and runs a plain command again on the new files', async () => {
    const repository = createRepository({ log: 'first\n', other: 'first\n' });
    const gate = path.join(repository.stage, 'go');
    const wait = `until [ -e ${gate} ]; do sleep 0.05; done`;
    const cadre = await hostRepository(repository);
    const { ended } = await cadre.run({
      ...teamOf({}),
      agents: [
        {
          name: 'command',
          backend: { kind: 'process', command: 'sh', args: ['-c', `echo command >> log; ${wait}`], input: 'none' },
        },
        {
          name: 'lazy',
          backend: {
            kind: 'process',
            command: 'sh',
            args: ['-c', `[ -e seen ] || echo lazy >> other; touch seen; ${wait}`],
          },
        },
      ],
      tasks: ['command', 'lazy'].map((id) => task(id, id, { maxRetries: 1, retryDelayMs: 0 })),
    });
    await Promise.all([cadre.becomes('command', 'running'), cadre.becomes('lazy', 'running')]);
    repository.commit({ log: 'first\nuser\n', other: 'first\nuser\n' });
    fs.writeFileSync(gate, '');
    const result = await ended();
    assert.deepEqual(statusesOf(result), { command: 'completed', lazy: 'failed' });
    assert.deepEqual([repository.read('log'), repository.read('other')], ['first\nuser\ncommand\n', 'first\nuser\n']);
    assert.equal(repository.git('show', `${result.tasks[1].branch}:other`), 'first\nlazy');
  });

  it('says first that the base fails, that uncommitted work is left out, and which tests were dropped', async () => {
    const repository = createRepository({
      broken: '',
      'test/a.test.js': "it('a', f);\nit('b', f);\n",
      'test/b.test.js': "it('c', f);\n",
    });
    repository.write('README.md', 'Edited.\n');
    const team = teamOf(
      { fix: 'rm broken test/b.test.js; sed -i "s/it(\'b/it.skip(\'b/" test/a.test.js' },
      { verify: '! [ -e broken ]' },
    );
    const { code, result, by } = await runTeam(repository, team);
    assert.equal(code, 0);
    assert.deepEqual(by.fix.flags, ['It skips tests in test/a.test.js.', 'It deletes the test file test/b.test.js.']);
    const [first, second, ...flags] = result.warnings;
    assert.match(
      [first, second].sort().join('\n'),
      /uncommitted work in README\.md, team\.yaml is left out[^]*main fails `verify` by itself/,
    );
    assert.equal(flags.length, 2);
  });

  it('keeps reviewed work off the branch until "cadre land", which brings along what a change builds on, and undoes the last landing', async () => {
    const repository = createRepository();
    const team = teamOf(
      { a: 'echo a > a', b: { run: 'cat a > b; echo more >> a', dependsOn: ['a'] } },
      { land: 'review', verify: 'true' },
    );
    const { code, by, result } = await runTeam(repository, team);
    assert.deepEqual(
      [code, by.a.landing, by.b.landing, by.b.status, repository.has('a')],
      [0, 'pending', 'pending', 'completed', false],
    );
    assert.match(
      (await cadre(repository, 'land')).stdout,
      /^a-\w+ {2}waits for review, verified {2}1 file on cadre\/a-/,
    );

    assert.equal((await cadre(repository, 'land', 'a', 'nope')).code, 2);
    repository.commit({ mine: 'meanwhile\n' });
    assert.equal((await cadre(repository, 'land', 'b')).code, 0);
    assert.deepEqual(['a', 'b', 'mine'].map(repository.read), ['a\nmore\n', 'a\n', 'meanwhile\n']);
    assert.deepEqual([repository.worktrees(), repository.branches()], [[], []]);
    const run = JSON.parse(
      (await cadre(repository, 'call', 'get_run', JSON.stringify({ run_id: result.runId }))).stdout,
    );
    assert.deepEqual(
      run.tasks.map(({ landing }) => landing),
      ['landed', 'landed'],
    );

    assert.equal((await cadre(repository, 'land', '--undo')).code, 0);
    assert.deepEqual([repository.read('a'), repository.has('b'), repository.has('mine')], ['a\n', false, true]);
    assert.match(repository.history()[0], /^Revert "cat a/);
  });

  it('lands a chain that took in a commit which the user made meanwhile', async () => {
    const repository = createRepository();
    // It is dated later, so that git takes the user's commit for the newer one.
    repository.commit({
      'as-user.sh': `cd ${repository.folder}; GIT_COMMITTER_DATE=@$(($(date +%s) + 60)) git commit -qam Mine`,
    });
    repository.write('README.md', 'Mine.\n');
    await runTeam(
      repository,
      teamOf({ a: 'touch a; sh as-user.sh', b: { run: 'touch b', dependsOn: ['a'] } }, { land: 'review' }),
    );
    const { code, stdout } = await cadre(repository, 'land', '--all');
    assert.deepEqual([code, repository.history().length], [0, 5], stdout);
  });

  it('fails without a window where the user has work in the way, and lands on resume without working again', async () => {
    const repository = createRepository({ shared: 'first\n' });
    const count = path.join(repository.stage, 'count');
    repository.write('shared', 'mine\n');
    const { code, by, result } = await runTeam(repository, teamOf({ t: `echo x >> ${count}; echo theirs > shared` }));
    assert.equal(code, 1);
    assert.match(by.t.error, /kept on the branch cadre\/t-\w+\. You have uncommitted work in shared/);
    assert.equal(repository.read('shared'), 'mine\n');
    repository.git('checkout', 'shared');
    assert.equal((await cadre(repository, 'resume', result.runId)).code, 0);
    assert.deepEqual([repository.read('shared'), fs.readFileSync(count, 'utf8')], ['theirs\n', 'x\n']);
  });

  it('leaves a program its unlanded work as a branch, and no worktree in a store that is gone', async () => {
    const repository = createRepository();
    const { tasks, ...team } = teamOf({ t: 'echo kept > t' }, { land: 'review' });
    const result = await new Cadre({ cwd: repository.folder }).runTasks(team, tasks);
    assert.equal(repository.git('show', `${result.tasks[0].branch}:t`), 'kept');
    assert.deepEqual(repository.worktrees(), []);
  });
});
