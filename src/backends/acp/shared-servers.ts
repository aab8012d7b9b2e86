import type { McpCapabilities, McpServer } from '@agentclientprotocol/sdk';
import type { SharedServer } from '../../builtin/plugins/mcp/shared';
import type { Setup } from './launch';

/** The user's servers as ACP has them, for an agent that works in `cwd`. It is told of each that it cannot take. */
export function sharedEntries(
  { preset, context, shared = [] }: Setup,
  cwd: string,
  can: McpCapabilities = {},
): McpServer[] {
  return shared.flatMap((server) => {
    const entry = entryOf(server, cwd);
    if (!('type' in entry) || can[entry.type]) return preset.configuresSharedServers ? [] : entry;
    const title = `${preset.label} cannot use the MCP server "${server.name}", because it does not speak ${entry.type.toUpperCase()}.`;
    context.update({ sessionUpdate: 'notice', severity: 'warning', title });
    return [];
  });
}

/** One server as ACP has it, for an agent that works in `cwd`. */
export function entryOf(server: SharedServer, cwd: string): McpServer {
  const { name } = server;
  if (server.kind !== 'stdio') {
    return { type: server.kind === 'sse' ? 'sse' : 'http', name, url: server.url, headers: pairs(server.headers) };
  }
  const { command, args } = server;
  const env = pairs(server.env);
  // ACP has no place for a server's folder, and a relative path must not come to mean a file of some other one.
  if (server.cwd === cwd) return { name, command, args, env };
  if (process.platform === 'win32') {
    return { name, command: 'cmd.exe', args: ['/d', '/c', 'cd', '/d', server.cwd, '&&', command, ...args], env };
  }
  return { name, command: '/bin/sh', args: ['-c', 'cd "$0" && exec "$@"', server.cwd, command, ...args], env };
}

function pairs(values: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}
