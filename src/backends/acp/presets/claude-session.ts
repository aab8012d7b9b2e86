import type { McpServer } from '@agentclientprotocol/sdk';
import { claudeDenyRules } from '../../project/vendors';
import { stateFile } from '../../state-file';
import { standardMcpEntry, type Configuration, type Start } from '../preset';
import { entryOf } from '../shared-servers';

/** Hands Claude Code its MCP servers and tells it what to ignore. `options` are more of its SDK's options. */
export async function claudeSession(
  { context, shared, ignored }: Start,
  { disallowedTools = [], ...more }: { disallowedTools?: string[]; [option: string]: unknown } = {},
): Promise<Configuration> {
  const { mcp, cwd } = context;
  const mcpServers = {
    ...Object.fromEntries(shared.map((server) => [server.name, serverOf(entryOf(server, cwd))])),
    ...(mcp && { [mcp.name]: { ...serverOf(standardMcpEntry(mcp)), alwaysLoad: true } }),
  };
  // claude-agent-acp 0.101 puts any other server on a command line, which every user of the machine can read.
  const secretFile = await stateFile(context, 'claude-mcp.json', JSON.stringify({ mcpServers }));
  const options = {
    ...more,
    extraArgs: { 'mcp-config': secretFile },
    disallowedTools: [...disallowedTools, ...(await claudeDenyRules(ignored ?? []))],
    ...(ignored && { settingSources: ['user'] }),
  };
  return { sessionMeta: { claudeCode: { options } }, secretFile };
}

/** An ACP entry as Claude Code's own configuration has it. */
function serverOf(entry: McpServer): object {
  const table = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  if ('command' in entry) return { type: 'stdio', command: entry.command, args: entry.args, env: table(entry.env) };
  return 'url' in entry ? { type: entry.type, url: entry.url, headers: table(entry.headers) } : entry;
}
