import assert from 'node:assert/strict';
import { cadre, endCommands, serve, start } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { mcpClient } from '../support/mcp-client';
import { shellAgent } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const MB = 1024 * 1024;
const TOO_LONG = /larger than 64 MB, which is the limit/;
const lines = (...messages: object[]) =>
  messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
const repliesIn = (stdout: string) =>
  stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

describe('input that is too large', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  for (const hosted of [false, true]) {
    it(`is refused over MCP, which goes on, ${hosted ? 'attached to a host' : 'as the host'}`, async () => {
      const workspace = createWorkspace();
      if (hosted) await serve(workspace);
      const client = await mcpClient(workspace);
      try {
        const call = (name: string, args: object) => client.callTool({ name, arguments: { ...args } });
        for (const args of [
          { name: 'ea', text: 'x'.repeat(11 * MB) },
          { name: 'x'.repeat(11 * MB), text: 'hi' },
        ]) {
          const { isError, content } = await call('send_input', args);
          assert.equal(isError, true);
          assert.match(content[0].text, /at most 1000000 characters/);
        }
        await assert.rejects(call('send_input', { name: 'ea', text: 'x'.repeat(64 * MB) }), TOO_LONG);
        assert.deepEqual((await call('list_agents', {})).structuredContent, { agents: [] });
      } finally {
        await client.close();
      }
    });
  }

  it('is not the largest mail that the limits allow, in a script that escapes every character', async () => {
    const workspace = createWorkspace();
    const attachments = Array.from({ length: 1000 }, () => ({ path: '/a', text: '文'.repeat(3998) }));
    const params = { name: 'send_input', arguments: { name: 'ea', text: '文'.repeat(1_000_000), attachments } };
    const { child, output } = start(workspace, 'mcp-server');
    child.stdin.write(lines({ id: 1, method: 'tools/call', params }).replaceAll('文', '\\u6587'));
    const prompt = await until('the mail', () => workspace.prompts('ea')[0]);
    assert.ok(prompt.includes(params.arguments.text));
    assert.equal(repliesIn(output.stdout)[0].result.structuredContent.status, 'sent');
  });

  it('is answered over MCP as a line that is no request is, so that no client waits for ever', async () => {
    const { child, done } = start(createWorkspace(), 'mcp-server');
    child.stdin.end(`{"id": 1, "method": \n\n${lines({ id: 2, method: 7 }, { id: 3, method: 'ping' }).trimEnd()}`);
    assert.deepEqual(
      repliesIn((await done).stdout).map(({ id, error }) => [id, error?.code]),
      [
        [1, -32700],
        [2, -32600],
        [3, undefined],
      ],
    );
  });

  it('is refused over the socket, which goes on', async () => {
    const workspace = createWorkspace();
    await serve(workspace);
    const window = await host(workspace);
    await assert.rejects(window.call('store_image', { name: 'ea', data: 'x'.repeat(64 * MB) }), TOO_LONG);
    const team = { agents: [{ name: 'a', backend: 'scripted' }] };
    await assert.rejects(window.call('run_team', { team, goal: 'x'.repeat(1_000_001) }), /"goal".*at most 1000000/);
    const attachments = Array.from({ length: 100_000 }, () => ({}));
    await assert.rejects(window.call('send_input', { name: 'ea', text: 'hi', attachments }), /^.{1,2000}$/);
    assert.equal((await window.ask('hello')).output, 'Noted.');
  });

  it('is refused over ACP, which goes on', async () => {
    const workspace = createWorkspace();
    const { child, output } = start(workspace, 'acp');
    const request = (id: number, method: string, params: object) => {
      child.stdin.write(lines({ id, method, params }));
      return until(`the answer to ${id}`, () => repliesIn(output.stdout).find((reply) => reply.id === id));
    };
    await request(1, 'initialize', { protocolVersion: 1 });
    const { sessionId } = (await request(2, 'session/new', { cwd: workspace.folder, mcpServers: [] })).result;
    const prompt = (id: number, text: string) =>
      request(id, 'session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
    assert.match((await prompt(3, 'x'.repeat(40 * MB))).error.message, /at most 1000000 characters/);
    assert.match((await prompt(4, 'x'.repeat(64 * MB))).error.message, TOO_LONG);
    assert.equal((await prompt(5, 'hello')).result.stopReason, 'end_turn');
  });

  it('is refused on the command line, whose standard input takes a text up to the limit', async () => {
    const workspace = createWorkspace();
    const piped = (text: string, ...args: string[]) => {
      const { child, done } = start(workspace, ...args);
      child.stdin.on('error', () => undefined).end(text);
      return done;
    };
    const text = 'x'.repeat(1_000_000);
    assert.equal((await piped(text, 'ask', '-')).code, 0);
    assert.ok(workspace.prompts('ea')[0].includes(text));
    const refused = await piped(`${text}x`, 'ask', '-');
    assert.equal(refused.code, 2);
    assert.match(refused.stderr, /at most 1000000 characters/);
    assert.match((await piped(' '.repeat(65 * MB), 'call', 'list_agents', '-')).stderr, TOO_LONG);
  });

  it("is refused in a task's description, which reaches its agent whole up to the limit", async () => {
    const workspace = createWorkspace();
    const run = (length: number) => {
      const tasks = [{ id: 'a', description: 'x'.repeat(length) }];
      workspace.write('team.json', JSON.stringify({ agents: [shellAgent('count', 'wc -c')], tasks }, null, 1));
      return cadre(workspace, 'run', 'team.json');
    };
    assert.equal((await run(1_000_000)).stdout.trim(), '1000000');
    const { code, stderr } = await run(1_000_001);
    assert.equal(code, 2);
    assert.match(stderr, /team.json:\d+: "tasks\[0\].description".*at most 1000000 characters/);
  });

  it('is not a team file of 14 MB, whose last line is checked within a heap of 500 MB', async () => {
    const workspace = createWorkspace();
    const tasks = Array.from(
      { length: 199_999 },
      (_, n) => `  - id: ${n}\n    description: Do the thing ${n}.\n    dependsOn: ${n + 1}\n`,
    );
    workspace.write('team.yaml', `agents: [{ name: a }]\ntasks:\n${tasks.join('')}`);
    const env = { ...workspace.env, NODE_OPTIONS: '--max-old-space-size=500' };
    const { code, stderr } = await cadre({ ...workspace, env }, 'run', 'team.yaml');
    assert.match(stderr, /team.yaml:599999: Task "199998" depends on "199999", which does not exist/);
    assert.equal(code, 2);
  });
});
