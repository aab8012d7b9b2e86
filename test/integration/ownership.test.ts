import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { typed } from '../../src/controller/client';
import { LastingConnection } from '../../src/controller/lasting-connection';
import { cadre as run, endCommands, serve } from '../support/cli';
import { closeHosts, host, testHost } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('who holds a folder', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('is one of many connections in one process, by whichever path they name it', async () => {
    const workspace = createWorkspace();
    const link = path.join(workspace.stage, 'link');
    fs.symlinkSync(workspace.folder, link);
    const all = await Promise.all(
      [workspace.folder, link, workspace.folder, link].map((folder) => host({ ...workspace, folder })),
    );
    assert.equal(all.filter(({ connection }) => connection.controller).length, 1);
  });

  it('passes to a window when the host that it attached to ends', async () => {
    const workspace = createWorkspace();
    const server = await serve(workspace);
    const window = new LastingConnection(workspace.folder, testHost(workspace));
    try {
      const client = typed(window);
      const snapshots = [];
      client.subscribe(
        'transcript',
        { agent: 0 },
        (message) => message.kind === 'snapshot' && snapshots.push(message.page.entries.length),
      );
      await client.call('send_input', { name: 'ea', text: 'one' });
      await client.call('await_answer', {});
      server.child.kill('SIGTERM');
      await until('the window to take over', () => window.current?.controller);
      assert.deepEqual(snapshots, [0, 2]);
      assert.equal((await run(workspace, 'send', 'ea', 'two')).code, 0);
    } finally {
      await window.close();
    }
  });

  it('keeps its state and socket private, also under a home too long for a socket path', async () => {
    const short = createWorkspace();
    const home = path.join(short.home, 'h'.repeat(120));
    const workspace = { ...short, home, env: { ...short.env, CADRE_HOME: home } };
    fs.mkdirSync(home);
    fs.copyFileSync(path.join(short.home, 'config.yaml'), path.join(home, 'config.yaml'));
    await serve(workspace);
    assert.equal((await (await host(workspace)).ask('hello')).output, 'Noted.');

    const state = fs
      .readdirSync(path.join(home, 'folders'), { recursive: true })
      .map((name) => path.join(home, 'folders', name));
    const socket = fs.readFileSync(
      state.find((file) => /owners.\d+$/.test(file)),
      'utf8',
    );
    assert.deepEqual(
      [...state, socket, path.dirname(socket)].filter((file) => fs.statSync(file).mode & 0o077),
      [],
    );
    assert.deepEqual(fs.readdirSync(workspace.folder), ['.git']);
  });
});
