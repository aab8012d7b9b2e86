import assert from 'node:assert/strict';
import { faultOf } from '../support/acp-host';
import { unrulyAgents } from '../support/acp-unruly';
import { isRunning } from '../support/processes';
import { until } from '../support/until';

const used = (tokens: number) => ({ update: { sessionUpdate: 'usage_update', used: tokens, size: 1000 } });
const server = (connected: Promise<void>) => ({
  name: 'cadre',
  command: 'cadre',
  args: ['mcp-server'],
  env: { CADRE_AGENT: 'token' },
  connected,
});

describe('a turn of an ACP agent', () => {
  const unruly = unrulyAgents();

  it('delivers every update, in order, before it resolves', async () => {
    const agent = unruly();
    const words = Array.from({ length: 2000 }, (_, n) => `${n} `);
    assert.deepEqual(await agent.turn(words.map((say) => ({ say }))), { stopReason: 'end_turn' });
    assert.equal(agent.said, words.join(''));
  });

  it('keeps text in order with the other updates that arrive in the same write', async () => {
    const agent = unruly();
    const chunk = (text: string) => ({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
    const updates = Array.from({ length: 300 }, (_, n) => (n % 7 === 3 ? used(n).update : chunk(`${n} `)));
    const lines = updates.map((update) =>
      JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 'any', update } }),
    );
    await agent.turn([{ stdout: `${lines.join('\n')}\n` }]);
    assert.deepEqual(agent.updates.slice(-updates.length), updates);
  });

  it('goes on through log text, split characters, and unknown notifications and requests', async () => {
    const agent = unruly({ on: { initialize: [{ stdout: 'Starting…\n{"level":"info"}\nready> ' }] } });
    await agent.turn([
      { stdout: 'no newline {"id": 3} ' },
      { say: 'a' },
      { trickle: 'é😀' },
      { stdout: '{"jsonrpc":"2.0","method":"_vendor/news","params":{}}\n' },
      { request: ['_vendor/question'] },
      { say: 'z' },
    ]);
    assert.equal(agent.said, 'aé😀z');
    assert.deepEqual(
      agent.replies.map((reply) => reply?.code),
      [-32601],
    );
  });

  it('still delivers what arrives after its end', async () => {
    const agent = unruly();
    await agent.turn([{ result: { stopReason: 'end_turn' } }, { say: 'late' }]);
    assert.equal(await until('the late text', () => agent.said), 'late');
  });

  it('keeps the text, exit code and redacted stderr of an agent that dies', async () => {
    const agent = unruly();
    const key = `sk-ant-${'a1B2'.repeat(10)}`;
    const steps = [{ say: 'half' }, { stderr: `${'noise\n'.repeat(9000)}bad key ${key}, giving up` }, { exit: 7 }];
    const fault = await faultOf(agent.turn(steps));
    assert.equal(agent.said, 'half');
    assert.equal(fault.kind, 'crashed');
    assert.match(fault.message, /^Unruly exited with code 7\.[^]*giving up$/);
    assert.ok(!fault.message.includes(key) && fault.message.length < 2500);
    await agent.opened[0]?.ended;
    await agent.open();
    assert.equal((await agent.turn([])).stopReason, 'end_turn');
  });

  it('notices a death though a child holds the pipes, and ends that child', async () => {
    const agent = unruly();
    assert.equal((await faultOf(agent.turn([{ child: true }, { exit: 1 }]))).kind, 'crashed');
    await until('the child to end', () => !isRunning(Number(agent.said)));
  });

  it("fails with the agent's error and its details, and the conversation goes on", async () => {
    const agent = unruly();
    const error = { code: -32603, message: 'Internal error', data: { details: 'quota used up' } };
    assert.deepEqual(await faultOf(agent.turn([{ error }])), {
      kind: 'failed',
      message: 'Unruly: Internal error: quota used up',
    });
    assert.equal((await agent.turn([{ result: { stopReason: 'max_tokens' } }])).stopReason, 'max_tokens');
  });

  it('is cancelled without ending an agent that obeys, even by an error', async () => {
    const agent = unruly({}, { timeouts: { cancelMs: 30_000 } });
    const stop = new AbortController();
    const steps = [{ say: 'working' }, { awaitCancel: true }, { error: { code: -32603, message: 'Aborted' } }];
    const result = agent.turn(steps, stop.signal);
    await until('work', () => agent.said);
    stop.abort();
    assert.equal((await result).stopReason, 'cancelled');
    assert.equal((await agent.turn([])).stopReason, 'end_turn');
  });

  it('is cancelled by force if the agent ignores that', async () => {
    const agent = unruly({}, { timeouts: { cancelMs: 50 } });
    const stop = new AbortController();
    const result = agent.turn([{ say: 'working' }, { hang: true }], stop.signal);
    await until('work', () => agent.said);
    stop.abort();
    assert.equal((await result).stopReason, 'cancelled');
    assert.ok(agent.children.every(({ pid }) => !isRunning(pid)));
  });

  it('sends nothing if it is cancelled from the start', async () => {
    const agent = unruly();
    assert.equal((await agent.turn([], AbortSignal.abort())).stopReason, 'cancelled');
    assert.deepEqual(agent.sent('session/prompt'), []);
  });

  it("counts the response's usage, or else the growth of the context", async () => {
    const agent = unruly({ capabilities: { loadSession: true } });
    await agent.open({ resume: { id: 'unruly', contextUsed: 100 } });
    assert.deepEqual((await agent.turn([used(120), used(150)])).tokens, { input: 50, output: 0 });
    const result = { stopReason: 'end_turn', usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 } };
    assert.deepEqual((await agent.turn([used(400), { result }])).tokens, { input: 7, output: 3 });
    assert.deepEqual((await agent.turn([used(30)])).tokens, { input: 0, output: 0 });
    assert.deepEqual((await agent.turn([used(45)])).tokens, { input: 15, output: 0 });
    assert.equal((await agent.turn([])).tokens, undefined);
    assert.equal(agent.of('usage_update').length, 5);
  });

  it("warns once after the first turn if the agent ignores Cadre's MCP server", async () => {
    const agent = unruly({}, { timeouts: { mcpGraceMs: 1 } });
    await agent.open({ mcp: server(new Promise(() => undefined)) });
    assert.deepEqual(agent.sent('session/new')[0]?.mcpServers, [
      { name: 'cadre', command: 'cadre', args: ['mcp-server'], env: [{ name: 'CADRE_AGENT', value: 'token' }] },
    ]);
    await agent.turn([]);
    assert.match((await until('the warning', () => agent.of('notice')[0])).title, /cannot delegate/);
    await agent.turn([]);
    await agent.turn([]);
    assert.equal(agent.of('notice').length, 1);
  });

  it("holds a preset's first prompt until the server is connected", async () => {
    const agent = unruly(
      { session: { modes: { currentModeId: 'a', availableModes: [{ id: 'a', name: 'A' }] } } },
      { preset: { waitsForMcp: true } },
    );
    let connect = () => {};
    const conversation = await agent.open({ mcp: server(new Promise((resolve) => (connect = resolve))) });
    const result = agent.turn([]);
    // A round trip, which a prompt sent earlier would have come before.
    await conversation.setMode('a');
    assert.deepEqual(agent.sent('session/prompt'), []);
    connect();
    await result;
    assert.deepEqual(agent.of('notice'), []);
  });

  it("warns and goes on if a preset's server never connects", async () => {
    const agent = unruly({}, { preset: { waitsForMcp: true }, timeouts: { mcpMs: 1 } });
    await agent.open({ mcp: server(new Promise(() => undefined)) });
    await agent.turn([{ say: 'alone' }]);
    assert.deepEqual(
      agent.updates.map((update) => update.sessionUpdate),
      ['notice', 'agent_message_chunk'],
    );
  });
});
