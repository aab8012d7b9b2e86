import path from 'node:path';
import { serveMcp } from '../../src/bridges/mcp-server';
import { typed } from '../../src/controller/client';
import { connect } from '../../src/controller/connect';
import type { Host } from '../../src/controller/host';
import { Mirror } from '../../src/controller/mirror';
import { until } from './until';
import type { Workspace } from './workspace';

const open = new Set<{ close(): Promise<void> }>();

export function testHost(workspace: Workspace, overrides: Partial<Host> = {}): Host {
  return {
    name: 'a test',
    home: workspace.home,
    installation: path.resolve(__dirname, '../..'),
    runsAgents: true,
    attended: true,
    trustsFolder: false,
    overrides: () => [],
    environment: async () => workspace.env,
    serveMcp,
    log: (message) => console.error(message),
    ...overrides,
  };
}

/** Hosts the workspace in this process, or attaches to its host, as a window does. Call `closeHosts` after each test. */
export async function host(workspace: Workspace, overrides: Partial<Host> = {}) {
  const connection = await connect(workspace.folder, testHost(workspace, overrides));
  open.add(connection);
  const client = typed(connection.client);
  const mirror = new Mirror();
  client.subscribe('org', {}, (message) => mirror.apply(message));
  const agent = (name: string) => [...mirror.agents.values()].findLast((view) => view.name === name);
  return {
    connection,
    client,
    mirror,
    agent,
    call: client.call,
    close: connection.close,
    say: (text: string, name = 'ea') => client.call('send_input', { name, text }),
    settle: () => client.call('await_answer', {}),
    async ask(text: string, name = 'ea') {
      await client.call('send_input', { name, text });
      return client.call('await_answer', {});
    },
    chat: async (name: string) => (await client.call('read_transcript', { name })).entries.map(({ entry }) => entry),
    /** Waits for the views to show the agent in this health, and returns it. */
    becomes: (name: string, health: string) =>
      until(`${name} to be ${health}`, () => agent(name)?.health === health && agent(name)),
    request: (name: string) =>
      until(`a request from ${name}`, () =>
        [...mirror.requests.values()].find((request) => request.agent === agent(name)?.key),
      ),
  };
}

export async function closeHosts() {
  await Promise.all([...open].map((connection) => connection.close()));
  open.clear();
}

/** The scripted agent's step that spawns a worker. */
export const spawn = (name: string, task: string, more = {}) => ({
  call: 'spawn_agent',
  args: { name, task, ...more },
});
