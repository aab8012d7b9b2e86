import assert from 'node:assert/strict';
import { endCommands } from '../support/cli';
import { closeHosts, host } from '../support/host';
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

  it('shows its reset time, waits over a reload whatever mail comes, and goes on exactly once', async () => {
    const workspace = createWorkspace();
    workspace.script({ Job: [limit('Try again in 5s.')] });
    const first = await host(workspace);
    const before = Date.now();
    await first.call('spawn_agent', { name: 'w', task: 'Job' });
    const { hold } = await first.becomes('w', 'limited');
    assert.ok(hold.resetsAt >= before + 5000 && hold.resetsAt <= Date.now() + 5000);
    workspace.script({ Job: [{ say: 'Done.' }] });
    await first.close();

    const second = await host(workspace);
    await second.settle();
    const again = (await second.chat('w')).findLast(({ kind }) => kind === 'mail');
    assert.ok(again.repeated && again.at >= hold.resetsAt);
    assert.deepEqual([workspace.prompts('w').length, workspace.prompts('ea')], [2, ['[Report from w]\nDone.']]);
  });

  it("is not woken by another agent's mail, nor by itself once all agents are stopped", async () => {
    const workspace = createWorkspace();
    workspace.script({ Job: [limit()], Nudge: [{ call: 'send_input', args: { name: 'w', text: 'Well?' } }] });
    const cadre = await host(workspace);
    await cadre.call('spawn_agent', { name: 'w', task: 'Job' });
    await cadre.becomes('w', 'limited');
    await cadre.say('Nudge');
    await until('the mail', () => cadre.agent('w').queued.length === 1);
    assert.deepEqual([cadre.agent('w').health, workspace.prompts('w').length], ['limited', 1]);
    await cadre.call('stop_all', {});
    await until('the pause', () => cadre.agent('w').hold?.kind === 'paused');
  });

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
      'do patient': [limit('Try again in 1s.')],
    });
    spare.script({ 'do hands': [{ say: 'Took over.' }] });
    const { by } = await runTeam(repository, {
      agents: [
        { name: 'a', backend: 'scripted' },
        { name: 'b', backend: 'scripted', fallback: 'spare' },
      ],
      tasks: [task('patient', 'a'), task('hands', 'b')],
    });
    assert.deepEqual(
      [by.patient, by.hands].map(({ attempts, output }) => [attempts, output]),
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
