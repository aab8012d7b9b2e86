// An MCP server that does what the reference one does not: it logs to stdout, pages and changes its tools, and dies.
import fs from 'node:fs';
import readline from 'node:readline';

const tool = (name, properties = {}) => ({
  name,
  description: `The tool ${name}.`,
  inputSchema: { type: 'object', properties },
  annotations: { readOnlyHint: true },
});
const tools = ['where', 'grow', 'die', 'hang', 'files/read.all'].map((name) => tool(name));
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const text = (value) => ({ content: [{ type: 'text', text: value }] });

const CALLS = {
  where: () => text(JSON.stringify({ pid: process.pid, cwd: process.cwd(), word: process.env.WORD })),
  grow() {
    tools.push(tool('grown'));
    send({ method: 'notifications/tools/list_changed' });
    return text('Grew.');
  },
  die() {
    console.error('out of cheese');
    process.exit(3);
  },
  hang: () => undefined,
};

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true } },
    serverInfo: { name: 'odd', version: '1' },
  }),
  'tools/list'({ cursor = '0' } = {}) {
    const end = Number(cursor) + 2;
    return { tools: tools.slice(end - 2, end), nextCursor: end < tools.length ? String(end) : undefined };
  },
  'tools/call': ({ name, arguments: { pad = 0 } = {} }) =>
    (CALLS[name] ?? (() => text(`${name}${'.'.repeat(pad)} ran`)))(),
  ping: () => ({}),
};

if (process.argv[2]) fs.appendFileSync(process.argv[2], `${process.pid}\n`);
if (process.env.QUIET === undefined) console.log('Starting up…');
for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = METHODS[method]?.(params);
  if (result) send({ id, result });
  else if (!METHODS[method]) send({ id, error: { code: -32601, message: 'Method not found' } });
}
