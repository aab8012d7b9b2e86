import assert from 'node:assert/strict';
import { closeHosts, host, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, runner } from '../../support/repository';
import { statusesOf, task } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const AUTO = { landing: { land: 'auto', verify: 'true' } };
const coder = { name: 'coder', backend: 'scripted' };
const half = { write: 'half.txt', text: 'half\n' };
const blocked = { call: 'finish_task', args: { status: 'blocked' } };
const isolated = (tasks, agents = [coder]) => ({ isolation: 'worktree', agents, tasks });
const reports = async (cadre) =>
  (await cadre.chat('ea')).filter(({ purpose }) => purpose === 'report').map(({ text }) => text);

describe('an attempt that is cut off', () => {
  afterEach(closeHosts);

  it("holds a task's change, skips what depends on it, and goes on from its files on resume", async () => {
    const repository = createRepository({}, AUTO);
    repository.script({ 'do a': [half, { end: 'max_tokens' }] });
    const cadre = await hostRepository(repository);
    const after = { id: 'b', assignee: 'sh', description: 'cp half.txt copy.txt', dependsOn: ['a'] };
    const run = await cadre.run(isolated([task('a', 'coder'), after], [coder, runner('sh')]));
    const result = await run.ended();
    const [{ budgetExceeded, landing }] = result.tasks;
    assert.deepEqual(statusesOf(result), { a: 'completed', b: 'skipped' });
    assert.deepEqual([result.success, budgetExceeded, landing], [false, true, 'held']);
    assert.match(result.error, /Cut off, and held for you: "a"/);
    assert.match((await cadre.changeOf('a')).held, /ran out of tokens/);
    assert.deepEqual(repository.history(), ['First']);

    repository.script({ 'do a': [{ run: 'echo whole >> half.txt' }] });
    await cadre.call('resume_run', { run_id: run.run_id });
    assert.equal((await run.ended()).success, true);
    assert.equal(repository.read('copy.txt'), 'half\nwhole\n');
  });

  it('lets the rest go on if it changed no file', async () => {
    const repository = createRepository({}, AUTO);
    repository.script({ 'do a': [{ say: 'Some thoughts.' }, { end: 'max_tokens' }] });
    const cadre = await hostRepository(repository);
    const result = await (await cadre.run(isolated([task('a'), task('b', 'coder', { dependsOn: ['a'] })]))).ended();
    assert.deepEqual([result.success, result.tasks[0].landing, result.tasks[0].budgetExceeded], [true, 'empty', true]);
  });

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

  it("keeps a blocked worker's change waiting, asks its parent, and lands it with its message once it is done", async () => {
    const repository = createRepository({}, AUTO);
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [half, blocked, { say: 'Tabs or spaces?' }]);
    await cadre.settle();
    assert.match((await reports(cadre))[0], /^Not finished. It is blocked.*Tabs or spaces\?/s);
    assert.deepEqual([(await cadre.changeOf('w')).status, repository.has('half.txt')], ['stopped', false]);

    const commit_message = 'feat: add half\n\nBecause.\nCadre-Change: another';
    repository.script({ 'Use tabs': [{ call: 'finish_task', args: { status: 'done', commit_message } }] });
    await cadre.ask('Use tabs.', 'w');
    const { id } = await cadre.reaches('w', 'landed');
    const message = `feat: add half\n\nBecause.\n\nCadre-Agent: w\nCadre-Change: ${id}`;
    assert.equal(repository.git('log', '-1', '--format=%B'), message);
  });

  it('fails a blocked task with its question, and neither retries nor lands it', async () => {
    const repository = createRepository({}, AUTO);
    repository.script({ 'do a': [half, blocked, { say: 'Which database?' }] });
    const cadre = await hostRepository(repository);
    const { tasks } = await (await cadre.run(isolated([task('a', 'coder', { maxRetries: 2 })]))).ended();
    assert.deepEqual([tasks[0].status, tasks[0].attempts, repository.has('half.txt')], ['failed', 1, false]);
    assert.match(tasks[0].error, /blocked.*Which database/s);
  });

  it('is refused to the EA and to a person', async () => {
    const workspace = createWorkspace();
    workspace.script({ Go: [blocked] });
    const cadre = await host(workspace);
    assert.equal((await cadre.ask('Go')).success, true);
    assert.match(workspace.tools('ea')[0].error, /Only a worker/);
    await assert.rejects(cadre.call('finish_task', { status: 'done' }), /Only a worker/);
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

  for (const [what, steps, error] of [
    ['shows nothing', [{ think: 'Hm.' }, { say: ' ' }], /no answer, no tool call and no edit/],
    [
      'has an error only in its _meta',
      [{ say: 'Working.' }, { meta: { acme: { error: { message: 'No credit.' } } } }],
      /No credit/,
    ],
  ] as const) {
    it(`fails a question, a worker and a task if it ${what}`, async () => {
      const workspace = createWorkspace();
      workspace.script({ 'do it': steps });
      const cadre = await hostRepository(workspace);
      await cadre.call('spawn_agent', { name: 'w', task: 'do it' });
      await cadre.settle();
      assert.match((await reports(cadre))[0], error);
      const retried = task('it', 'coder', { maxRetries: 1, retryDelayMs: 0 });
      const { tasks } = await (await cadre.run({ agents: [coder], tasks: [retried] })).ended();
      assert.deepEqual([tasks[0].status, tasks[0].attempts], ['failed', 2]);
      assert.match(tasks[0].error, error);
      assert.match((await cadre.ask('do it')).error, error);
    });
  }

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

describe('a note to an agent that is at work', () => {
  afterEach(closeHosts);
  const research = [{ waitFor: 'note' }, { say: 'The findings.' }];
  const both = /The findings\.\n\nIts reply to a later message:\nNoted\./;

  it("adds to a worker's report, and so does the reason for a denial", async () => {
    const workspace = createWorkspace();
    workspace.script({
      Begin: [spawn('noted', 'Research.'), spawn('denied', 'Try.')],
      'Research.': research,
      'Try.': [{ say: 'The findings.' }, { run: 'touch x' }],
    });
    const cadre = await host(workspace);
    await cadre.say('Begin');
    await workspace.waiting('noted', 'note');
    await cadre.say('By the way.', 'noted');
    workspace.signal('note');
    const { id } = await cadre.request('denied');
    await cadre.call('answer_request', { id, answer: 'deny', reason: 'Not now.' });
    await cadre.settle();
    const all = await reports(cadre);
    assert.equal(all.length, 2);
    for (const report of all) assert.match(report, both);
  });

  it("does not replace the EA's answer with its reply to the reason for a denial", async () => {
    const workspace = createWorkspace();
    workspace.script({ 'Try.': [{ say: 'The findings.' }, { run: 'touch x' }] });
    const cadre = await host(workspace);
    await cadre.call('send_on_thread', { name: 'ea', text: 'Try.', thread: 't' });
    const { id } = await cadre.request('ea');
    await cadre.call('answer_request', { id, answer: 'deny', reason: 'Not now.' });
    for (const asker of [{}, { thread: 't' }]) assert.match((await cadre.call('await_answer', asker)).output, both);
  });

  it("adds to a task's output, and what it changes for the note lands with the task", async () => {
    const repository = createRepository({}, AUTO);
    repository.script({ 'do a': research, 'By the way': [half, { say: 'Noted.' }] });
    const cadre = await hostRepository(repository);
    const run = await cadre.run(isolated([task('a')]));
    await repository.waiting('ea', 'note');
    await cadre.say('By the way.', 'coder');
    repository.signal('note');
    assert.match((await run.ended()).output, both);
    assert.equal(repository.has('half.txt'), true);
  });
});
