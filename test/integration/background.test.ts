import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { version } from '../../package.json';
import { typed } from '../../src/controller/client';
import { dismissHolder } from '../../src/controller/connect';
import { detach } from '../../src/controller/detach';
import { LastingConnection } from '../../src/controller/lasting-connection';
import { latestClaim, succeed } from '../../src/controller/ownership';
import { PROTOCOLS, readFirstLine } from '../../src/controller/socket/handshake';
import { stateDirOf } from '../../src/store/layout';
import { sendLine } from '../../src/system/json';
import { cadre, endCommands, serve, start } from '../support/cli';
import { TestClock } from '../support/clock';
import { closeHosts, host, spawn, testHost } from '../support/host';
import { allGone, isRunning } from '../support/processes';
import { task, writeTeam } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';

describe('the background controller', () => {
  let workspace: Workspace;
  const windows: LastingConnection[] = [];
  const detached: number[] = [];

  async function openWindow(overrides = {}) {
    const connection = new LastingConnection(workspace.folder, testHost(workspace, { kind: 'editor', ...overrides }));
    windows.push(connection);
    const client = typed(connection);
    const call = client.call.bind(client);
    await call('list_requests', {});
    return { connection, call };
  }

  async function keepRunning(overrides = []) {
    const windowSettings = { overrides, secrets: { 'apiKey:x': 'dummy-stored-key' } };
    const { pid } = await detach(workspace.folder, testHost(workspace), { windowSettings });
    detached.push(pid);
    return pid;
  }

  beforeEach(() => void (workspace = createWorkspace()));
  afterEach(async () => {
    await Promise.all([...windows.splice(0).map((window) => window.close()), closeHosts(), endCommands()]);
    for (const pid of detached.filter(isRunning)) process.kill(pid, 'SIGTERM');
    await allGone(detached.splice(0));
  });

  it('takes the work from a window, with another window and two commands attached, and finishes it once', async () => {
    workspace.script({
      'the goal': [spawn('w', 'slow work'), { say: 'Delegated.' }],
      'slow work': [{ think: 'Hmm.' }, { waitFor: 'go' }, { say: 'WORKED' }],
      WORKED: [{ say: 'The goal is met.' }],
      'do slow': [{ waitFor: 'go' }, { say: 'team output' }],
      broken: [{ fail: 'No.' }],
    });
    const [first, second] = [await openWindow(), await openWindow()];
    await first.call('spawn_agent', { name: 'failed', task: 'broken' });
    await first.call('await_answer', {});
    const team = { agents: [{ name: 'm', backend: 'scripted' }], tasks: [task('quick', 'm'), task('slow', 'm')] };
    const [ask, run] = [start(workspace, 'ask', 'the goal'), start(workspace, 'run', writeTeam(workspace, team))];
    const waiting = () => workspace.log().filter(({ waitsFor }) => waitsFor);
    await until('both to be at work', () => waiting().length === 2);
    const before = workspace.log().map(({ pid }) => pid);
    assert.ok((await second.call('preview_handover', {})).working.length >= 2);

    const pid = await keepRunning();
    await allGone(before);
    for (const { connection } of [first, second])
      await until('the window to attach', () => connection.current?.host.includes(`(process ${pid})`));
    await until('both to be resumed', () => waiting().length === 4);
    await Promise.all(windows.splice(0).map((window) => window.close()));
    workspace.signal('go');

    const [asked, ran] = await Promise.all([ask.done, run.done]);
    assert.deepEqual([asked.code, asked.stdout], [0, 'The goal is met.\n'], asked.stderr);
    assert.deepEqual([ran.code, /team output/.test(ran.stdout)], [0, true], ran.stderr);
    assert.equal(workspace.log('w').findLast(({ opened }) => opened).opened, 'loaded');
    const prompts = workspace.log().flatMap(({ prompt }) => prompt ?? []);
    const times = (text: string) => prompts.filter((prompt) => prompt.includes(text)).length;
    assert.deepEqual(['do quick', 'WORKED', 'broken'].map(times), [1, 1, 1]);
  });

  it("follows the window's settings, stores none of its secrets, and hands the work back", async () => {
    const allowing = (rule: string) => [{ source: 'VS Code', value: { permissions: { allow: [rule] } } }];
    workspace.script({
      'step one': [{ run: 'touch one' }],
      two: [{ run: 'touch two' }, { waitFor: 'go' }, { say: 'Back.' }],
    });
    const { connection, call } = await openWindow();
    const pid = await keepRunning(allowing('touch one'));
    await assert.rejects(keepRunning(), /already held by the background controller/);
    await call('send_input', { name: 'ea', text: 'step one' });
    await until('the first rule to apply', () => workspace.has('one'));
    await call('furnish_host', { overrides: allowing('touch two'), secrets: {} });
    await call('send_input', { name: 'ea', text: 'two' });
    await workspace.waiting('ea', 'go');
    const stateDir = stateDirOf(workspace.home, workspace.folder);
    for (const file of ['journal.jsonl', 'background.log'])
      assert.doesNotMatch(fs.readFileSync(path.join(stateDir, file), 'utf8'), /dummy-stored-key/);

    workspace.script({ two: [{ say: 'Back.' }] });
    const answer = call('await_answer', {});
    await dismissHolder(workspace.folder, workspace, { resume: true });
    assert.equal((await answer).output, 'Back.');
    assert.ok(connection.current.controller);
    await allGone([pid]);
    assert.match((await cadre(workspace, 'serve', '--stop')).stderr, /No background controller runs/);
  });

  it('is started and stopped from a terminal, and then leaves its work for a person to resume', async () => {
    workspace.configure({ recovery: { autoResume: true } });
    workspace.script({ slow: [{ waitFor: 'never' }] });
    const { pid } = JSON.parse((await cadre(workspace, 'serve', '--detach', '--json')).stdout);
    detached.push(pid);
    const again = await cadre(workspace, 'serve', '--detach');
    assert.deepEqual([again.code, /already holds/.test(again.stderr)], [2, true]);
    await cadre(workspace, 'send', 'ea', 'slow');
    const agent = await workspace.waiting('ea', 'never');
    assert.match((await cadre(workspace, 'serve', '--stop')).stdout, /^Stopped "cadre serve"/);
    await allGone([pid, agent.pid]);
    assert.equal((await cadre(workspace, 'serve', '--stop')).stdout, 'Nothing serves this folder.\n');
    assert.equal((await (await host(workspace)).becomes('ea', 'waiting')).hold.kind, 'interrupted');
  });

  it('explains itself to another version, which can stop it all the same', async () => {
    const server = await serve(workspace);
    const { address } = await latestClaim(stateDirOf(workspace.home, workspace.folder));
    async function greet(greeting: object) {
      const socket = net.connect(address);
      sendLine(socket, { version: '9.0.0', ...greeting });
      const reply = await readFirstLine(socket);
      await once(socket.resume(), 'close');
      return reply as { message?: string };
    }
    for (const protocol of [PROTOCOLS.calls, PROTOCOLS.calls + 1]) {
      const { message } = await greet({ protocol, speak: 'calls' });
      assert.match(message, /^This is Cadre 9\.0\.0, but Cadre \d\S+ holds this folder, .* "cadre serve --stop"/);
    }
    const earlierBuild = await greet({ version, protocol: 1, speak: 'calls' });
    assert.match(earlierBuild.message, /but another build of it holds this folder/);
    await greet({ protocol: PROTOCOLS.leave + 1, speak: 'leave', resume: false });
    assert.equal((await server.done).code, 0);
  });

  it('is tried again by a window that it refused, which then takes over by itself', async () => {
    const address = path.join(workspace.stage, 's');
    const refusal = { kind: 'refused', message: 'Another version.' };
    const other = net
      .createServer((socket) => void socket.resume().end(`${JSON.stringify(refusal)}\n`))
      .listen(address);
    await succeed(
      stateDirOf(workspace.home, workspace.folder),
      await latestClaim(stateDirOf(workspace.home, workspace.folder)),
      address,
    );
    const clock = new TestClock();
    await assert.rejects(openWindow({ clock }), /Another version/).finally(() => other.close());
    await clock.advanceUntil('the window to take over', () => windows[0].current?.controller);
  });

  it("goes on with an agent's team run, whose owner hears only of its end", async () => {
    const team = { agents: [{ name: 'm', backend: 'scripted' }], tasks: [task('slow', 'm')] };
    workspace.script({ begin: [{ call: 'run_team', args: { team } }], 'do slow': [{ waitFor: 'go' }] });
    const { call } = await openWindow();
    await call('send_on_thread', { name: 'ea', thread: 'mine', text: 'begin' });
    await until('the EA to wait for its team', async () => {
      const isRunning = workspace.log().some(({ waitsFor }) => waitsFor);
      return isRunning && (await call('get_agent_summary', { name: 'ea' })).health === 'idle';
    });
    await keepRunning();
    workspace.signal('go');
    assert.equal((await call('await_answer', { thread: 'mine', only_thread: true })).output, 'Noted.');
    const reports = workspace.log().flatMap(({ prompt = '' }) => /Run \S+: (\w+)/.exec(prompt)?.[1] ?? []);
    assert.deepEqual(reports, ['completed']);
  });

  it('leaves the folder to a window when it is killed', async () => {
    const { connection, call } = await openWindow();
    const pid = await keepRunning();
    await until('the window to attach', () => connection.current?.hostKind === 'background');
    process.kill(pid, 'SIGKILL');
    await until('the window to take over', () => connection.current?.controller);
    await call('send_input', { name: 'ea', text: 'hello' });
    assert.equal((await call('await_answer', {})).output, 'Noted.');
  });

  it('names the agents that depend on the window', async () => {
    const abilities = { plugins: () => new Map([['weather', () => undefined]]) };
    workspace.configure({
      backends: { parrot: { kind: 'builtin', model: 'vscode/parrot', plugins: ['code', 'weather'] } },
    });
    const backends = () => new Map([['theirs', { label: 'Theirs' }]]);
    const window = await host(workspace, { abilities, backends } as never);
    for (const backend of ['scripted', 'parrot', 'theirs'])
      await window.call('add_chat_agent', { name: backend, backend });
    assert.deepEqual((await window.call('preview_handover', {})).dependent, [
      { agent: 2, needs: ["the editor's model vscode/parrot", 'the plugin "weather" of another extension'] },
      { agent: 3, needs: ['the backend "theirs" of another extension'] },
    ]);
  });
});
