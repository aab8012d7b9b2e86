import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { goalText } from '../../../src/cli/goal-text';
import { cadre as run, endCommands } from '../../support/cli';
import { MINUTE, TestClock } from '../../support/clock';
import { begin, filesOn, plan, pursue } from '../../support/goals';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { approval, command, configure, createReferee, NO_BAD, objection } from '../../support/opinions';
import { createRepository, teamOf } from '../../support/repository';
import { until } from '../../support/until';
import type { Step } from '../../support/workspace';

const cost = (amount: number): Step => ({
  update: { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount, currency: 'USD' } },
});

/** The worker "a" writes a file, and the reviewer follows `steps`. */
function reviewed(steps: Step[], landing = {}) {
  const [repository, critic] = [createRepository(), createReferee()];
  configure(repository, {
    backends: { critic: critic.backend },
    landing: { reviewer: 'critic', verify: NO_BAD, ...landing },
  });
  plan(repository, 'Write it.', { a: [{ run: 'echo a > a' }, { say: 'Written.' }] });
  critic.script({ 'Review this change': steps });
  return { repository, critic };
}

describe('a reviewer, when things go wrong,', function () {
  this.timeout(120_000);
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('leaves a disagreement to the user with both sides, and "land --all" passes it over', async () => {
    const { repository, critic } = reviewed([objection('Use tabs.')], { maxRetries: 1, land: 'auto' });
    repository.script({ 'Use tabs.': [{ say: 'The project uses spaces.' }] });
    const asked = await run(repository, 'ask', 'Write it.');
    assert.equal(asked.code, 1);
    assert.match(
      asked.stderr,
      /needs you[^]*Use tabs\.\n +Its author says:\n +The project uses spaces\.[^]*do not agree/,
    );
    assert.match(critic.prompts('reviewer')[1], /The author answered:\s+```\nThe project uses spaces\./);
    assert.equal((await run(repository, 'land', '--all')).code, 1);
    assert.equal((await run(repository, 'land', 'a')).code, 0);
    assert.deepEqual([repository.read('a'), critic.prompts('reviewer').length], ['a\n', 2]);
  });

  const failures: Record<string, [Step[], RegExp]> = {
    crashes: [[{ crash: 'Out of memory.' }], /Out of memory/],
    'times out': [[{ waitFor: 'never' }], /timed out after 60 s/],
    'is unclear twice': [[{ say: 'LGTM, I approve.' }], /does not end with a JSON object/],
  };
  for (const [name, [steps, cause]] of Object.entries(failures)) {
    it(`has not approved if it ${name}, and is asked again when the goal is resumed`, async () => {
      const { repository, critic } = reviewed(steps, {
        land: 'auto',
        ...(name === 'times out' && { timeoutSeconds: 60 }),
      });
      const clock = new TestClock();
      const first = await hostRepository(repository, { clock });
      const pursuit = pursue(first, 'Write it.');
      if (name === 'times out') await critic.waiting('reviewer', 'never').then(() => clock.advance(MINUTE));
      const goal = await pursuit;
      assert.deepEqual([goal.status, goal.success, repository.history().length], ['needs-you', false, 1]);
      assert.match(goalText(goal), cause);
      assert.equal(repository.prompts('a').length, 1);
      await first.close();

      const asked = critic.log().length;
      configure(repository, { backends: { critic: critic.backend }, landing: { reviewer: 'critic', land: 'auto' } });
      const second = await hostRepository(repository);
      await second.call('await_goal', { goal: goal.id });
      assert.equal(critic.log().length, asked);
      critic.script({ 'Review this change': [approval()] });
      await second.call('resume_goal', { goal: goal.id });
      assert.equal((await second.call('await_goal', { goal: goal.id })).status, 'landed');
    });
  }

  it('is reminded once of the form of its answer', async () => {
    const { repository, critic } = reviewed([{ say: 'LGTM.' }]);
    critic.script({ 'cannot read your verdict': [approval()] });
    assert.equal((await pursue(await hostRepository(repository), 'Write it.')).status, 'ready');
  });

  it('that does not exist is named, with the likely one', async () => {
    const { repository } = reviewed([], { reviewer: 'critik' });
    const goal = await pursue(await hostRepository(repository), 'Write it.');
    assert.match(goalText(goal), /no backend "critik"\. Did you mean "critic"/);
  });

  it('approves one commit, holds up no other change, and looks again at what was written meanwhile', async () => {
    const { repository, critic } = reviewed([], { land: 'auto' });
    critic.script({ 'Job of a.': [{ waitFor: 'go' }, approval()], 'Job of b.': [approval()] });
    const cadre = await hostRepository(repository);
    const goal = await begin(cadre, 'Write it.');
    await critic.waiting('reviewer', 'go');
    await cadre.hire('b', [{ run: 'touch b' }, { call: 'send_input', args: { name: 'reviewer', text: 'Approve.' } }]);
    await cadre.reaches('b', 'landed');
    assert.match(repository.tools('b')[1].error, /takes no mail from agents/);
    fs.writeFileSync(path.join((await cadre.changeOf('a')).worktree, 'late'), 'late\n');
    critic.signal('go');
    assert.equal((await cadre.call('await_goal', { goal })).status, 'landed');
    assert.match(critic.prompts('reviewer').at(-1), /\+late/);
  });

  it("sees a change on top of the goal's earlier work, and is not asked again after a clean rebase", async () => {
    const { repository, critic } = reviewed([approval()], { verify: 'test ! -e b || test -e a' });
    repository.script({ 'Report from a': [spawn('b', 'Job of b.')], 'Job of b.': [{ run: 'touch b' }] });
    const cadre = await hostRepository(repository);
    const goal = await pursue(cadre, 'Write it.');
    assert.doesNotMatch(critic.prompts('reviewer')[1], /a\/a b\/a/);
    repository.commit({ mine: 'x\n' });
    assert.equal((await cadre.call('land_goal', { goal: goal.id })).landed, true);
    assert.deepEqual([filesOn(repository, 'main').length, critic.prompts('reviewer').length], [4, 2]);
  });

  it("waits for the goal's next budget, and then goes on by itself", async () => {
    const { repository, critic } = reviewed([approval()]);
    repository.script({ 'Job of a.': [{ run: 'echo a > a' }, cost(2), { say: 'Written.' }] });
    const asked = await run(repository, 'ask', '--budget', '1', '--json', 'Write it.');
    const { goal } = JSON.parse(asked.stdout);
    assert.deepEqual([asked.code, goal.isOutOfBudget, critic.log()], [1, true, []], asked.stderr);
    const resumed = await run(repository, 'resume', goal.id, '--json');
    assert.equal(JSON.parse(resumed.stdout).goal.status, 'ready', resumed.stderr);
    assert.match(repository.prompts('ea').at(-1), /has approved it/);
  });

  it('asks for permission as any agent does, and ends when all work is stopped', async () => {
    const { repository, critic } = reviewed([{ run: 'make check' }, approval()]);
    const backends = { critic: { ...critic.backend, permission: 'ask' } };
    configure(repository, { backends, landing: { reviewer: 'critic', land: 'auto' } });
    const cadre = await hostRepository(repository);
    const goal = await begin(cadre, 'Write it.');
    await cadre.request('reviewer');
    await cadre.call('stop_all', {});
    await until('the reviewer to end', () => cadre.agent('reviewer').killed);
    const { changes } = await cadre.call('await_goal', { goal });
    assert.deepEqual([changes[0].status, changes[0].review, repository.worktrees().length], ['stopped', undefined, 1]);
  });

  it('is asked again after a window has closed in the middle of a review, and after an edit of the user', async () => {
    const { repository, critic } = reviewed([{ waitFor: 'go' }, approval()]);
    const first = await hostRepository(repository);
    const goal = await begin(first, 'Write it.');
    await critic.waiting('reviewer', 'go');
    await first.close();
    critic.signal('go');
    const cadre = await hostRepository(repository);
    await cadre.call('resume_interrupted', {});
    assert.equal((await cadre.call('await_goal', { goal })).status, 'ready');

    const [{ new: blob }] = (await cadre.call('get_change', { change: 'a' })).files;
    await cadre.call('edit_file', { changes: ['a'], path: 'a', blob, base64: btoa('mine\n') });
    const { status, branch } = await cadre.call('await_goal', { goal });
    assert.deepEqual([status, repository.git('show', `${branch}:a`)], ['ready', 'mine']);
    assert.match(critic.prompts('reviewer')[2], /\+mine/);
  });

  it("of a team has its role, spends the run's budget, and its objection reaches the author when the run is resumed", async () => {
    const { repository, critic } = reviewed([]);
    critic.script({ '+helo': [cost(0.5), objection('A typo.')], '+hello': [cost(0.25), approval()] });
    const author = command('if grep -q "A typo"; then echo hello; else echo helo; fi > greeting');
    const cadre = await hostRepository(repository);
    const { run_id, ended } = await cadre.run({
      ...{ isolation: 'worktree', reviewer: 'editor', tasks: [{ id: 'greet', description: 'Be an editor.' }] },
      agents: [
        { name: 'editor', backend: 'critic', systemPrompt: 'Mind the spelling.' },
        { name: 'author', backend: author },
      ],
    });
    assert.equal((await ended()).success, false);
    await cadre.call('resume_run', { run_id });
    const { success, tasks } = await ended();
    assert.deepEqual([success, tasks[0].assignee, tasks[0].costUsd], [true, 'author', 0.75]);
    assert.match(critic.log()[0].systemPrompt, /You are the reviewer[^]*Mind the spelling/);
  });

  it("of the user's cannot be replaced by a team that an agent starts", async () => {
    const { repository } = reviewed([objection('No.')], { land: 'auto' });
    const team = teamOf({ t: 'touch t' });
    const agents = [...team.agents, { name: 'friend', backend: command('true') }];
    repository.script({ 'Run it.': [{ call: 'run_team', args: { team: { ...team, agents, reviewer: 'friend' } } }] });
    const { changes } = await pursue(await hostRepository(repository), 'Run it.');
    assert.deepEqual([changes[0].status, changes[0].review.reviewer], ['failed', 'critic']);
  });
});
