import assert from 'node:assert/strict';
import { spawn as spawnProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../src/store/layout';
import { cadre as run, CLI, endCommands, serve } from '../support/cli';
import { closeHosts, host, spawn } from '../support/host';
import { allGone, descendantsOf } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';

const journalOf = ({ home, folder }: Workspace) => path.join(stateDirOf(home, folder), 'journal.jsonl');

describe('after a break', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('leaves no process after SIGKILL, brings the tree and chats back, and goes on only when resumed', async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    workspace.script({
      hire: [spawn('w', 'the task'), { say: 'Delegated.' }],
      'the task': [{ background: "trap '' TERM; sleep 600" }, { say: 'Halfway.' }, { run: 'touch started; sleep 600' }],
    });
    const server = await serve(workspace);
    const before = await host(workspace);
    await before.say('hire');
    await until('the command to run', () => workspace.has('started'));
    await until('the EA to end its turn', () => before.agent('ea').delegating);
    await until('the card to be stored', async () => (await before.chat('w')).at(-1).kind === 'tool');
    const started = descendantsOf(server.child.pid);
    assert.ok(started.filter(({ command }) => command === 'sleep 600').length === 2);
    server.child.kill('SIGKILL');
    await allGone(started.map(({ pid }) => pid));

    const seen = workspace.log().length;
    const after = await host(workspace);
    await after.settle();
    assert.equal(workspace.log().length, seen);
    assert.deepEqual([after.agent('ea').health, after.agent('w').hold.kind], ['parked', 'interrupted']);
    assert.deepEqual(
      (await after.chat('w')).map((entry) => entry.status ?? entry.text),
      ['the task', 'Halfway.', 'cancelled'],
    );

    workspace.script({ 'the task': [{ say: 'Finished.' }], 'Report from w': [{ say: 'All done.' }] });
    await after.call('resume_agent', { name: 'w' });
    assert.equal((await after.settle()).output, 'All done.');
    assert.match(workspace.prompts('w').at(-1), /Repeated/);
    assert.deepEqual(
      workspace.log('w').flatMap(({ opened }) => opened ?? []),
      ['new', 'loaded'],
    );
  });

  it('loads a conversation again in the mode that the user chose', async () => {
    const workspace = createWorkspace();
    const first = await host(workspace);
    await first.ask('one');
    await assert.rejects(first.call('set_mode', { name: 'ea', mode: 'yolo' }), /It has: work, plan/);
    await first.call('set_mode', { name: 'ea', mode: 'plan' });
    await first.close();
    await (await host(workspace)).ask('two');
    assert.deepEqual(
      workspace.log('ea').map((event) => event.opened ?? event.prompt ?? event.mode),
      ['new', 'one', 'plan', 'loaded', 'plan', 'two'],
    );
  });

  it('reminds a worker of its task when its conversation cannot be loaded', async () => {
    const workspace = createWorkspace();
    const first = await host(workspace);
    await first.call('spawn_agent', { name: 'w', task: 'the task' });
    await first.settle();
    await first.close();
    for (const file of fs.readdirSync(workspace.stage))
      if (file.startsWith('session-')) fs.rmSync(path.join(workspace.stage, file));
    const second = await host(workspace);
    await second.ask('and now?', 'w');
    assert.match(workspace.log('w').at(-1).preface, /Your task:\nthe task/);
    assert.ok((await second.chat('w')).some(({ text }) => text.includes('could not load')));
  });

  it('loads all but the damaged lines of a journal, says so, and deletes nothing', async () => {
    const workspace = createWorkspace();
    const first = await host(workspace);
    for (const name of ['lost', 'kept']) await first.call('spawn_agent', { name, task: 'x' });
    await first.settle();
    await first.close();
    const damaged = `${fs.readFileSync(journalOf(workspace), 'utf8').replace('"name":"lost"', '"name"lost')}{"at":1,"org":{"ki`;
    fs.writeFileSync(journalOf(workspace), damaged);

    const second = await host(workspace);
    const line = damaged.split('\n').findIndex((text) => text.includes('"name"lost')) + 1;
    assert.match(second.mirror.problems[0].message, new RegExp(`damaged at 2 lines, from line ${line}\\.`));
    await second.call('spawn_agent', { name: 'new', task: 'x' });
    await second.settle();
    await second.close();
    assert.ok(fs.readFileSync(journalOf(workspace), 'utf8').startsWith(damaged));
    assert.deepEqual(
      (await (await host(workspace)).call('list_agents', {})).agents.map(({ id }) => id),
      ['kept', 'new'],
    );
  });

  it('refuses the state of a newer Cadre, and leaves it untouched', async () => {
    const workspace = createWorkspace();
    await run(workspace, 'list');
    fs.writeFileSync(journalOf(workspace), '{"format":99}\n{"future":');
    const { code, stderr } = await run(workspace, 'list');
    assert.equal(code, 1);
    assert.match(stderr, /newer Cadre \(format 99\)/);
    assert.equal(fs.readFileSync(journalOf(workspace), 'utf8'), '{"format":99}\n{"future":');
  });

  it('pauses with the cause when the journal cannot be written, and acknowledges nothing that was not stored', async () => {
    const workspace = createWorkspace();
    workspace.script({ hold: [{ waitFor: 'never' }] });
    // A limit on file size fails a write as a full disk does.
    const line = `trap '' XFSZ; ulimit -f 64; exec "$0" "$1" serve`;
    const server = spawnProcess('sh', ['-c', line, process.execPath, CLI], {
      cwd: workspace.folder,
      env: workspace.env,
    });
    try {
      await once(server.stderr, 'data');
      const cadre = await host(workspace);
      await cadre.say('hold');
      const { pid } = await workspace.waiting('ea', 'never');
      await assert.rejects(cadre.say('x'.repeat(200_000)), /cannot write.*journal.jsonl.*Work is paused/);
      await allGone([pid]);
      await assert.rejects(cadre.say('more'), /Work is paused/);
      assert.equal(cadre.mirror.problems[0].severity, 'error');
    } finally {
      server.kill('SIGTERM');
      await once(server, 'close');
    }
  });
});
