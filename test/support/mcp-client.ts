import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CLI } from './cli';

/** The official MCP client, connected to a `cadre mcp-server` in the workspace. The caller closes it. */
export async function mcpClient({ folder, env }) {
  const client = new Client({ name: 'test', version: '1' });
  const server = { command: process.execPath, args: [CLI, 'mcp-server'], cwd: folder, env };
  await client.connect(new StdioClientTransport(server));
  return client;
}
