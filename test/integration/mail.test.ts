import assert from 'node:assert/strict';
import { closeHosts, host, spawn } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('mail and reports', () => {
  afterEach(closeHosts);

  it('delivers mail to a busy agent once and in order, except what was taken back', async () => {
    const workspace = createWorkspace();
    workspace.script({ begin: [{ waitFor: 'go' }] });
    const cadre = await host(workspace);
    const first = await cadre.say('begin');
    await workspace.waiting('ea', 'go');
    const sent = [];
    for (const text of ['one', 'oops', 'two', 'three']) sent.push(await cadre.say(text));
    await cadre.call('withdraw_mail', { name: 'ea', id: sent[1].id });
    await assert.rejects(cadre.call('withdraw_mail', { name: 'ea', id: first.id }), /already been given/);
    await until(
      'the queue to show',
      () =>
        cadre
          .agent('ea')
          .queued.map(({ text }) => text)
          .join() === 'one,two,three',
    );
    workspace.signal('go');
    await cadre.settle();
    const batch = ['one', 'two', 'three'].map((text) => `[Message from the user]\n${text}`).join('\n\n');
    assert.deepEqual(workspace.prompts('ea'), ['begin', batch]);
  });

  it("reports on the parent's mail, and not on the user's", async () => {
    const workspace = createWorkspace();
    workspace.script({
      hire: [spawn('w', 'x')],
      'follow up': [{ call: 'send_input', args: { name: 'w', text: 'more' } }],
    });
    const cadre = await host(workspace);
    const reports = () => workspace.prompts('ea').filter((prompt) => prompt.startsWith('[Report')).length;
    await cadre.ask('hire');
    await cadre.ask('how is it going?', 'w');
    assert.equal(reports(), 1);
    await cadre.ask('follow up');
    assert.equal(reports(), 2);
    assert.equal(workspace.prompts('w').at(-1), '[Message from ea]\nmore');
  });

  it('passes on files and selections', async () => {
    const workspace = createWorkspace();
    const cadre = await host(workspace);
    const attachments = [{ path: '/p/a b.ts' }, { path: '/p/c.md', startLine: 3, endLine: 4, text: '```\nx' }];
    await cadre.call('send_input', { name: 'ea', text: 'look', attachments });
    await cadre.settle();
    assert.equal(
      workspace.prompts('ea')[0],
      'look<file:///p/a%20b.ts>\n\nSelected in /p/c.md, lines 3-4:\n````\n```\nx\n````',
    );
  });

  it('reports a crash with its cause, repeats the mail on a retry, and reports again', async () => {
    const workspace = createWorkspace();
    workspace.script({
      hire: [spawn('w', 'the task')],
      'the task': [{ say: 'So far so good.' }, { crash: 'boom api_key=hunter2hunter2' }],
    });
    const cadre = await host(workspace);
    const { held } = await cadre.ask('hire');
    assert.deepEqual(
      held.map(({ name }) => name),
      ['w'],
    );
    assert.equal((await cadre.becomes('w', 'error')).hold.kind, 'crashed');
    const report = workspace.prompts('ea').at(-1);
    assert.match(report, /Not finished.*code 3.*boom.*So far so good/s);
    assert.doesNotMatch(report, /hunter2/);

    workspace.script({ 'the task': [{ say: 'Finished.' }] });
    await cadre.call('resume_agent', { name: 'w' });
    await cadre.settle();
    assert.match(workspace.prompts('w').at(-1), /Repeated.*\nthe task/);
    assert.equal(workspace.prompts('ea').at(-1), '[Report from w]\nFinished.');
  });

  it('tells the parent of a stop, and reports the result once the user has steered the worker', async () => {
    const workspace = createWorkspace();
    workspace.script({
      hire: [spawn('w', 'the task')],
      'the task': [{ waitFor: 'never' }],
      'this way': [{ say: 'Done your way.' }],
    });
    const cadre = await host(workspace);
    await cadre.say('hire');
    await workspace.waiting('w', 'never');
    await cadre.call('stop_agent', { name: 'w' });
    await cadre.settle();
    assert.match(workspace.prompts('ea').at(-1), /The user stopped it/);
    await cadre.ask('this way', 'w');
    assert.equal(workspace.prompts('ea').at(-1), '[Report from w]\nDone your way.');
  });

  it('keeps the task of a worker that is stopped before it has read it', async () => {
    const workspace = createWorkspace({ limits: { maxWorking: 1 } });
    workspace.script({ hire: [spawn('w', 'the task'), { waitFor: 'go' }] });
    const cadre = await host(workspace);
    await cadre.say('hire');
    await cadre.becomes('w', 'queued');
    await cadre.call('stop_agent', { name: 'w' });
    workspace.signal('go');
    await cadre.settle();
    assert.deepEqual(workspace.log('w'), []);
    await cadre.call('resume_agent', { name: 'w' });
    await cadre.settle();
    assert.deepEqual(workspace.prompts('w'), ['[Task from ea]\nthe task']);
    assert.equal((await cadre.chat('w')).filter(({ kind }) => kind === 'mail').length, 1);
  });

  it('tells a waiting parent that the user killed its worker', async () => {
    const workspace = createWorkspace();
    workspace.script({ hire: [spawn('w', 'the task')], 'the task': [{ waitFor: 'never' }] });
    const cadre = await host(workspace);
    await cadre.say('hire');
    await workspace.waiting('w', 'never');
    await cadre.call('kill_agent', { name: 'w' });
    await cadre.settle();
    assert.equal(workspace.prompts('ea').at(-1), '[Report from w]\nNot finished. It was killed by the user.');
  });

  it('wakes nobody when all are stopped at once', async () => {
    const workspace = createWorkspace();
    workspace.script({
      hire: [spawn('lead', 'lead it')],
      'lead it': [spawn('w', 'the task')],
      'the task': [{ waitFor: 'never' }],
    });
    const cadre = await host(workspace);
    await cadre.say('hire');
    await workspace.waiting('w', 'never');
    await cadre.say('for later', 'w');
    await cadre.call('stop_all', {});
    await cadre.settle();
    assert.deepEqual(
      ['ea', 'lead', 'w'].map((name) => workspace.prompts(name).length),
      [1, 1, 1],
    );
    assert.equal((await cadre.becomes('w', 'waiting')).hold.kind, 'paused');
  });

  it('pauses two agents that only mail each other', async () => {
    const workspace = createWorkspace();
    workspace.script({
      hire: [spawn('w', 'x')],
      'Report from w': [{ call: 'send_input', args: { name: 'w', text: 'Thanks!' } }],
    });
    const cadre = await host(workspace);
    const { success, error } = await cadre.ask('hire');
    assert.equal(success, false);
    assert.match(error, /had 10 exchanges and did nothing else/);
    assert.equal(workspace.prompts('w').length, 10);
  });

  it('takes no burst from an outside client for a loop, and charges it to no agent', async () => {
    const workspace = createWorkspace();
    const cadre = await host(workspace);
    const { controller } = cadre.connection;
    const outsider = controller.clientFor({ kind: 'outsider' });
    await outsider.call('spawn_agent', { name: 'w', task: 'x' });
    for (let n = 0; n < 12; n++) {
      await outsider.call('send_input', { name: 'w', text: 'more' });
      assert.deepEqual((await cadre.settle()).held, []);
    }
    const burst = await Promise.allSettled(
      Array.from({ length: 589 }, (_, n) => outsider.call('send_input', { name: 'ea', text: `mail ${n}.` })),
    );
    assert.match(burst.at(-1).reason.message, /600 mails a minute/);
    assert.equal((await cadre.settle()).error, undefined);
    assert.equal(
      workspace
        .prompts('ea')
        .join()
        .match(/mail \d+\./g).length,
      588,
    );
    await controller.clientFor({ kind: 'agent', key: 0 }).call('send_input', { name: 'w', text: 'more' });
  });

  it('takes no burst of reminders for a loop', async () => {
    const workspace = createWorkspace();
    const remind = { call: 'schedule_event', args: { receiver: 'ea', payload: 'Item {n}.' } };
    workspace.script({ plan: [{ repeat: 25, steps: [remind] }] });
    const cadre = await host(workspace);
    assert.equal((await cadre.ask('plan')).error, undefined);
    assert.equal(
      workspace
        .prompts('ea')
        .join()
        .match(/Item \d+/g).length,
      25,
    );
  });

  it('lets two agents go on for as long as one of them works', async () => {
    const workspace = createWorkspace();
    workspace.write('a.txt', '');
    workspace.script({
      hire: [spawn('w', 'x')],
      'Report from w': [{ call: 'send_input', args: { name: 'w', text: 'Next!' } }],
      'Next!': [{ read: 'a.txt' }],
    });
    const cadre = await host(workspace);
    await cadre.say('hire');
    await until('15 exchanges', () => workspace.prompts('w').length > 15);
    assert.equal(cadre.agent('w').hold, undefined);
  });
});
