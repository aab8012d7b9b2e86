import assert from 'node:assert/strict';
import { agentOperations } from '../../src/controller/catalogue';
import { closeHosts, host } from '../support/host';
import { mcpClient } from '../support/mcp-client';
import { shellAgent, task } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const ALL = agentOperations.map(({ name }) => name);
const EA_ONLY = /_eas?$|_projects?$|^write_notes$/;
const IN_A_SANDBOX = /^run_outside_sandbox$/;
const SWITCHED_OFF = /^(?:computer|slack)_/;

const allBut = (...patterns: RegExp[]) =>
  ALL.filter((name) => ![IN_A_SANDBOX, ...patterns].some((pattern) => pattern.test(name)));

describe('the tools that are offered', () => {
  afterEach(closeHosts);

  it('follow the role and the settings, over MCP and for the built-in agent, and are all there for an outsider', async () => {
    const workspace = createWorkspace();
    const cadre = await host(workspace);
    const { org } = cadre.connection.controller;
    const builtIn = (key: number) => org.services.operationsFor(key).map(({ name }) => name);
    const { key: worker } = await cadre.call('add_chat_agent', { name: 'w', backend: 'scripted' });
    const { agent: thread } = await cadre.call('open_thread', { thread: 'one' });
    const { identity } = org.services.access(org.member(org.state.agents.get(worker)).session.token);
    const clients = await Promise.all(
      [{ ...workspace, env: { ...workspace.env, ...identity } }, workspace].map(mcpClient),
    );
    try {
      const [own, outsider] = await Promise.all(clients.map(async (client) => (await client.listTools()).tools));
      const forWorker = allBut(EA_ONLY, SWITCHED_OFF);
      assert.deepEqual([own.map(({ name }) => name), builtIn(worker)], [forWorker, forWorker]);
      assert.deepEqual(
        outsider.map(({ name }) => name),
        ALL,
      );
      assert.deepEqual((await clients[0].callTool({ name: 'list_projects' })).structuredContent, { projects: [] });
    } finally {
      await Promise.all(clients.map((client) => client.close()));
    }
    for (const key of [0, thread]) assert.deepEqual(builtIn(key), allBut(/^finish_task$/, SWITCHED_OFF));

    workspace.configure({ computer: { enabled: true }, slack: { channel: 'CTEAM0001' }, limits: { maxDepth: 1 } });
    const team = { sharedMemory: false, agents: [shellAgent('m', 'true')], tasks: [task('t')] };
    await cadre.call('run_team', { team, approve_plan: true });
    const member = await until('the member', () => cadre.agent('m'));
    const delegation = /^(?:spawn_agent|list_backends|run_team|supersede_change)$/;
    assert.deepEqual(builtIn(thread), allBut(/^finish_task$/));
    assert.deepEqual(builtIn(worker), allBut(EA_ONLY, delegation));
    assert.deepEqual(builtIn(member.key), allBut(EA_ONLY, delegation, /^memory_/));
  });
});
