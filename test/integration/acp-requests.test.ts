import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { UNKNOWN_COMMAND } from '../../src/permissions/action';
import { judge } from '../../src/permissions/verdict';
import { faultOf } from '../support/acp-host';
import { unrulyAgents, type Unruly } from '../support/acp-unruly';
import { isRunning } from '../support/processes';
import { until } from '../support/until';

const options = ['allow_always', 'allow_once', 'reject_always', 'reject_once'].map((kind) => ({
  kind,
  name: kind,
  optionId: `id-${kind}`,
}));
const request = (method: string, params = {}) => ({ request: [method, params] });
const permission = (call: object) =>
  request('session/request_permission', { toolCall: { toolCallId: 'c', ...call }, options });
const begin = (call: object) => ({ update: { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'Call', ...call } });
const change = (call: object) => ({ update: { sessionUpdate: 'tool_call_update', toolCallId: 'c', ...call } });
const text = (words: string) => [{ type: 'content', content: { type: 'text', text: words } }];
const chosen = (kind: string) => ({ outcome: { outcome: 'selected', optionId: `id-${kind}` } });
const deny = () => ({ allowed: false, reason: 'Not today.' }) as const;
const actions = (agent: Unruly) => agent.questions.map(({ action }) => action);
const untilAborted = (_: unknown, signal: AbortSignal) =>
  new Promise<ReturnType<typeof deny>>((resolve) => signal.addEventListener('abort', () => resolve(deny())));

describe("an ACP agent's permission requests", () => {
  const unruly = unrulyAgents();

  it('are made up of all the updates of their call, and answered for once only', async () => {
    const agent = unruly();
    await agent.turn([
      begin({ kind: 'execute' }),
      change({ rawInput: { command: 'npm test', cwd: 'app' } }),
      permission({}),
    ]);
    agent.answer = deny;
    const content = [{ type: 'diff', path: 'a.txt', oldText: 'a', newText: 'b' }];
    await agent.turn([begin({ toolCallId: 'e', kind: 'edit', content }), permission({ toolCallId: 'e' })]);
    const file = path.join(agent.cwd, 'a.txt');
    const optionKinds = options.map(({ kind }) => kind);
    const asked = (toolKind: string) => ({ title: 'Call', toolKind, optionKinds, losesReason: true });
    assert.deepEqual(agent.questions, [
      { ...asked('execute'), action: { kind: 'command', command: 'npm test', cwd: path.join(agent.cwd, 'app') } },
      {
        ...asked('edit'),
        action: { kind: 'edit', paths: [file] },
        diffs: [{ path: file, oldText: 'a', newText: 'b' }],
      },
    ]);
    assert.deepEqual(agent.replies, [chosen('allow_once'), chosen('reject_once')]);
  });

  it('carry the plan that their call was announced with', async () => {
    const agent = unruly();
    await agent.turn([begin({ kind: 'switch_mode', rawInput: { plan: '# The plan' } }), permission({ rawInput: {} })]);
    assert.equal(agent.questions[0].detail, '# The plan');
  });

  it('never pass a title off as the command', async () => {
    const agent = unruly();
    await agent.turn([permission({ kind: 'execute', title: 'git status' })]);
    const action = { kind: 'command', command: UNKNOWN_COMMAND, cwd: agent.cwd } as const;
    assert.deepEqual(actions(agent), [action]);
    const place = { folder: agent.cwd, workdir: agent.cwd, resolve: (file: string) => file };
    const allowing = judge({ default: 'ask', allow: ['git status'], deny: [], grants: [] }, action, place);
    assert.deepEqual(allowing.kind === 'ask' && allowing.grants, []);
    assert.equal(judge({ default: 'auto-approve', allow: [], deny: ['rm *'], grants: [] }, action, place).kind, 'ask');
  });

  it('do not inherit from an earlier call of the same id', async () => {
    const agent = unruly();
    await agent.turn([begin({ kind: 'execute', rawInput: { command: 'ls' }, status: 'completed' })]);
    await agent.turn([permission({ kind: 'execute', title: 'Something else' })]);
    assert.deepEqual(actions(agent), [{ kind: 'command', command: UNKNOWN_COMMAND, cwd: agent.cwd }]);
  });

  it("are approved for Cadre's own tools, but not for a command that is titled like one", async () => {
    const agent = unruly();
    await agent.open({ mcp: { name: 'cadre', command: 'cadre', args: [], env: {}, connected: Promise.resolve() } });
    agent.answer = deny;
    const name = 'mcp__cadre__spawn_agent';
    await agent.turn([
      permission({ name, title: 'Spawning', rawInput: { name: 'ada' } }),
      permission({ toolCallId: 'd', kind: 'execute', title: name, rawInput: { command: name } }),
    ]);
    assert.deepEqual(agent.replies, [chosen('allow_once'), chosen('reject_once')]);
    assert.deepEqual([agent.cards[0]?.title, agent.cards[0]?.rawInput], ['cadre: spawn_agent', { name: 'ada' }]);
  });

  it('are withdrawn when the turn is cancelled', async () => {
    const agent = unruly({}, { timeouts: { cancelMs: 30_000 } });
    agent.answer = untilAborted;
    const stop = new AbortController();
    const result = agent.turn([permission({ title: 'May I?' })], stop.signal);
    await until('the question', () => agent.questions.length);
    stop.abort();
    assert.equal((await result).stopReason, 'cancelled');
    assert.deepEqual(agent.replies, [{ outcome: { outcome: 'cancelled' } }]);
  });

  it('are withdrawn when the agent cancels the turn by itself', async () => {
    const agent = unruly();
    agent.answer = untilAborted;
    const params = { sessionId: 'unruly', toolCall: { toolCallId: 'c' }, options };
    const unawaited = { jsonrpc: '2.0', id: 'q', method: 'session/request_permission', params };
    const steps = [{ stdout: `${JSON.stringify(unawaited)}\n` }, { result: { stopReason: 'cancelled' } }];
    assert.equal((await agent.turn(steps)).stopReason, 'cancelled');
    assert.deepEqual(await until('the answer', () => agent.replies[0]), { outcome: { outcome: 'cancelled' } });
  });

  it('are withdrawn when the agent dies', async () => {
    const agent = unruly();
    let withdrawn: Promise<unknown> | undefined;
    agent.answer = (question, signal) => (withdrawn = untilAborted(question, signal));
    const result = faultOf(agent.turn([permission({ title: 'May I?' })]));
    await until('the question', () => agent.questions.length);
    await agent.children[0]?.end();
    assert.equal((await result).kind, 'crashed');
    await withdrawn;
  });
});

describe("an ACP agent's own commands", () => {
  const unruly = unrulyAgents();
  const command = begin({
    kind: 'execute',
    status: 'in_progress',
    rawInput: { command: ['bash', '-lc', 'make all'] },
    content: text('Builds it'),
  });
  const ways = {
    pieces: [
      change({ _meta: { terminal_output: { data: 'one\n' } } }),
      change({ _meta: { terminal_output_delta: { data: 'two\n' } } }),
      change({ status: 'completed', content: text('one\ntwo\n') }),
    ],
    'growing copies': [
      change({ content: text('one\n') }),
      change({ content: text('one\ntwo\n') }),
      change({ status: 'completed', content: text('one\ntwo\n') }),
    ],
    'one copy at the end': [change({ status: 'failed', content: text('one\ntwo\n') })],
  };

  for (const [way, steps] of Object.entries(ways)) {
    it(`show their output once when it comes as ${way}`, async () => {
      const agent = unruly();
      await agent.turn([command, ...steps]);
      assert.equal(agent.terminal, '$ make all\none\ntwo\n');
      assert.equal(agent.output, 'one\ntwo\n');
      assert.equal(Reflect.get(Object(agent.cards[0]?.rawInput), 'command'), 'make all');
      assert.equal(agent.cards[0]?.content, undefined);
    });
  }

  it('go on from a copy that has lost its start', async () => {
    const agent = unruly();
    const lines = Array.from({ length: 300 }, (_, n) => `line ${n}\n`);
    const copies = [lines.slice(0, 200).join(''), `...\n${lines.slice(100).join('')}`];
    await agent.turn([command, ...copies.map((copy) => change({ content: text(copy) }))]);
    assert.equal(agent.output, lines.join(''));
  });

  it('stay out of the terminal if they are denied', async () => {
    const agent = unruly();
    agent.answer = deny;
    await agent.turn([command, permission({}), change({ status: 'failed', content: text('Refused') })]);
    assert.equal(agent.terminal, '');
    assert.deepEqual(agent.cards[0]?.content, text('Refused'));
  });
});

describe('the files that Cadre reads and writes for an ACP agent', () => {
  const unruly = unrulyAgents();

  it('are read through the gate, with unsaved changes, by line', async () => {
    const agent = unruly();
    const file = path.join(agent.cwd, 'a.txt');
    agent.buffers.set(file, 'one\r\ntwo\r\nthree');
    const read = (params: object) => request('fs/read_text_file', { path: file, ...params });
    await agent.turn([read({}), read({ line: 2, limit: 1 }), read({ path: `${file}.missing` })]);
    assert.deepEqual(agent.replies.slice(0, 2), [{ content: 'one\r\ntwo\r\nthree' }, { content: 'two\r\n' }]);
    assert.equal(agent.replies[2]?.code, -32002);
    assert.deepEqual(actions(agent)[0], { kind: 'read', paths: [file] });
  });

  it('stay as they are when a write is denied, and the agent hears why', async () => {
    const agent = unruly();
    agent.answer = deny;
    const file = path.join(agent.cwd, 'a.txt');
    fs.writeFileSync(file, 'old');
    await agent.turn([request('fs/write_text_file', { path: file, content: 'new' })]);
    assert.deepEqual(agent.questions[0]?.diffs, [{ path: file, oldText: 'old', newText: 'new' }]);
    assert.match(String(agent.replies[0]?.message), /Not today/);
    assert.equal(fs.readFileSync(file, 'utf8'), 'old');
  });

  it('are written once without a second question after an approval', async () => {
    const agent = unruly();
    const [file, other] = [path.join(agent.cwd, 'a.txt'), path.join(agent.cwd, 'b.txt')];
    const write = (to: string) => request('fs/write_text_file', { path: to, content: 'new' });
    await agent.turn([
      permission({ kind: 'edit', locations: [{ path: file }] }),
      write(other),
      write(file),
      write(file),
    ]);
    assert.deepEqual(
      agent.questions.map(({ title }) => title),
      ['Use a tool', 'Write b.txt', 'Write a.txt'],
    );
    assert.equal(fs.readFileSync(file, 'utf8'), 'new');
  });
});

describe('the commands that Cadre runs for an ACP agent', () => {
  const unruly = unrulyAgents();
  const finish = [request('terminal/wait_for_exit'), request('terminal/output')];
  const linger = (agent: Unruly) => [
    request('terminal/create', { command: 'echo $$ > pid.tmp; mv pid.tmp pid; exec tail -f /dev/null' }),
    { awaitFile: path.join(agent.cwd, 'pid') },
  ];
  const pidOf = (agent: Unruly) => Number(fs.readFileSync(path.join(agent.cwd, 'pid'), 'utf8'));

  it('are shell lines if they have no arguments, with exact output and exit code', async () => {
    const agent = unruly();
    const command = 'echo one; printf two; exit 3';
    const embed = begin({ kind: 'execute', content: [{ type: 'terminal', terminalId: '$terminal' }] });
    const echo = change({ status: 'failed', content: text('one\ntwo') });
    await agent.turn([request('terminal/create', { command }), embed, ...finish, echo]);
    assert.deepEqual(agent.replies[2], {
      output: 'one\ntwo',
      truncated: false,
      exitStatus: { exitCode: 3, signal: null },
    });
    assert.equal(agent.terminal, `$ ${command}\none\ntwo`);
    assert.equal(agent.output, 'one\ntwo');
  });

  it('pass arguments unchanged, and show the gate their variables', async () => {
    const agent = unruly();
    await agent.turn([
      request('terminal/create', { command: 'printf', args: ['%s', 'a&b $HOME'] }),
      ...finish,
      request('terminal/create', { command: 'printenv X', env: [{ name: 'X', value: 'y z' }] }),
      ...finish,
    ]);
    assert.deepEqual(
      [agent.replies[2], agent.replies[5]].map((reply) => Reflect.get(Object(reply), 'output')),
      ['a&b $HOME', 'y z\n'],
    );
    assert.deepEqual(
      actions(agent).map((action) => action.kind === 'command' && action.command),
      ["printf %s 'a&b $HOME'", "X='y z' printenv X"],
    );
  });

  it('keep the end of their output, cut between characters', async () => {
    const agent = unruly();
    await agent.turn([request('terminal/create', { command: 'printf aééé', outputByteLimit: 5 }), ...finish]);
    assert.deepEqual(agent.replies[2], { output: 'éé', truncated: true, exitStatus: { exitCode: 0, signal: null } });
  });

  it('are not asked about twice, nor announced twice', async () => {
    const agent = unruly();
    await agent.turn([
      permission({ kind: 'execute', rawInput: { command: 'echo hi' } }),
      request('terminal/create', { command: 'bash', args: ['-c', 'echo hi'] }),
      ...finish,
      change({ status: 'completed', content: text('hi\n') }),
    ]);
    assert.deepEqual([agent.questions.length, agent.terminal, agent.output], [1, '$ echo hi\nhi\n', 'hi\n']);
  });

  it('are asked about if they differ from what was approved', async () => {
    const agent = unruly();
    agent.answer = ({ title }) => (title === 'touch ran' ? deny() : { allowed: true });
    const approval = permission({ kind: 'execute', rawInput: { command: 'echo hi' } });
    await agent.turn([approval, request('terminal/create', { command: 'touch ran' })]);
    assert.match(String(agent.replies[1]?.message), /Not today/);
    assert.deepEqual([fs.readdirSync(agent.cwd), agent.terminal], [[], '']);
  });

  it('can be read after a kill, and no more after a release', async () => {
    const agent = unruly();
    const output = request('terminal/output');
    await agent.turn([...linger(agent), request('terminal/kill'), output, request('terminal/release'), output]);
    assert.ok(!isRunning(pidOf(agent)));
    assert.ok('exitStatus' in Object(agent.replies[2]));
    assert.equal(agent.replies[4]?.code, -32002);
  });

  it('end when their turn is cancelled', async () => {
    const agent = unruly();
    const stop = new AbortController();
    const result = agent.turn([...linger(agent), { say: 'running' }, ...finish], stop.signal);
    await until('the command', () => agent.said);
    stop.abort();
    await result;
    assert.ok(!isRunning(pidOf(agent)));
  });

  it('outlive their turn but not the conversation', async () => {
    const agent = unruly();
    await agent.turn(linger(agent));
    assert.ok(isRunning(pidOf(agent)));
    await agent.opened[0]?.dispose();
    assert.ok(!isRunning(pidOf(agent)));
  });
});
