import assert from 'node:assert/strict';
import { spawn as spawnPty } from '@lydell/node-pty';
import { cadre, call, CLI, endCommands, serve } from '../support/cli';
import { spawn } from '../support/host';
import { isRunning } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('the cadre command', () => {
  afterEach(endCommands);

  it("ask prints only the EA's last answer on stdout, and leaves no process", async () => {
    const workspace = createWorkspace({}, 'my 项目');
    workspace.script({
      goal: [spawn('w', 'the task'), { say: 'Delegated.' }],
      'the task': [{ write: 'a.txt', text: 'done' }],
      'Report from w': [{ say: 'All \x1b[2J\x1b]0;title\x07done.' }],
    });
    const elsewhere = { ...workspace, folder: workspace.stage };
    const { code, stdout, stderr } = await cadre(
      elsewhere,
      'ask',
      'goal',
      '--permission',
      'auto-approve',
      '--cwd',
      workspace.folder,
    );
    assert.deepEqual({ code, stdout }, { code: 0, stdout: 'All done.\n' });
    assert.match(stderr, /^w: \[tool completed\] Write a.txt$/m);
    assert.equal(workspace.read('a.txt'), 'done');
    assert.deepEqual(
      workspace
        .log()
        .map(({ pid }) => pid)
        .filter(isRunning),
      [],
    );
  });

  it('ask denies with nobody to ask, and names the rule and the flag that would allow it', async () => {
    const workspace = createWorkspace({ permissions: { allow: ['echo *'] } });
    workspace.script({ goal: [{ run: 'echo hi && touch a' }] });
    const { stderr } = await cadre(workspace, 'ask', 'goal');
    assert.match(stderr, /add "touch a" to permissions.allow, or pass --permission auto-approve/);
    assert.equal(workspace.has('a'), false);
  });

  it('ask prompts on a terminal', async () => {
    const workspace = createWorkspace();
    workspace.script({ goal: [{ run: 'touch a' }, { run: 'touch b' }], 'not b': [{ say: 'Understood.' }] });
    const terminal = spawnPty(process.execPath, [CLI, 'ask', 'goal'], { cwd: workspace.folder, env: workspace.env });
    let screen = '';
    terminal.onData((data) => (screen += data));
    const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
    await until('the first question', () => /ea wants to run: touch a.*Allow\?/s.test(screen));
    terminal.write('y\r');
    await until('the second question', () => /ea wants to run: touch b.*Allow\?/s.test(screen));
    terminal.write('n not b\r');
    assert.equal(await exited, 0);
    assert.deepEqual([workspace.has('a'), workspace.has('b')], [true, false]);
    assert.equal(workspace.prompts('ea').at(-1), 'I denied "touch b": not b');
  });

  it('ask takes nothing that was typed before a question as its answer', async () => {
    const workspace = createWorkspace();
    workspace.script({ goal: [{ waitFor: 'a' }, { run: 'touch a' }, { waitFor: 'b' }, { run: 'touch b' }] });
    const terminal = spawnPty(process.execPath, [CLI, 'ask', 'goal'], { cwd: workspace.folder, env: workspace.env });
    let screen = '';
    terminal.onData((data) => (screen += data));
    const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
    // A whole line, and then half of one.
    for (const [file, early] of Object.entries({ a: 'yes\r', b: 'yes' })) {
      await workspace.waiting('ea', file);
      screen = '';
      terminal.write(early);
      await until('the echo', () => screen.includes('yes'));
      workspace.signal(file);
      await until('the question', () => screen.includes('Allow?'));
      terminal.write('\r');
      await until('the question again', () => workspace.has(file) || /Allow\?.*\n.*Allow\?/s.test(screen));
      assert.equal(workspace.has(file), false);
      terminal.write('n\r');
    }
    assert.equal(await exited, 0);
    assert.deepEqual([workspace.has('a'), workspace.has('b')], [false, false]);
  });

  it('spawn, approve, list, send, logs and kill work on a running host', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'the task': [{ run: 'echo $((6 * 7))' }, { say: 'Worked it out.' }] });
    await serve(workspace);
    assert.equal((await cadre(workspace, 'spawn', 'w', 'the task')).stdout, 'Spawned "w" on scripted.\n');
    const [, id] = await until('a request', async () =>
      /^(\w+) +w wants to run: echo/.exec((await cadre(workspace, 'approve')).stdout),
    );
    assert.match((await cadre(workspace, 'list')).stdout, /^w +scripted +waiting +the task$/m);
    await cadre(workspace, 'approve', id);
    await cadre(workspace, 'send', 'w', 'thanks');
    await call(workspace, 'await_answer');
    assert.match(
      (await cadre(workspace, 'logs', 'w')).stdout,
      /^42\n.*Worked it out.\n\[message from the user\] thanks\nNoted.\n$/ms,
    );
    assert.equal((await cadre(workspace, 'kill', 'w')).stdout, 'Killed w.\n');
    assert.deepEqual(JSON.parse((await cadre(workspace, 'list', '--json')).stdout), { agents: [] });
    assert.match(
      (await cadre(workspace, 'ask', 'x', '--permission', 'auto-approve')).stderr,
      /"cadre serve".*holds this folder/,
    );
  });

  it("ignores a folder's backends and lenience until it is trusted", async () => {
    const workspace = createWorkspace();
    workspace.script({ goal: [{ run: 'touch a' }] });
    workspace.write(
      '.cadre/config.yaml',
      JSON.stringify({ backends: { theirs: workspace.backend }, permissions: { default: 'auto-approve' } }),
    );
    assert.equal((await cadre(workspace, 'ask', 'goal', '--agent', 'theirs')).code, 2);
    assert.match(
      (await cadre(workspace, 'ask', 'goal')).stderr,
      /ignoring backends, permissions.default until you trust/,
    );
    assert.equal(workspace.has('a'), false);
    await cadre(workspace, 'trust');
    assert.equal((await cadre(workspace, 'ask', 'goal', '--agent', 'theirs')).code, 0);
    assert.equal(workspace.has('a'), true);
  });

  for (const [args, message] of [
    [['ask', ' '], /cannot be blank/],
    [['ask', 'x', '--agent', 'codx'], /Did you mean "codex"/],
    [['ask', 'x', '--permission', 'yes'], /Allowed choices/],
    [['list', '--cwd', 'nowhere'], /nowhere is not a folder/],
    [['call', 'list_agent'], /Did you mean "list_agents"/],
    [['call', 'get_agent', '{name: ea}'], /not JSON/],
    [['call', 'get_agent', '{"nme": "ea"}'], /"name" is required.*Did you mean "name"/],
    [['logs', 'nobody'], /no agent "nobody"/],
    [['frobnicate'], /unknown command/],
  ] as const) {
    it(`exits 2 and starts nothing for: ${args.join(' ')}`, async () => {
      const workspace = createWorkspace();
      const { code, stdout, stderr } = await cadre(workspace, ...args, '--json');
      assert.equal(code, 2);
      assert.match(stderr, message);
      assert.match(JSON.parse(stdout).error, message);
      assert.deepEqual(workspace.log(), []);
    });
  }
});
