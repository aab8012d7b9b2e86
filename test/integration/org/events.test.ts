import assert from 'node:assert/strict';
import { cadre as run, endCommands } from '../../support/cli';
import { HOUR, MINUTE, TestClock } from '../../support/clock';
import { closeHosts, host } from '../../support/host';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const mail = (text: string) => `[Scheduled event from the user]\n${text}`;

describe('scheduled events', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('keep their id and cadence across a restart, and fire once for all that was missed, in one turn', async () => {
    const workspace = createWorkspace();
    const first = Date.now() - 5.5 * HOUR;
    const schedule = async (...args: string[]) =>
      JSON.parse((await run(workspace, 'event', 'schedule', 'ea', ...args, '--json')).stdout);
    const hourly = await schedule('hourly', '--at', new Date(first).toISOString(), '--every', '1h');
    await schedule('once', '--in', '0');
    assert.deepEqual(workspace.log(), []);

    for (let restart = 0; restart < 2; restart++) {
      const cadre = await host(workspace);
      await cadre.settle();
      const { events } = await cadre.call('list_events', {});
      assert.deepEqual(events, [{ ...hourly, at: new Date(first + 6 * HOUR).toISOString() }]);
      assert.deepEqual(workspace.prompts('ea'), [`${mail('hourly')}\n\n${mail('once')}`]);
      await cadre.close();
    }
    assert.match(
      (await run(workspace, 'event', 'list')).stdout,
      new RegExp(`${hourly.id} .* every 3600 s +ea +hourly`),
    );
    await run(workspace, 'event', 'cancel', hourly.id);
    assert.equal((await run(workspace, 'event', 'list')).stdout, 'No events.\n');
  });

  it('recur on their grid, do not pile up for a busy agent, and stop when cancelled', async () => {
    const [workspace, clock] = [createWorkspace(), new TestClock()];
    workspace.script({ busy: [{ waitFor: 'go' }] });
    const cadre = await host(workspace, { clock });
    await cadre.say('busy');
    await workspace.waiting('ea', 'go');
    const { id, at } = await cadre.call('schedule_event', { receiver: 'ea', payload: 'tick', recurring_seconds: 60 });
    await clock.advance(2.5 * MINUTE);
    clock.jump(MINUTE);
    assert.equal(Date.parse((await cadre.call('list_events', {})).events[0].at), Date.parse(at) + 3 * MINUTE);
    await cadre.call('cancel_event', { event_id: id });
    workspace.signal('go');
    await cadre.settle();
    await clock.advance(2 * MINUTE);
    await cadre.settle();
    assert.deepEqual(workspace.prompts('ea'), ['busy', mail('tick')]);
  });

  it('try a failed turn again at the next occurrence, and wait after all agents were stopped', async () => {
    const [workspace, clock] = [createWorkspace(), new TestClock()];
    workspace.script({ tick: [{ fail: 'broken' }] });
    const cadre = await host(workspace, { clock });
    await cadre.call('schedule_event', { receiver: 'ea', payload: 'tick', delay_seconds: 0, recurring_seconds: 60 });
    await cadre.becomes('ea', 'error');
    await clock.advance(MINUTE);
    await until('a second try', () => workspace.prompts('ea').length === 2);
    await cadre.call('stop_all', {});
    await clock.advance(2 * MINUTE);
    const [{ at }] = (await cadre.call('list_events', {})).events;
    assert.equal(Date.parse(at), clock.now() + MINUTE);
    await until('the pause to show', () => cadre.agent('ea').hold?.kind === 'paused');
    await cadre.settle();
    assert.equal(workspace.prompts('ea').length, 2);
  });

  for (const [way, args] of Object.entries({
    'a new goal': ['ask', 'Again.'],
    'mail to "ea"': ['send', 'ea', 'Again.'],
    'resuming "ea"': ['call', 'resume_agent', '{"name":"ea"}'],
  }))
    it(`go on after a stop of all agents with ${way}, although a thread was last active`, async () => {
      const workspace = createWorkspace();
      const cadre = await host(workspace);
      await run(workspace, 'ask', 'Hello.');
      await run(workspace, 'event', 'schedule', 'ea', 'later', '--in', '1h');
      await cadre.call('stop_all', {});
      const { stdout } = await run(workspace, 'status');
      assert.match(stdout, /Paused/);

      assert.equal((await run(workspace, ...args)).code, 0);
      await cadre.call('schedule_event', { receiver: 'ea', payload: 'now', delay_seconds: 0 });
      await until('the event', () => workspace.prompts('ea').includes(mail('now')));
    });

  it('cannot keep an agent in a loop, or outlive the agent that scheduled them', async () => {
    const workspace = createWorkspace();
    const remind = (more) => [{ call: 'schedule_event', args: { receiver: 'ea', payload: 'again', ...more } }];
    workspace.script({ again: remind({}), nag: remind({ recurring_seconds: 9999 }) });
    const cadre = await host(workspace);
    await cadre.call('spawn_agent', { name: 'w', task: 'nag' });
    await cadre.settle();
    assert.equal((await cadre.call('kill_agent', { name: 'w' })).events_cancelled, 1);
    assert.deepEqual(await cadre.call('list_events', {}), { events: [] });
    assert.match((await cadre.ask('again')).error, /its own reminders/);
  });

  it("are left alone by a passing command, and never stand in for a goal's answer", async () => {
    const workspace = createWorkspace();
    workspace.script({ goal: [{ say: 'The answer.' }] });
    await run(workspace, 'event', 'schedule', 'ea', 'overdue');
    await run(workspace, 'ask', 'goal');
    assert.deepEqual(workspace.prompts('ea'), ['goal']);
    assert.equal((await (await host(workspace)).settle()).output, 'The answer.');
    assert.deepEqual(workspace.prompts('ea'), ['goal', mail('overdue')]);
  });

  it('refuse a time that makes no sense', async () => {
    const cadre = await host(createWorkspace());
    for (const [more, message] of [
      [{ at: 'tomorrow' }, /not an ISO 8601 time/],
      [{ at: '2099-02-30T09:00' }, /not an ISO 8601 time/],
      [{ at: '2099-01-01', delay_seconds: 1 }, /not both/],
      [{ cron: 'often' }, /not a cron pattern/],
      [{ cron: '0 0 30 2 *' }, /never comes due/],
      [{ recurring_seconds: 0 }, /recurring_seconds/],
      [{ receiver: 'nobody' }, /no agent "nobody"/],
    ] as const) {
      await assert.rejects(cadre.call('schedule_event', { receiver: 'ea', payload: 'p', ...more }), message);
    }
    assert.deepEqual(await cadre.call('list_events', {}), { events: [] });
  });
});
