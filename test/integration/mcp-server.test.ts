import assert from 'node:assert/strict';
import { cadre, endCommands, serve, start } from '../support/cli';
import { mcpClient } from '../support/mcp-client';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

describe('cadre mcp-server', () => {
  afterEach(endCommands);

  for (const hosted of [false, true]) {
    const how = hosted ? 'attached to a host' : 'as the host';

    it(`serves the official client with the EA's rights, ${how}`, async () => {
      const workspace = createWorkspace();
      if (hosted) await serve(workspace);
      const client = await mcpClient(workspace);
      try {
        const call = (name, args = {}) => client.callTool({ name, arguments: args });
        assert.equal(client.getServerVersion().name, 'cadre');
        const tools = (await client.listTools()).tools.map(({ name }) => name);
        assert.deepEqual(
          ['spawn_agent', 'run_team', 'answer_request', 'trust_folder', 'approve_plan', 'reset_budget'].filter((name) =>
            tools.includes(name),
          ),
          ['spawn_agent', 'run_team'],
        );
        const { backends } = (await call('list_backends')).structuredContent;
        const names = backends.map(({ name }) => name);
        assert.deepEqual([names[0], names.includes('builtin'), names.at(-1)], ['claude', true, 'scripted']);

        await call('spawn_agent', { name: 'w', task: 'the task' });
        await until(
          'the worker to answer',
          async () => (await call('get_agent', { name: 'w' })).structuredContent.last_output === 'Noted.',
        );
        const { structuredContent, content } = await call('list_agents');
        assert.equal(structuredContent.agents[0].parent, 'ea');
        assert.deepEqual(JSON.parse(content[0].text), structuredContent);
        assert.deepEqual(await call('trust_folder'), {
          isError: true,
          content: [{ type: 'text', text: 'Only a person may call trust_folder.' }],
        });
        assert.match((await cadre(workspace, 'list')).stdout, /^w /m);
      } finally {
        await client.close();
      }
    });

    it(`answers a script that closes its input at once, then exits, ${how}`, async () => {
      const workspace = createWorkspace();
      if (hosted) await serve(workspace);
      const { child, done } = start(workspace, 'mcp-server');
      const messages = [
        {
          id: 1,
          method: 'initialize',
          params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 't', version: '1' } },
        },
        { id: 2, method: 'tools/call', params: { name: 'update_agent_status', arguments: { status: 'hi' } } },
      ];
      child.stdin.end(messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
      const { code, stdout } = await done;
      assert.equal(code, 0);
      assert.deepEqual(JSON.parse(stdout.trim().split('\n')[1]).result.structuredContent, { status: 'updated' });
    });
  }

  it('never gives a stale token the rights of a person', async () => {
    const workspace = createWorkspace();
    await serve(workspace);
    const stale = {
      ...workspace,
      env: { ...workspace.env, CADRE_AGENT: 'stale', CADRE_SOCKET: `${workspace.stage}/gone.sock` },
    };
    for (const command of ['mcp-server', 'trust']) {
      const { code, stderr } = await cadre(stale, command);
      assert.equal(code, 2);
      assert.match(stderr, /The Cadre that started this agent has ended/);
    }
  });
});
