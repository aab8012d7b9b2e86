import assert from 'node:assert/strict';
import { cadre, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, numbered, teamOf } from '../../support/repository';
import { runTeam, task, writeTeam } from '../../support/teams';
import { createWorkspace } from '../../support/workspace';

describe('a team in worktrees', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('lands each task verified, starts dependents from that, and leaves no worktree or branch', async () => {
    const repository = createRepository({ '.gitignore': '.env\n' }, {}, 'my 项目');
    repository.write('.env', 'SECRET=1\n');
    const { code, by } = await runTeam(
      repository,
      teamOf(
        {
          a: 'cat .env > a.txt; echo "$PORT $PWD $(cat set-up)"',
          b: 'echo b > b.txt; echo "$PORT $PWD $(cat set-up)"',
          plan: 'echo only words',
          c: { run: 'cat a.txt b.txt > c.txt', dependsOn: ['a', 'b', 'plan'] },
        },
        { setup: 'echo once >> set-up', verify: 'test "$(cat set-up)" = once && test -n "$PORT" && test -f .env' },
      ),
    );
    assert.equal(code, 0);
    assert.deepEqual(
      [by.a, by.b, by.c, by.plan].map(({ landing, verified }) => [landing, verified]),
      [
        ['landed', true],
        ['landed', true],
        ['landed', true],
        ['empty', false],
      ],
    );
    assert.equal(repository.read('c.txt'), 'SECRET=1\nb\n');
    const [[portA, placeA, setUp], [portB, placeB]] = [by.a, by.b].map(({ output }) => output.trim().split(' '));
    assert.ok(Number(portA) > 1024 && portA !== portB && placeA !== placeB && placeA.startsWith(repository.home));
    assert.equal(setUp, 'once');
    assert.deepEqual(repository.lines('ls-files'), ['.gitignore', 'README.md', 'a.txt', 'b.txt', 'c.txt']);
    assert.match(
      repository.git('log', '-1', '--format=%an%n%B'),
      /^User\ncat a\.txt[^]*Cadre-Task: c\nCadre-Agent: by-c\n/,
    );
    assert.deepEqual([repository.worktrees(), repository.branches()], [[], []]);
  });

  it('gives a failure and then a conflict back to the author, in the same conversation and worktree', async () => {
    const repository = createRepository({ list: numbered(3) });
    repository.script({
      'do edit': [{ run: '[ -e tried ] || { touch tried broken; sed -i s/2/mine/ list; }' }],
      'is still there': [{ run: 'rm -f broken' }, { waitFor: 'user' }],
      'It conflicts with main in list': [{ run: 'grep -c "^<<<<<<<" list; printf "1\\nboth\\n3\\n" > list' }],
    });
    const cadre = await hostRepository(repository);
    const { ended } = await cadre.run({
      ...teamOf({}, { verify: '! [ -e broken ] || { echo "broken is still" there; false; }' }),
      agents: [{ name: 'coder', backend: 'scripted' }],
      tasks: [task('edit', 'coder', { maxRetries: 2, retryDelayMs: 0 })],
    });
    await repository.waiting('ea', 'user');
    repository.commit({ list: numbered(3, { 2: 'theirs' }) });
    repository.signal('user');
    const { tasks } = await ended();
    assert.deepEqual([tasks[0].attempts, tasks[0].landing], [3, 'landed']);
    assert.equal(repository.read('list'), '1\nboth\n3\n');
    assert.equal(repository.tools('ea').at(-1).result.output.trim(), '1');
    assert.equal(repository.log().filter(({ opened }) => opened).length, 1);
    assert.equal(repository.git('log', '--all', '-G<<<<<<<', '--format=%h'), '');
  });

  it('starts no member whose set-up fails', async () => {
    const repository = createRepository();
    const team = {
      ...teamOf({}, { setup: 'echo no network; exit 7' }),
      agents: [{ name: 'coder', backend: 'scripted' }],
      tasks: [task('t')],
    };
    const { by } = await runTeam(repository, team);
    assert.match(by.t.error, /set-up of its worktree failed[^]*code 7[^]*no network/);
    assert.deepEqual([repository.log(), repository.worktrees(), repository.branches()], [[], [], []]);
  });

  it('refuses a folder with no commit, and a verify that nothing would run', async () => {
    const workspace = createWorkspace();
    const noCommit = await cadre(workspace, 'run', writeTeam(workspace, teamOf({ t: 'touch made' })));
    const noWorktree = await cadre(
      workspace,
      'run',
      writeTeam(workspace, teamOf({ t: 'touch made' }, { isolation: 'none' })),
    );
    assert.deepEqual([noCommit.code, noWorktree.code, workspace.has('made')], [2, 2, false]);
    assert.match(noCommit.stderr, /has no commit yet/);
    assert.match(noWorktree.stderr, /"land" needs "isolation: worktree"/);
  });

  it("holds an agent's team to the user's verify and review", async () => {
    const repository = createRepository({}, { landing: { verify: '! [ -e bad ]' } });
    const team = teamOf({ good: 'touch good', bad: 'touch bad' }, { verify: 'true' });
    const cadre = await hostRepository(repository);
    repository.script({ Begin: [{ call: 'run_team', args: { team } }] });
    await cadre.ask('Begin');
    assert.deepEqual(
      [(await cadre.changeOf('good')).status, (await cadre.changeOf('bad')).status],
      ['pending', 'failed'],
    );
    assert.equal(repository.history().length, 1);
  });
});
