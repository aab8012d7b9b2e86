import assert from 'node:assert/strict';
import { goalText } from '../../../src/cli/goal-text';
import { begin, filesOn, plan, pursue } from '../../support/goals';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';

describe('a goal with unfinished work', () => {
  afterEach(closeHosts);

  it("has the EA's team within its base and review, and counts that team's failure", async () => {
    const repository = createRepository({}, { landing: { land: 'auto' } });
    repository.git('branch', 'release');
    repository.script({ 'Use a team.': [{ call: 'run_team', args: { team: teamOf({ a: 'touch a', b: 'exit 3' }) } }] });
    const cadre = await hostRepository(repository);
    const { success, problems, changes } = await pursue(cadre, 'Use a team.', { base: 'release', land: 'review' });
    assert.match(problems.join(), /The team "team" has failed/);
    assert.deepEqual([success, changes[0].target, changes[0].status], [false, 'release', 'pending']);
  });

  it('is no success if a worker cannot go on, or if the worker of a worker was cut off', async () => {
    const repository = createRepository();
    plan(repository, 'Crash.', { w: [{ fail: 'Invalid API key' }] });
    plan(repository, 'Nest.', { parent: [spawn('child', 'Half a job.')] });
    repository.script({ 'Half a job.': [{ run: 'touch half' }, { end: 'max_tokens' }] });
    const cadre = await hostRepository(repository);
    const [crashed, nested] = [await pursue(cadre, 'Crash.'), await pursue(cadre, 'Nest.')];
    assert.deepEqual([crashed.success, nested.success], [false, false]);
    assert.deepEqual(
      nested.changes.map(({ agent }) => agent),
      ['child'],
    );
  });

  it('is resumed after a stop, in its first turn or in a repair', async () => {
    const repository = createRepository({ list: 'one\n' });
    plan(repository, 'Write.', { w: [{ run: 'echo w >> list' }, { waitFor: 'stop' }] });
    repository.script({
      'It conflicts with': [{ run: `sed -i '/^[<=>]\\{7\\}/d' list` }, { waitFor: 'second-stop' }],
      'Go on from where you were': [{ run: 'touch resumed' }],
    });
    const cadre = await hostRepository(repository);
    const resume = () => cadre.call('resume_goal', {}).then(() => cadre.call('await_goal', { goal }));
    const goal = await begin(cadre, 'Write.');
    await repository.waiting('w', 'stop');
    await cadre.call('stop_all', {});
    assert.ok(filesOn(repository, (await resume()).branch).includes('resumed'));

    repository.commit({ list: 'one\nuser\n' });
    const landing = cadre.call('land_goal', { goal });
    await repository.waiting('w', 'second-stop');
    await cadre.call('stop_all', {});
    const stopped = await landing;
    assert.match(stopped.message, /It has not landed\. It was stopped\./);
    assert.match(goalText(await cadre.call('get_goal', { goal })), /Next:[^]*cadre resume/);
    assert.equal((await resume()).status, 'ready');
  });
});
