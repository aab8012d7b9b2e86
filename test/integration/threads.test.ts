import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { claimWorktrees, worktreesIn } from '../../src/changes/owner';
import { stateDirOf } from '../../src/store/layout';
import { cadre, endCommands, start } from '../support/cli';
import { closeHosts, host, spawn } from '../support/host';
import { task } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('several askers of one EA', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('each get their own answer, whether they wait in line or for a worker, and Ctrl-C stops only one', async () => {
    const workspace = createWorkspace();
    workspace.script({
      slow: [spawn('w', 'dig'), spawn('x', 'idle about'), { waitFor: 'line' }],
      dig: [{ waitFor: 'dug' }, { say: 'GOLD' }],
      GOLD: [{ say: 'Found gold.' }],
      second: [{ say: 'Two.' }],
      third: [{ say: 'Three.' }],
      regret: [spawn('r', 'loiter')],
      loiter: [{ waitFor: 'never' }],
    });
    const window = await host(workspace);
    const slow = start(workspace, 'ask', 'slow');
    await workspace.waiting('ea', 'line');
    const [second, third, regret] = ['second', 'third', 'regret'].map((text) => start(workspace, 'ask', text));
    await until(
      'all to wait in line',
      () => window.agent('ea').queued.filter(({ from }) => from.kind === 'user').length === 3,
    );
    workspace.signal('line');
    assert.deepEqual([(await second.done).stdout, (await third.done).stdout], ['Two.\n', 'Three.\n']);

    await workspace.waiting('r', 'never');
    regret.child.kill('SIGINT');
    assert.equal((await regret.done).code, 130);
    await window.becomes('r', 'idle');
    workspace.signal('dug');
    assert.equal((await slow.done).stdout, 'Found gold.\n');
  });

  it('keep a team run, a reminder and the reason for a denial on the thread that led to them', async () => {
    const workspace = createWorkspace();
    const team = { agents: [{ name: 'm', backend: 'scripted' }], tasks: [task('t', 'm')] };
    workspace.script({
      begin: [{ run: 'touch it' }],
      'use a team': [{ call: 'run_team', args: { team } }],
      'get_run has': [
        { call: 'schedule_event', args: { receiver: 'ea', payload: 'ping', delay_seconds: 0 } },
        { say: 'Ran.' },
      ],
    });
    const window = await host(workspace);
    await window.call('send_on_thread', { name: 'ea', thread: 'mine', text: 'begin' });
    await window.call('answer_request', { id: (await window.request('ea')).id, answer: 'deny', reason: 'use a team' });
    await until('the reminder', () => workspace.prompts('ea').some((prompt) => prompt.includes('ping')));
    assert.equal((await window.call('await_answer', { thread: 'mine', only_thread: true })).output, 'Ran.');
    await window.ask('on no thread');
    const threads = (await window.chat('ea')).flatMap((entry) => (entry.kind === 'mail' ? [entry.thread] : []));
    assert.deepEqual(threads, ['mine', 'mine', 'mine', 'mine', undefined]);
  });
});

describe('the folder of a command', () => {
  afterEach(closeHosts);

  it('is, in a worktree, the folder that owns it', async () => {
    const workspace = createWorkspace();
    const stateDir = stateDirOf(workspace.home, workspace.folder);
    const folder = path.join(worktreesIn(stateDir), 'w', 'src');
    await claimWorktrees(stateDir, workspace.folder);
    fs.mkdirSync(folder, { recursive: true });
    await (await host(workspace)).call('create_ea', { name: 'Owner' });
    assert.match((await cadre({ ...workspace, folder }, 'ea', 'list')).stdout, /Owner/);
  });

  it('is, inside an agent, that of the agent, and --cwd is refused for any other', async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    workspace.script({ look: [{ run: 'cadre list --cwd .' }, { run: `cadre list --cwd ${workspace.stage}` }] });
    await (await host(workspace)).ask('look');
    const [own, other] = workspace.tools('ea').map(({ result }) => result);
    assert.deepEqual([own.exitCode, other.exitCode], [0, 2]);
    assert.match(other.output, /--cwd cannot name \S+stage: this command runs as an agent of \S+project/);
  });
});
