import assert from 'node:assert/strict';
import fs from 'node:fs';
import { spawn as spawnPty } from '@lydell/node-pty';
import { cadre, call, CLI, endCommands, serve, start } from '../../support/cli';
import { allGone, descendantsOf, isRunning } from '../../support/processes';
import { runTeam, shellAgent, statusesOf, task, writeTeam } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

describe('cadre run', () => {
  afterEach(endCommands);

  it("prints the result's shape, and gives each task only its direct dependencies' output", async () => {
    const workspace = createWorkspace();
    const agents = [shellAgent('one', 'echo FIRST'), shellAgent('two', 'echo SECOND'), shellAgent('echo', 'cat')];
    const { code, result, by, stderr } = await runTeam(workspace, {
      agents,
      tasks: [task('c', 'echo', { dependsOn: 'b' }), task('b', 'two', { dependsOn: 'a' }), task('a', 'one')],
    });
    assert.equal(code, 0);
    const { startedAt, endedAt, ...rest } = by.a;
    const none = { input_tokens: 0, output_tokens: 0 };
    assert.deepEqual(rest, {
      id: 'a',
      assignee: 'one',
      status: 'completed',
      output: 'FIRST\n',
      toolCalls: [],
      tokenUsage: none,
      budgetExceeded: false,
      attempts: 1,
    });
    assert.ok(startedAt > 0 && startedAt <= endedAt && endedAt <= by.b.startedAt);
    const output = 'do c\n\n## Output of the task "b"\n\nSECOND\n';
    assert.deepEqual(
      { ...result, runId: '', tasks: [], goal: result.goal.status },
      {
        goal: 'answered',
        changes: [],
        denied: [],
        runId: '',
        phase: 'completed',
        success: true,
        output,
        budgetExceeded: false,
        tokenUsage: none,
        warnings: [],
        tasks: [],
      },
    );
    assert.match(stderr, /^\[a\] started on one\n\[a\] completed after/);
    assert.ok(!stderr.includes('\x1b'));
  });

  it('fails the dependents of a failure, goes on with the rest, and exits 1', async () => {
    const agents = [shellAgent('bad', 'echo "at postgres://me:hunter2@db" >&2; exit 7'), shellAgent('good', 'true')];
    const tasks = [
      task('a', 'bad'),
      task('b', 'good', { dependsOn: 'a' }),
      task('c', 'good', { dependsOn: 'b' }),
      task('other', 'good'),
    ];
    const { code, result, by, stderr } = await runTeam(createWorkspace(), { agents, tasks });
    assert.deepEqual([code, result.success], [1, false]);
    assert.deepEqual(statusesOf(result), { a: 'failed', b: 'failed', c: 'failed', other: 'completed' });
    assert.match(by.a.error, /exited with code 7.*postgres:\/\/me:\[redacted\]@db/s);
    assert.deepEqual([by.c.error, by.c.attempts], ['It depends on "a", which failed.', 0]);
    assert.doesNotMatch(stderr, /hunter2/);
  });

  it('ends a task at its exit though a child holds its pipes, and that child with the run', async () => {
    const workspace = createWorkspace();
    const agents = [
      shellAgent('server', 'sleep 600 & echo $! > pid; seq 20000'),
      shellAgent('client', 'kill -0 $(cat pid)'),
    ];
    const { code, by } = await runTeam(workspace, {
      agents,
      tasks: [task('a', 'server'), task('b', 'client', { dependsOn: 'a' })],
    });
    assert.equal(code, 0);
    assert.equal(by.a.output.split('\n').length, 20_001);
    assert.equal(isRunning(Number(workspace.read('pid'))), false);
  });

  it('keeps the head and tail of a large output, and all of it in a file', async () => {
    const { by } = await runTeam(createWorkspace(), {
      agents: [shellAgent('loud', 'seq 1000000')],
      tasks: [task('a')],
    });
    assert.match(by.a.output, /^1\n2\n.*all of it is in \/.*\n1000000\n$/s);
    assert.ok(by.a.output.length < 1_000_000);
    assert.equal(
      fs.readFileSync(by.a.outputFile, 'utf8'),
      Array.from({ length: 1_000_000 }, (_, n) => `${n + 1}\n`).join(''),
    );
  });

  it('exits 130 on Ctrl-C with nothing left, and resume repeats no finished task', async () => {
    const workspace = createWorkspace();
    const agents = [
      shellAgent('counts', 'echo x >> count'),
      shellAgent('waits', '[ -e go ] || { touch waiting; sleep 600; }'),
    ];
    const file = writeTeam(workspace, {
      agents,
      tasks: [task('a', 'counts'), task('b', 'waits', { dependsOn: 'a' }), task('c', 'counts', { dependsOn: 'b' })],
    });
    const running = start(workspace, 'run', file, '--json');
    await until('the second task', () => workspace.has('waiting'));
    const started = descendantsOf(running.child.pid);
    running.child.kill('SIGINT');
    const { code, stdout } = await running.done;
    assert.equal(code, 130);
    assert.deepEqual(statusesOf(JSON.parse(stdout)), { a: 'completed', b: 'cancelled', c: 'cancelled' });
    assert.deepEqual(
      started.filter(({ pid }) => isRunning(pid)),
      [],
    );

    workspace.write('go', '');
    assert.equal((await cadre(workspace, 'resume')).code, 0);
    assert.equal(workspace.read('count'), 'x\nx\n');
    assert.equal((await cadre(workspace, 'resume')).code, 2);
  });

  it('marks a run as interrupted after SIGKILL, and resume finishes it', async () => {
    const workspace = createWorkspace();
    const agents = [
      shellAgent('counts', 'echo x >> count'),
      shellAgent('bad', 'echo y >> count; false'),
      shellAgent('waits', '[ -e go ] || { touch waiting; sleep 600; }'),
    ];
    const tasks = [
      task('a', 'counts'),
      task('f', 'bad'),
      task('g', 'counts', { dependsOn: ['f', 'b'] }),
      task('b', 'waits', { dependsOn: 'a', priority: 'low' }),
    ];
    const running = start(workspace, 'run', writeTeam(workspace, { maxConcurrency: 1, agents, tasks }));
    await until('the last task', () => workspace.has('waiting'));
    const started = descendantsOf(running.child.pid);
    running.child.kill('SIGKILL');
    await allGone(started.map(({ pid }) => pid));
    assert.match((await cadre(workspace, 'runs')).stdout, /team +interrupted +1\/4/);
    assert.deepEqual(await call(workspace, 'list_agents'), { agents: [] });

    workspace.write('go', '');
    const result = JSON.parse((await cadre(workspace, 'resume', '--json')).stdout);
    assert.deepEqual(statusesOf(result), { a: 'completed', f: 'failed', g: 'failed', b: 'completed' });
    assert.equal(workspace.read('count'), 'x\ny\n');
  });

  it('refuses a bad file with its name and line before anything starts, and exits 2', async () => {
    const workspace = createWorkspace();
    const file = writeTeam(workspace, {
      agents: [shellAgent('a', 'touch ran')],
      tasks: [task('plan'), task('code', 'a', { dependsOn: ['plna'] })],
    });
    const { code, stderr } = await cadre(workspace, 'run', file);
    assert.equal(code, 2);
    assert.match(stderr, /team.yaml:16: Task "code" depends on "plna".*Did you mean "plan"/);
    assert.equal(workspace.has('ran'), false);
    assert.match((await cadre(workspace, 'run', 'nope.yaml')).stderr, /There is no file/);
    assert.match(
      (await cadre(workspace, 'run', writeTeam(workspace, { agents: [shellAgent('a', 'true')] }))).stderr,
      /needs a goal/,
    );
    assert.equal((await cadre(workspace, 'runs')).stdout, 'No runs.\n');
  });

  it('draws a live line on a terminal', async () => {
    const workspace = createWorkspace();
    const file = writeTeam(workspace, {
      agents: [shellAgent('w', 'until [ -e go ]; do sleep 0.05; done')],
      tasks: [task('slow')],
    });
    const terminal = spawnPty(process.execPath, [CLI, 'run', file], { cwd: workspace.folder, env: workspace.env });
    let screen = '';
    terminal.onData((data) => (screen += data));
    const exited = new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode)));
    await until('the live line', () => /team · \d+ s · 0\/1 done · slow \(w\)/.test(screen));
    workspace.write('go', '');
    assert.equal(await exited, 0);
  });

  it('runs two teams with the same names at once under another host, with its own --permission', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'do a': [{ run: 'echo ran' }, { waitFor: 'go' }, { say: 'Done.' }] });
    await serve(workspace);
    const file = writeTeam(workspace, { agents: [{ name: 'coder', backend: 'scripted' }], tasks: [task('a')] });
    const both = [1, 2].map(() => start(workspace, 'run', file, '--permission', 'auto-approve'));
    await until('both to work', () => workspace.log().filter(({ waitsFor }) => waitsFor).length === 2);
    assert.deepEqual(
      (await call(workspace, 'list_agents')).agents.map(({ id }) => id),
      ['coder', 'coder-2'],
    );
    workspace.signal('go');
    for (const { done } of both) assert.deepEqual((await done).stdout, 'Done.\n');
    assert.deepEqual(
      workspace
        .log()
        .map(({ pid }) => pid)
        .filter(isRunning),
      [],
    );
  });
});
