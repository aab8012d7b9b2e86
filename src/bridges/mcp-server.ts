import type { Duplex } from 'node:stream';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  ToolSchema,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { version } from '../../package.json';
import { agentOperations } from '../controller/catalogue';
import type { RawClient } from '../controller/client';
import type { McpAgent } from '../controller/host';
import { Refusal } from '../operations/refusal';
import { splitImage } from '../operations/result';
import { messageOf } from '../system/errors';
import { isRecord } from '../system/json';
import { redact } from '../system/redact';
import { StreamTransport } from './mcp-transport';

const INSTRUCTIONS =
  'Cadre runs a team of coding agents. Every tool returns at once; reports from workers arrive later as messages.';

const tools: Tool[] = agentOperations.map(({ name, description, input, readOnly }) =>
  ToolSchema.parse({
    name,
    description,
    inputSchema: z.toJSONSchema(input, { io: 'input', target: 'draft-7' }),
    annotations: { readOnlyHint: readOnly ?? false },
  }),
);

/** Serves the operations on one connection, with the rights of `client`. Resolves when the peer hangs up. */
export async function serveMcp(stream: Duplex, client: RawClient, agent?: McpAgent): Promise<void> {
  // The low-level handlers, so that the catalogue alone checks input and words refusals.
  const { server } = new McpServer(
    { name: 'cadre', version },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  const running = new Set<Promise<CallToolResult>>();
  const desktop = { asked: false };
  server.setRequestHandler(ListToolsRequestSchema, () => {
    const offered = agent?.tools();
    agent?.onListed();
    return { tools: tools.filter(({ name }) => offered?.includes(name) ?? true) };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) => {
    if (params.name === 'computer_lock_acquire') desktop.asked = true;
    const result = resultOf(client.call(params.name, params.arguments ?? {}, signal), server.getClientVersion()?.name);
    running.add(result);
    return result.finally(() => running.delete(result));
  });

  const ended = new Promise((resolve) => stream.once('end', resolve));
  const closed = new Promise((resolve) => stream.once('close', resolve));
  await server.connect(new StreamTransport(stream));
  // A script may close its input straight after its last call, and still wants the result.
  const drained = ended
    .then(nextTick)
    .then(() => Promise.all(running))
    .then(nextTick);
  await Promise.race([drained, closed]);
  await server.close();
  // It is refused only if the caller was killed or Cadre is closing, and either frees the desktop too.
  if (desktop.asked) await resultOf(client.call('computer_lock_release', {}));
  stream.end();
}

function nextTick(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

async function resultOf(call: Promise<unknown>, peer = ''): Promise<CallToolResult> {
  try {
    const { rest, images } = splitImage(await call);
    // Behind codex-acp 2.13, a model gets nothing but the structured content where there is any.
    const hidesImages = images.length > 0 && peer.startsWith('codex');
    return {
      content: [
        { type: 'text', text: JSON.stringify(rest) },
        ...images.map((image) => ({ type: 'image' as const, ...image })),
      ],
      ...(isRecord(rest) && !hidesImages && { structuredContent: rest }),
    };
  } catch (error) {
    const text = error instanceof Refusal ? error.message : redact(messageOf(error));
    return { content: [{ type: 'text', text }], isError: true };
  }
}
