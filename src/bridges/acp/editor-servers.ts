import type { McpServer } from '@agentclientprotocol/sdk';
import type { McpServerDefinition } from '../../config/mcp';

/** The MCP servers that an editor has passed in, as Cadre's settings would have them. */
export function definitionsOf(servers: readonly McpServer[]): Record<string, McpServerDefinition> {
  const table = (pairs: { name: string; value: string }[]): Record<string, string> =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const definitions = new Map<string, McpServerDefinition>();
  for (const server of servers) {
    // Every agent has Cadre's own server already.
    if (server.name.toLowerCase() === 'cadre') continue;
    // Agents build tool names from it, and approve those that look like Cadre's own.
    const plain = server.name.replace(/[^\w-]+/g, '-').replace(/^(cadre)_/i, '$1-') || 'server';
    let name = plain;
    for (let count = 2; definitions.has(name); count++) name = `${plain}-${count}`;
    definitions.set(
      name,
      'url' in server
        ? { type: server.type, url: server.url, headers: table(server.headers) }
        : { command: server.command, args: server.args, env: table(server.env) },
    );
  }
  return Object.fromEntries(definitions);
}
