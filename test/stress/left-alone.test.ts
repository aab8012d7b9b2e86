import assert from 'node:assert/strict';
import { calls, says, startModel } from '../support/builtin-model';
import { endCommands, serve } from '../support/cli';
import { MINUTE, TestClock } from '../support/clock';
import { plan } from '../support/goals';
import { closeHosts, host } from '../support/host';
import { hostRepository } from '../support/landing';
import { createRepository } from '../support/repository';
import { startSlack } from '../support/slack-server';
import { shellAgent } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('work that is left alone, in more places', () => {
  let model: Awaited<ReturnType<typeof startModel>>;
  beforeEach(async () => (model = await startModel()));
  afterEach(async () => {
    await closeHosts();
    await endCommands();
    await model.stop();
  });
  const builtin = (more: object) => ({
    agent: { default: 'builtin' },
    permissions: { default: 'auto-approve' },
    builtin: { model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` } },
    ...more,
  });

  it("tries the built-in agent's turn again when its model never answers", async () => {
    model.script(() => undefined, says('Here I am.'));
    const clock = new TestClock();
    const cadre = await host(createWorkspace(builtin({})), { clock });
    const answer = cadre.ask('Hello?');
    await until('the request', () => model.requests[0]);
    await clock.advance(31 * MINUTE);
    const { success, output } = await answer;
    assert.deepEqual([success, output], [true, 'Here I am.']);
  });

  it("uses a retry of a team's task for a silent turn, and leaves a silent process alone", async () => {
    const [workspace, clock] = [createWorkspace(), new TestClock()];
    workspace.script({ 'Hang.': [{ waitFor: 'ever' }] });
    const wait = 'touch began; until [ -e go ]; do sleep 0.1; done';
    const run = await (
      await hostRepository(workspace, { clock })
    ).run({
      agents: [{ name: 'm', backend: 'scripted' }, shellAgent('p', wait)],
      tasks: [
        { id: 'hang', assignee: 'm', description: 'Hang.', maxRetries: 1, retryDelayMs: 0 },
        { id: 'quiet', assignee: 'p', description: 'Wait.' },
      ],
    });
    await until('the process', () => workspace.has('began'));
    for (const tries of [1, 2]) {
      await clock.advanceUntil('a try', () => workspace.log().filter(({ waitsFor }) => waitsFor).length === tries, 1);
      await clock.advance(31 * MINUTE);
    }
    workspace.write('go', '');
    const [hang, quiet] = (await run.ended()).tasks;
    assert.deepEqual([hang.status, hang.attempts, quiet.status], ['failed', 2, 'completed']);
    assert.match(hang.error, /no sign of life/);
  });

  it('lands what is ready of a goal that is out of budget, and then asks only for a scheduled event', async () => {
    const repository = createRepository();
    const cost = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 26, currency: 'USD' } };
    plan(repository, 'Write it.', { w: [{ write: 'a', text: '' }, { update: cost }] });
    const cadre = await hostRepository(repository);
    await cadre.say('Write it.');
    const { goal } = (await cadre.request('ea')).action;
    assert.equal((await cadre.call('land_goal', { goal })).goal.status, 'landed');
    await until('the question to go', () => cadre.mirror.requests.size === 0);
    await cadre.call('schedule_event', { receiver: 'ea', payload: 'Look again.', delay_seconds: 0 });
    await cadre.request('ea');
  });

  it('stops the built-in agent at its tokens within a turn, and asks in Slack, once', async () => {
    const slack = await startSlack();
    try {
      const workspace = createWorkspace(
        builtin({ limits: { goalTokens: 2000 }, slack: { allowedUsers: ['UOWNER001'] } }),
      );
      model.script(calls('list_agents', {}), calls('list_agents', {}), says('Nobody is at work.'));
      await serve({ ...workspace, env: { ...workspace.env, ...slack.env } });
      const { ts } = await slack.write('UOWNER001', 'Who is at work?');
      const card = await slack.card('2,100 of 2,000 tokens');
      assert.deepEqual([card.thread_ts, model.requests.length], [ts, 2]);
      await slack.click('UOWNER001', card, 'Allow once');
      await until('the answer', () => slack.messages.some(({ text }) => text === 'Nobody is at work.'));
      assert.equal(slack.messages.length, 2, JSON.stringify(slack.messages.map(({ text }) => text)));
    } finally {
      await endCommands();
      await slack.close();
    }
  });
});
