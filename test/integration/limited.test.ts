import assert from 'node:assert/strict';
import { endCommands } from '../support/cli';
import { MINUTE, TestClock } from '../support/clock';
import { closeHosts } from '../support/host';
import { hostRepository } from '../support/landing';
import { createRepository } from '../support/repository';
import { runTeam, task } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const limit = (when = '') => ({ fail: `429 Rate limit reached. ${when}` });
/** The workspace's own scripted agent is limited, and `spare` follows the scripts of another. */
function withSpare(settings = {}) {
  const spare = createWorkspace();
  const repository = createRepository({}, { backends: { spare: spare.backend }, ...settings });
  return { spare, repository };
}

describe('an agent that is rate limited', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('hands over to its fallback with the task, what it said, and its worktree', async () => {
    const { spare, repository } = withSpare({ recovery: { fallback: ['absent', 'spare'] }, landing: { land: 'auto' } });
    spare.script({ 'Job of w': [{ run: 'cat half > whole' }, { say: 'Finished.' }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'echo half > half' }, { say: 'Half is done.' }, limit('Try again in 2 hours.')]);
    await cadre.settle();
    assert.equal(repository.read('whole'), 'half\n');
    assert.match(spare.log('w').find(({ prompt }) => prompt).preface, /You take over from[^]*Half is done\./);
    assert.deepEqual(
      [spare.prompts('w').length, repository.prompts('ea').length, cadre.agent('w').backend],
      [1, 1, 'spare'],
    );
  });

  it('hands over to the backend that the user picks, but only while it waits', async () => {
    const { spare, repository } = withSpare();
    spare.script({ 'Job of w': [{ say: 'Finished.' }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [limit('Try again in 2 hours.')]);
    await cadre.becomes('w', 'limited');
    const handOver = (backend: string) => cadre.call('hand_over', { name: 'w', backend });
    await assert.rejects(handOver('scripted'), /runs on scripted already/);
    await handOver('spare');
    await cadre.settle();
    assert.match(repository.prompts('ea').join(), /^\[Report from w\]\nFinished\./);
    await assert.rejects(handOver('scripted'), /is not waiting for a limit/);
  });

  it('costs a task no attempt, whether it waits or hands over', async () => {
    const { spare, repository } = withSpare();
    repository.script({
      'Repeated:': [{ say: 'Waited.' }, { end: 'end_turn' }],
      'do hands': [limit()],
      'do patient': [limit('Try again in 1 hour.')],
    });
    spare.script({ 'do hands': [{ say: 'Took over.' }] });
    const clock = new TestClock();
    const cadre = await hostRepository(repository, { clock, attended: false });
    const run = await cadre.run({
      agents: [
        { name: 'a', backend: 'scripted' },
        { name: 'b', backend: 'scripted', fallback: 'spare' },
      ],
      tasks: [task('patient', 'a'), task('hands', 'b')],
    });
    await cadre.becomes('a', 'limited');
    await clock.advanceUntil('the hand-over', () => spare.log().length > 0);
    await until(
      'its task to end',
      async () => (await cadre.call('get_run', { run_id: run.run_id })).tasks[1].status === 'completed',
    );
    const { resetsAt } = cadre.agent('a').hold;
    await clock.advance(resetsAt - clock.now());
    assert.equal((await cadre.call('get_agent', { name: 'a' })).health, 'limited');
    await clock.advance(MINUTE);
    assert.deepEqual(
      (await run.ended()).tasks.map(({ attempts, output }) => [attempts, output]),
      [
        [1, 'Waited.'],
        [1, 'Took over.'],
      ],
    );
  });

  it('fails if the wait is too long, or has no known end while nobody is there', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'do long': [limit('Try again in 3 days.')], 'do endless': [limit()] });
    const { by } = await runTeam(workspace, {
      agents: [{ name: 'a', backend: 'scripted' }],
      tasks: [task('long'), task('endless')],
    });
    assert.match(by.long.error, /longer than Cadre waits \(recovery\.maxWaitMinutes\)/);
    assert.match(by.endless.error, /429 Rate limit/);
  });
});
