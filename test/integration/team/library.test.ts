import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { Cadre, createAcpBackend, createProcessBackend } from '../../../src/index';
import { cadre as cli } from '../../support/cli';
import { isRunning } from '../../support/processes';
import { shellAgent, statusesOf, task } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const ROOT = path.resolve(__dirname, '../../..');
const run = promisify(execFile);

describe('the library', () => {
  const made = [];
  const shell = (line: string, more = {}) =>
    made[made.push(createProcessBackend({ command: 'sh', args: ['-c', line, 'sh'], ...more })) - 1];
  const acp = (workspace, more = {}) =>
    made[made.push(createAcpBackend({ ...workspace.backend, cwd: workspace.folder, ...more })) - 1];
  afterEach(() => Promise.all(made.splice(0).map((backend) => backend.dispose())));

  describe('a process backend', () => {
    it('takes the prompt on stdin, as an argument or not at all, after the system prompt', async () => {
      const line = 'printf "in=%s arg=%s" "$(cat)" "$1"';
      const outputs = await Promise.all(
        [undefined, 'argument', 'none'].map(
          async (input) => (await shell(line, { input, systemPrompt: 'S' }).run('a "b" $c')).output,
        ),
      );
      assert.deepEqual(outputs, ['in=S\n\na "b" $c arg=', 'in= arg=S\n\na "b" $c', 'in= arg=']);
      assert.match((await shell('true').run('')).error, /is empty/);
    });

    it('is a new process for each run, in its cwd, with its env over the inherited one', async () => {
      const { folder } = createWorkspace();
      const backend = shell('echo $$ $(pwd) $EXTRA $HOME; echo noise >&2', { cwd: folder, env: { EXTRA: 'x' } });
      const [first, second] = [
        await backend.run('x'.repeat(1_000_000)),
        await backend.run([{ role: 'user', content: 'b' }]),
      ];
      const { output, ...rest } = first;
      assert.equal(output.replace(/^\d+ /, ''), `${folder} x ${process.env.HOME}\n`);
      assert.notEqual(parseInt(output), parseInt(second.output));
      assert.deepEqual(rest, {
        success: true,
        toolCalls: [],
        tokenUsage: { input_tokens: 0, output_tokens: 0 },
        budgetExceeded: false,
        aborted: false,
      });
    });

    it('fails on a bad exit, a signal or a missing program, with the cause and no secret', async () => {
      assert.match(
        (await shell('echo "API_KEY=abc123xyz" >&2; exit 2').run('x')).error,
        /exited with code 2.\nAPI_KEY=\[redacted\]$/,
      );
      assert.match((await shell('kill -KILL $$').run('x')).error, /was ended by SIGKILL/);
      assert.match((await shell('', { command: 'no-such-program' }).run('x')).error, /not found on PATH/);
      assert.throws(() => createProcessBackend({ command: 'x', arg: [] }), /Did you mean "args"/);
    });

    it('streams, and ends its whole tree at an abort or when the stream is left', async () => {
      const line = 'setsid sleep 600 & echo $!; wait';
      const abort = new AbortController();
      let last;
      for await (const event of shell(line).stream('x', { signal: abort.signal })) {
        abort.abort();
        last = event.data;
      }
      assert.deepEqual([last.aborted, last.success, isRunning(parseInt(last.output))], [true, false, false]);
      for await (const { data } of shell(line).stream('x')) {
        last = data;
        break;
      }
      assert.equal(isRunning(parseInt(last)), false);
    });
  });

  describe('an ACP backend', () => {
    it('streams text and records tool calls, in one conversation, until it is disposed', async () => {
      const workspace = createWorkspace();
      workspace.script({ one: [{ say: 'A' }, { say: 'B ' }, { run: 'echo hi' }, { say: 'C' }, { tokens: [5, 2] }] });
      const backend = acp(workspace, { systemPrompt: 'Be brief.' });
      const events = [];
      for await (const event of backend.stream('one')) events.push(event);
      assert.deepEqual(
        events.filter(({ type }) => type === 'text').map(({ data }) => data),
        ['A', 'B ', 'C'],
      );
      const { output, toolCalls, tokenUsage } = events.at(-1).data;
      assert.deepEqual([output, tokenUsage], ['AB C', { input_tokens: 5, output_tokens: 2 }]);
      assert.deepEqual(
        toolCalls.map(({ input, output }) => [input.command, output.trim()]),
        [['echo hi', 'hi']],
      );
      await backend.run('two');
      assert.deepEqual(
        workspace.log().flatMap((event) => event.systemPrompt ?? event.prompt ?? []),
        ['Be brief.', 'one', 'two'],
      );
      await backend.dispose();
      assert.equal(isRunning(workspace.log()[0].pid), false);
    });

    it('rejects, or asks a function', async () => {
      const workspace = createWorkspace();
      workspace.script({ act: [{ run: 'touch a' }, { write: 'b', text: '' }] });
      await acp(workspace, { permission: 'reject' }).run('act');
      assert.deepEqual(['a', 'b'].filter(workspace.has), []);
      const asked = [];
      await acp(workspace, { permission: async (request) => asked.push(request) && request.kind === 'edit' }).run(
        'act',
      );
      assert.deepEqual(['a', 'b'].filter(workspace.has), ['b']);
      assert.deepEqual(asked[0], {
        title: 'touch a',
        kind: 'execute',
        optionKinds: ['allow_once', 'allow_always', 'reject_once'],
      });
    });

    it('gives what was said so far at an abort', async () => {
      const workspace = createWorkspace();
      workspace.script({ hold: [{ say: 'So far' }, { waitFor: 'never' }] });
      const abort = new AbortController();
      const running = acp(workspace).run('hold', { signal: abort.signal });
      await workspace.waiting('ea', 'never');
      abort.abort();
      const { aborted, output } = await running;
      assert.deepEqual([aborted, output], [true, 'So far']);
    });
  });

  describe('Cadre', () => {
    it('runs one graph over a function, a process and an ACP agent with a permission function', async () => {
      const workspace = createWorkspace();
      workspace.script({ PLAN: [{ run: 'touch yes' }, { run: 'touch no' }, { say: 'coded' }] });
      const cadre = new Cadre({ cwd: workspace.folder });
      const team = cadre.createTeam('mixed', {
        agents: [
          {
            name: 'planner',
            systemPrompt: 'Plan.',
            backend: {
              run: (prompt) => ({
                output: prompt.toUpperCase(),
                tokenUsage: { input_tokens: 3, output_tokens: 1 },
                costUsd: 0.5,
              }),
            },
          },
          { name: 'coder', backend: { ...workspace.backend, permission: ({ title }) => title === 'touch yes' } },
          { name: 'reviewer', backend: shell('tail -1') },
          { name: 'thrower', backend: { run: () => Promise.reject(new Error('out of ideas')) } },
        ],
      });
      const seen = new Set();
      const tasks = [
        task('plan', 'planner'),
        task('code', 'coder', { dependsOn: ['plan'] }),
        task('review', 'reviewer', { dependsOn: ['code'] }),
        task('other', 'thrower'),
      ];
      const result = await cadre.runTasks(team, tasks, {
        onProgress: (message) => message.tasks.forEach(({ id, status }) => seen.add(`${id} ${status}`)),
      });
      assert.deepEqual(
        result.tasks.map(({ output, error }) => error ?? output),
        ['PLAN.\n\nDO PLAN', 'coded', 'coded', 'out of ideas'],
      );
      assert.deepEqual(
        [result.tokenUsage.input_tokens, result.costUsd, ['yes', 'no'].filter(workspace.has)],
        [3, 0.5, ['yes']],
      );
      assert.ok(seen.has('code running') && seen.has('review completed'));
      assert.deepEqual(
        workspace
          .log()
          .map(({ pid }) => pid)
          .filter(isRunning),
        [],
      );
    });

    it('plans with any backend, runs one agent, and checks a team when it is made', async () => {
      const cadre = new Cadre({ cwd: createWorkspace().folder });
      const coordinator = {
        backend: { run: (prompt) => (prompt.startsWith('Plan') ? JSON.stringify([task('a', 'w')]) : 'Answered.') },
      };
      const team = cadre.createTeam({ coordinator, agents: [shellAgent('w', 'head -1')] });
      const { output, tasks } = await cadre.runTeam(team, 'the goal');
      assert.deepEqual([output, tasks[0].output], ['Answered.', 'do a\n']);
      assert.equal((await cadre.runAgent(shellAgent('w', 'cat'), 'echo')).output, 'echo');
      assert.throws(
        () => cadre.createTeam('t', { agents: [{ name: 'a', sytemPrompt: '' }] }),
        /Did you mean "systemPrompt"/,
      );
      await assert.rejects(cadre.runTasks(team, [task('a', 'w', { dependsOn: ['a'] })]), /cycle/);
    });

    it("cancels at a signal, and takes no folder's lock", async () => {
      const workspace = createWorkspace();
      const abort = new AbortController();
      const running = new Cadre({ cwd: workspace.folder }).runTasks(
        { agents: [shellAgent('w', 'touch began; sleep 600')] },
        [task('a'), task('b')],
        { signal: abort.signal },
      );
      await until('the task', () => workspace.has('began'));
      assert.equal((await cli(workspace, 'runs')).stdout, 'No runs.\n');
      abort.abort();
      assert.deepEqual(statusesOf(await running), { a: 'cancelled', b: 'cancelled' });
    });
  });

  describe('as a package', () => {
    it('runs its examples', async () => {
      const workspace = createWorkspace();
      const options = { cwd: workspace.folder, env: workspace.env };
      assert.equal(
        (await run(process.execPath, [`${ROOT}/examples/library/process.mjs`], options)).stdout,
        'HELLO\n25\n',
      );
      const { command, args } = workspace.backend;
      assert.equal(
        (await run(process.execPath, [`${ROOT}/examples/library/acp.mjs`, 'hi', command, ...args], options)).stdout,
        'Noted.',
      );

      fs.cpSync(`${ROOT}/examples/project`, workspace.folder, { recursive: true });
      const git = (...args: string[]) => run('git', args, { cwd: workspace.folder, env: workspace.env });
      await git('add', '.');
      await git('-c', 'user.name=User', '-c', 'user.email=user@example.invalid', 'commit', '-qm', 'Add the example');
      const { code, stdout, stderr } = await cli(workspace, 'run', '.cadre/teams/keyless.yaml');
      assert.deepEqual([code, stdout.split('\n').at(-2)], [0, '- All 7 tests pass.']);
      assert.match(stderr, /\[examples] failed[^]*attempt 2[^]*is ready[^]*^Verified/m);
      assert.ok(!workspace.has('API.md'));
      assert.equal((await cli(workspace, 'land', /^Goal (\S+)/m.exec(stderr)[1])).code, 0);
      assert.match(workspace.read('API.md'), /## slugify\(title\)/);
      assert.equal((await git('log', '--first-parent', '--format=%an')).stdout, 'Cadre\nCadre\nUser\n');
    });
  });
});
