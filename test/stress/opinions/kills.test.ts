import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, call, endCommands, start } from '../../support/cli';
import { filesOn, plan } from '../../support/goals';
import { command, configure, judgeFor, NO_BAD, RIVALS } from '../../support/opinions';
import { allGone, descendantsOf } from '../../support/processes';
import { createRepository, type Repository } from '../../support/repository';
import { writeTeam } from '../../support/teams';
import { until } from '../../support/until';

/** A command that notes each of its runs, and hangs in the one with this number. */
function counted({ stage }: Repository, name: string, { args }: { args: string[] }, hangsIn = 0) {
  const file = path.join(stage, `runs-${name}`);
  const line = `echo >> ${file}; if [ $(wc -l < ${file}) -eq ${hangsIn} ]; then sleep 600; fi; ${args[1]}`;
  return { backend: command(line), runs: () => (fs.existsSync(file) ? fs.statSync(file).size : 0) };
}

async function killWhen(repository: Repository, args: string[], isTime: () => boolean | Promise<boolean>) {
  const { child, output } = start(repository, ...args);
  await until('the moment to kill it', () => (assert.equal(child.exitCode, null, output.stderr), isTime()), 120_000);
  const started = descendantsOf(child.pid).map(({ pid }) => pid);
  child.kill('SIGKILL');
  await allGone(started);
}

async function resume(repository: Repository) {
  const { code, stdout, stderr } = await cadre(repository, 'resume', '--json');
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

describe('a controller that is killed', function () {
  this.timeout(240_000);
  afterEach(endCommands);

  it('in the second review goes on with that, and neither lands unreviewed work nor repeats any', async () => {
    const repository = createRepository();
    const critic = counted(repository, 'critic', command('grep -q "^+hello" || { echo A typo.; exit 1; }'), 2);
    const landing = { reviewer: 'critic', verify: NO_BAD, land: 'auto' };
    configure(repository, { backends: { critic: critic.backend }, landing });
    plan(repository, 'Greet them.', { a: [{ run: 'echo helo > greeting' }] });
    repository.script({ 'A typo.': [{ run: 'echo hello > greeting' }] });

    await killWhen(repository, ['ask', 'Greet them.'], () => critic.runs() === 2);
    assert.deepEqual([repository.history().length, repository.worktrees().length], [1, 2]);
    const { changes } = await resume(repository);
    assert.deepEqual([repository.read('greeting'), critic.runs(), repository.prompts('a').length], ['hello\n', 3, 2]);
    assert.deepEqual([changes[0].review.verdict, changes[0].review.round], ['approved', 2]);
    assert.deepEqual([repository.branches(), repository.worktrees()], [[], []]);
  });

  for (const way of ['ask', 'run']) {
    for (const moment of ['one attempt is still at work', 'the judge is at work', 'the winner is being reviewed']) {
      it(`under "cadre ${way}" while ${moment} lands exactly one of three attempts`, async () => {
        const repository = createRepository();
        const hangs = (word: string) => Number(moment.includes(word));
        const agents = {
          wordy: counted(repository, 'wordy', RIVALS.wordy, hangs('attempt')),
          brief: counted(repository, 'brief', RIVALS.brief),
          wrong: counted(repository, 'wrong', RIVALS.wrong),
          judge: counted(repository, 'judge', judgeFor('3'), hangs('judge')),
          critic: counted(repository, 'critic', command('true'), hangs('winner')),
        };
        const backends = Object.fromEntries(Object.entries(agents).map(([name, { backend }]) => [name, backend]));
        configure(repository, { backends, landing: { verify: NO_BAD, maxRetries: 0, reviewer: 'critic' } });
        plan(repository, 'Answer it.', { w: [] });
        const bestOf = Object.keys(RIVALS);
        const team = {
          isolation: 'worktree',
          agents: [...bestOf, 'judge'].map((name) => ({ name, backend: name })),
          tasks: [{ id: 'answer', description: 'Answer it.', bestOf, judge: 'judge' }],
        };
        const args =
          way === 'ask'
            ? ['ask', '--best-of', bestOf.join(), '--judge', 'judge', 'Answer it.']
            : ['run', writeTeam(repository, team, '../team.yaml')];
        const othersAreDone = async () => {
          const { changes } = await call(repository, 'list_changes');
          const reasons = changes.map(({ reason }) => reason).join();
          return reasons.includes('waits for the other') && reasons.includes('It fails');
        };
        const hanging = hangs('attempt') ? agents.wordy : hangs('judge') ? agents.judge : agents.critic;

        await killWhen(repository, args, async () => hanging.runs() > 0 && (!hangs('attempt') || othersAreDone()));
        if (!hangs('winner')) {
          assert.equal((await cadre(repository, 'land', '--all')).code, 1);
          assert.equal(repository.history().length, 1);
        }
        assert.equal((await resume(repository)).goal.status, 'ready');
        for (const [name, agent] of Object.entries(agents)) assert.equal(agent.runs(), agent === hanging ? 2 : 1, name);
        assert.equal((await cadre(repository, 'land', '--all')).code, 0);
        assert.deepEqual(filesOn(repository, 'main'), ['README.md', 'answer']);
        assert.deepEqual([repository.read('answer'), repository.history().length], ['1\n2\n3\n', 2]);
        assert.deepEqual([repository.branches().length, repository.worktrees()], [2, []]);
      });
    }
  }
});
