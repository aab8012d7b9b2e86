import assert from 'node:assert/strict';
import { endCommands } from '../support/cli';
import { HOUR, MINUTE, TestClock } from '../support/clock';
import { closeHosts, host } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const limit = (when = '') => ({ fail: `429 Rate limit reached. ${when}` });

describe('an agent that is rate limited', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('shows its reset time, waits over a reload whatever mail comes, and goes on exactly once', async () => {
    const [workspace, clock] = [createWorkspace(), new TestClock()];
    workspace.script({ Job: [limit('Try again in 1 hour.')] });
    const first = await host(workspace, { clock });
    await first.call('spawn_agent', { name: 'w', task: 'Job' });
    const { hold } = await first.becomes('w', 'limited');
    assert.equal(hold.resetsAt, clock.now() + HOUR);
    workspace.script({ Job: [{ say: 'Done.' }] });
    await first.close();

    const second = await host(workspace, { clock });
    await clock.advance(HOUR);
    assert.equal((await second.call('get_agent', { name: 'w' })).health, 'limited');
    await clock.advance(MINUTE);
    await second.settle();
    assert.ok((await second.chat('w')).findLast(({ kind }) => kind === 'mail').repeated);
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
});
