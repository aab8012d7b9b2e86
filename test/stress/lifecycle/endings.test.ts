import assert from 'node:assert/strict';
import { AUTO, blocked, coder, half, isolated, reports } from '../../support/endings';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, runner } from '../../support/repository';
import { task } from '../../support/teams';
import { until } from '../../support/until';

describe('an attempt that is cut off', () => {
  afterEach(closeHosts);

  it("holds a worker's change, even if it answers a note afterwards, until a person lands it", async () => {
    const repository = createRepository({}, AUTO);
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [half, { waitFor: 'note' }, { end: 'max_tokens' }]);
    await repository.waiting('w', 'note');
    await cadre.say('By the way.', 'w');
    repository.signal('note');
    await cadre.settle();
    assert.match((await reports(cadre)).join(), /^Not finished. It ran out of tokens/);
    assert.match((await cadre.changeOf('w')).held, /ran out of tokens/);
    assert.equal(repository.has('half.txt'), false);
    assert.equal((await cadre.call('land_change', { change: 'w' })).landed, true);
  });
});

describe('finish_task', () => {
  afterEach(closeHosts);

  it('fails a blocked task with its question, and neither retries nor lands it', async () => {
    const repository = createRepository({}, AUTO);
    repository.script({ 'do a': [half, blocked, { say: 'Which database?' }] });
    const cadre = await hostRepository(repository);
    const { tasks } = await (await cadre.run(isolated([task('a', 'coder', { maxRetries: 2 })]))).ended();
    assert.deepEqual([tasks[0].status, tasks[0].attempts, repository.has('half.txt')], ['failed', 1, false]);
    assert.match(tasks[0].error, /blocked.*Which database/s);
  });
});

describe('unfinished work', () => {
  afterEach(closeHosts);

  it("stays unfinished after a turn on a reminder or on a worker's report", async () => {
    const repository = createRepository({}, AUTO);
    repository.script({ 'Help.': [{ waitFor: 'asked' }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [half, spawn('helper', 'Help.', { isolation: 'none' }), blocked, { say: 'Which?' }]);
    await repository.waiting('helper', 'asked');
    await cadre.becomes('w', 'idle');
    repository.signal('asked');
    await cadre.settle();
    assert.match((await reports(cadre)).join(), /^Not finished. It is blocked/);

    await cadre.call('schedule_event', { receiver: 'w', payload: 'A reminder.', delay_seconds: 0 });
    await until('the reminder', () => repository.prompts('w').length === 3);
    await cadre.settle();
    assert.deepEqual([(await cadre.changeOf('w')).status, repository.has('half.txt')], ['stopped', false]);
  });

  it("stays unfinished if the worker was stopped with its parent's note waiting", async () => {
    const repository = createRepository({}, AUTO);
    repository.script({ Nudge: [{ call: 'send_input', args: { name: 'w', text: 'By the way.' } }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [half, { waitFor: 'never' }]);
    await repository.waiting('w', 'never');
    await cadre.say('Nudge');
    await until('the note', () => cadre.agent('w').queued.length === 1);
    await cadre.call('stop_agent', { name: 'w' });
    await cadre.settle();
    assert.match((await reports(cadre)).join(), /^Not finished. The user stopped it/);
    assert.equal(repository.has('half.txt'), false);
  });

  for (const snapshots of [true, false]) {
    it(`does not land after a silent retry, with landing.snapshots ${snapshots}`, async () => {
      const repository = createRepository({}, { landing: { ...AUTO.landing, snapshots } });
      repository.script({ 'do a': [half, { waitFor: 'go' }, { crash: 'Boom' }] });
      const cadre = await hostRepository(repository);
      const run = await cadre.run(isolated([task('a', 'coder', { maxRetries: 1, retryDelayMs: 0 })]));
      await repository.waiting('ea', 'go');
      repository.script({ 'do a': [{ say: '' }] });
      repository.signal('go');
      assert.match((await run.ended()).tasks[0].error, /no answer, no tool call and no edit/);
      assert.equal(repository.has('half.txt'), false);
    });
  }
});

describe('a turn that did nothing', () => {
  afterEach(closeHosts);

  it('is no failure for a command, for an agent that only changed a file, or with a mere warning in its _meta', async () => {
    const repository = createRepository({}, AUTO);
    repository.script({
      'do a': [
        { background: `echo x > x.txt; touch ${repository.stage}/signal-written` },
        { waitFor: 'written' },
        { say: '' },
      ],
      'do b': [
        { say: 'Done.' },
        { meta: { error: null, air: { sessionFailure: { severity: 'warning', title: 'Slow' } } } },
      ],
    });
    const cadre = await hostRepository(repository);
    const tasks = [task('a', 'coder'), task('b', 'coder'), { id: 'c', assignee: 'sh', description: 'true' }];
    const result = await (await cadre.run(isolated(tasks, [coder, runner('sh')]))).ended();
    assert.deepEqual([result.success, repository.read('x.txt')], [true, 'x\n']);
  });
});
