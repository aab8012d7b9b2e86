import assert from 'node:assert/strict';
import { cadre, endCommands } from '../../support/cli';
import { costs, filesOn, overspends, plan } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';

describe("a goal's budget", () => {
  afterEach(closeHosts);
  afterEach(endCommands);

  it('cuts a worker off, keeps its work, and goes on at "cadre resume" in another process', async () => {
    const repository = createRepository();
    plan(repository, 'Write it.', { w: [{ run: 'touch early' }, ...overspends(1.2)] });
    const asked = await cadre(repository, 'ask', 'Write it.', '--budget', '1', '--json');
    const { success, goal, costUsd } = JSON.parse(asked.stdout);
    assert.deepEqual([asked.code, success, goal.status, costUsd], [1, false, 'needs-you', 1.2]);
    assert.match(asked.stderr, /Used: .*\$1\.20 of \$1 \(partial, since some agents report no cost\)/);
    assert.match(asked.stderr, new RegExp(`cadre resume ${goal.id} +to give it the same budget again`));

    repository.script({ 'Job of w.': [{ run: 'touch late' }], 'Report from w': [{ say: 'All done.' }] });
    const resumed = await cadre(repository, 'resume');
    assert.equal(resumed.code, 0, resumed.stderr);
    assert.match(resumed.stderr, /is ready[^]*All done\.[^]*\$1\.20 of \$2\.20/);
    assert.deepEqual(filesOn(repository, `cadre/goal/${goal.id}`), ['README.md', 'early', 'late']);
    assert.doesNotMatch(repository.prompts('ea').join(), /Not finished/);
  });

  it('holds a team that an agent starts, and resumes it at a "yes", but not a team that a person runs', async () => {
    const repository = createRepository();
    const team = (first: string) => ({
      isolation: 'none',
      agents: [{ name: 'm', backend: 'scripted' }],
      tasks: [
        { id: 'one', assignee: 'm', description: first },
        { id: 'two', assignee: 'm', description: 'Finish.', dependsOn: ['one'] },
      ],
    });
    repository.script({
      'Use a team.': [{ call: 'run_team', args: { team: team('Spend.') } }],
      'Spend.': [costs(26), { say: 'Spent.' }],
    });
    const cadre = await hostRepository(repository);
    await cadre.say('Use a team.');
    const { id, action } = await cadre.request('ea');
    const { success } = await (await cadre.run(team('Spend.'))).ended();
    assert.equal(success, true);

    await cadre.call('answer_request', { id, answer: 'once' });
    assert.equal((await cadre.call('await_goal', { goal: action.goal })).success, true);
    assert.deepEqual(
      repository
        .prompts('ea')
        .join()
        .match(/Run \S+: \w+/g)
        .map((line) => line.split(' ')[2]),
      ['completed'],
    );
  });
});
