import assert from 'node:assert/strict';
import { AUTO, blocked, coder, half, isolated, reports } from '../../support/endings';
import { closeHosts, host, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, runner } from '../../support/repository';
import { statusesOf, task } from '../../support/teams';
import { createWorkspace } from '../../support/workspace';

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

  it('is refused to the EA and to a person', async () => {
    const workspace = createWorkspace();
    workspace.script({ Go: [blocked] });
    const cadre = await host(workspace);
    assert.equal((await cadre.ask('Go')).success, true);
    assert.match(workspace.tools('ea')[0].error, /Only a worker/);
    await assert.rejects(cadre.call('finish_task', { status: 'done' }), /Only a worker/);
  });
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
