// Stands in for `cadre mcp-server`. It creates the file named by CADRE_SOCKET once its tools have been listed.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import fs from 'node:fs';

const server = new Server({ name: 'cadre', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => {
  fs.writeFileSync(process.env.CADRE_SOCKET, '');
  const properties = { name: { type: 'string' }, task: { type: 'string' } };
  return {
    tools: [{ name: 'spawn_agent', description: 'Start a worker.', inputSchema: { type: 'object', properties } }],
  };
});
server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({
  content: [{ type: 'text', text: `spawned ${params.arguments.name} for ${process.env.CADRE_AGENT}` }],
}));
await server.connect(new StdioServerTransport());
