import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { claimWorktrees, worktreesIn } from '../../src/changes/owner';
import { stateDirOf } from '../../src/store/layout';
import { cadre, endCommands, start } from '../support/cli';
import { closeHosts, host, spawn } from '../support/host';
import { allGone } from '../support/processes';
import { task } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';

/** The prompts that each of the EA's processes got. */
function conversationsIn(workspace: Workspace): string[][] {
  const prompts = workspace.log('ea').filter(({ prompt }) => prompt);
  const pids = [...new Set(prompts.map(({ pid }) => pid))];
  return pids.map((each) => prompts.filter(({ pid }) => pid === each).map(({ prompt }) => prompt));
}

describe('several askers of one EA', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('are in a turn at the same time, hear only their own workers, and Ctrl-C stops only one', async () => {
    const workspace = createWorkspace();
    workspace.script({
      slow: [spawn('w', 'dig'), { waitFor: 'line' }],
      dig: [{ waitFor: 'dug' }, { say: 'GOLD' }],
      GOLD: [{ call: 'kill_agent', args: { name: 'w' } }, { say: 'Found gold.' }],
      second: [{ say: 'Two.' }],
      regret: [spawn('r', 'loiter')],
      loiter: [{ waitFor: 'never' }],
    });
    const window = await host(workspace);
    const slow = start(workspace, 'ask', 'slow');
    await workspace.waiting('ea', 'line');
    const [second, regret] = ['second', 'regret'].map((text) => start(workspace, 'ask', text));
    assert.equal((await second.done).stdout, 'Two.\n');

    await workspace.waiting('r', 'never');
    const { agents } = await window.call('list_agents', {});
    assert.deepEqual(
      agents.map(({ id, parent }) => `${id} under ${parent}`),
      ['w under ea', 'r under ea'],
    );
    regret.child.kill('SIGINT');
    assert.equal((await regret.done).code, 130);
    await window.becomes('r', 'idle');
    for (const signal of ['line', 'dug']) workspace.signal(signal);
    assert.equal((await slow.done).stdout, 'Found gold.\n');
    assert.deepEqual(conversationsIn(workspace).sort(), [['regret'], ['second'], ['slow', '[Report from w]\nGOLD']]);
    assert.deepEqual(workspace.tools('ea').at(-1).result.killed, ['w']);
    assert.match(JSON.stringify(await window.chat('ea')), /slow.*Found gold/);
    assert.deepEqual(await window.chat('#0'), []);
  });

  it('leave the work of the main chat running when one of them presses Ctrl-C', async () => {
    const workspace = createWorkspace();
    workspace.script({ mine: [{ waitFor: 'go' }, { say: 'Finished.' }], regret: [{ waitFor: 'never' }] });
    const window = await host(workspace);
    await window.call('send_input', { name: 'ea', text: 'mine' });
    await workspace.waiting('ea', 'go');
    const regret = start(workspace, 'ask', 'regret');
    await workspace.waiting('ea', 'never');
    regret.child.kill('SIGINT');
    assert.match((await regret.done).stderr, /Other goals keep running/);
    workspace.signal('go');
    await window.settle();
    assert.match(JSON.stringify(await window.chat('#0')), /Finished\./);
  });

  it('go on in their own conversations after a restart, on the backend and the model that they began with', async () => {
    const workspace = createWorkspace();
    workspace.configure({ backends: { other: workspace.backend } });
    let window = await host(workspace);
    const ask = async (thread: string, text: string, model?: string) => {
      const { agent } = await window.call('send_on_thread', { name: 'ea', thread, text, model });
      assert.equal((await window.call('await_answer', { thread })).output, 'Noted.');
      return agent;
    };
    await window.call('write_notes', { notes: 'Prefer tabs.' });
    const first = await ask('a', 'Remember 42', 'thorough');
    assert.match(workspace.log().find(({ prompt }) => prompt).preface, /Prefer tabs/);
    await window.call('set_backend', { backend: 'other' });
    await window.close();

    window = await host(workspace);
    const second = await ask('b', 'Something else');
    assert.equal(await ask('a', 'What was it?'), first);
    assert.deepEqual(
      workspace.log().flatMap(({ opened, model }) => opened ?? model ?? []),
      ['new', 'thorough', 'new', 'loaded', 'thorough'],
    );
    assert.deepEqual(
      [first, second].map((key) => window.mirror.agents.get(key).backend),
      ['scripted', 'other'],
    );
    assert.deepEqual((await window.call('list_thread_history', {})).threads, [
      { thread: 'b', agent: second, title: 'Something else' },
      { thread: 'a', agent: first, title: 'Remember 42' },
    ]);

    const { id } = await window.call('create_ea', { name: 'Heir' });
    assert.equal((await window.call('delete_ea', { ea_id: 0 })).agents_killed, 0);
    await allGone(workspace.log().map(({ pid }) => pid));
    await until('its threads to go', () => [...window.mirror.agents.values()].every(({ ea }) => ea === id));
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
    const { agent } = await window.call('send_on_thread', { name: 'ea', thread: 'mine', text: 'begin' });
    await window.call('answer_request', { id: (await window.request('ea')).id, answer: 'deny', reason: 'use a team' });
    await until('the reminder', () => workspace.prompts('ea').some((prompt) => prompt.includes('ping')));
    assert.equal((await window.call('await_answer', { thread: 'mine', only_thread: true })).output, 'Ran.');
    await window.ask('on no thread');
    const threadsIn = async (name: string) =>
      (await window.chat(name)).flatMap((entry) => (entry.kind === 'mail' ? [entry.thread] : []));
    assert.deepEqual(await threadsIn(`#${agent}`), ['mine', 'mine', 'mine', 'mine']);
    assert.deepEqual(await threadsIn('ea'), [undefined]);
  });

  it('are answered in the main chat, one at a time, if they were stored with no agent of their own', async () => {
    const workspace = createWorkspace();
    workspace.script({ first: [{ say: 'One.' }], second: [{ say: 'Two.' }] });
    const lines = ['first', 'second'].map((text) => {
      const mail = { id: text, from: { kind: 'user' }, purpose: 'message', text, thread: text };
      return { at: 1, org: { kind: 'mailed', key: 0, mail } };
    });
    const stateDir = stateDirOf(workspace.home, workspace.folder);
    fs.mkdirSync(stateDir, { recursive: true });
    const journal = [{ format: 2 }, ...lines].map((line) => `${JSON.stringify(line)}\n`).join('');
    fs.writeFileSync(path.join(stateDir, 'journal.jsonl'), journal);
    const window = await host(workspace);
    await window.call('resume_interrupted', {});
    const answers = await Promise.all(['first', 'second'].map((thread) => window.call('await_answer', { thread })));
    assert.deepEqual(
      answers.map(({ output }) => output),
      ['One.', 'Two.'],
    );
    assert.deepEqual(conversationsIn(workspace), [['first', 'second']]);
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
