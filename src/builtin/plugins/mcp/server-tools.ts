import type { Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import { createHash } from 'node:crypto';
import { z } from 'zod';
import { isRecord } from '../../../system/json';
import { defineTool, type Tool } from '../../tool';
import type { Workplace } from '../../workplace';
import { requirePermission } from '../consent';
import { MAX_OUTPUT } from './result';
import type { Server } from './server';

const NAME_LENGTH = 64;

/** A server's tools as the agent's own. Each call is put to the gate, whatever the server says of its harmlessness. */
export function toolsOf(server: Server, workplace: Workplace): Tool[] {
  // A tool that runs only as one of MCP's tasks refuses every plain call.
  const callable = server.tools.filter(({ execution }) => execution?.taskSupport !== 'required');
  return callable.map((tool) => {
    const title = `${server.name}: ${tool.name}`;
    return defineTool({
      name: nameFor(server.name, tool.name),
      description: tool.description ?? tool.title ?? tool.name,
      parameters: parametersOf(tool),
      jsonSchema: schemaFor(tool),
      maxOutput: MAX_OUTPUT,
      card: () => ({ title, kind: 'other' }),
      async execute(input, context) {
        const action = { kind: 'tool', name: `${server.name}.${tool.name}` } as const;
        await requirePermission(workplace, { title, action, detail: JSON.stringify(input, null, 2) }, context.signal);
        return server.call(tool.name, input, context);
      },
    });
  });
}

/** Providers take fewer characters than MCP does. A name that had to change gets a digest, and so stays unique. */
function nameFor(server: string, tool: string): string {
  const whole = `mcp__${server}__${tool}`;
  const plain = whole.replace(/[^\w-]/g, '_');
  if (plain === whole && whole.length <= NAME_LENGTH) return whole;
  return `${plain.slice(0, NAME_LENGTH - 7)}_${createHash('sha256').update(whole).digest('hex').slice(0, 6)}`;
}

/** Some providers refuse a schema that has `$schema`, or has no `properties`. */
function schemaFor({ inputSchema }: McpTool): Record<string, unknown> {
  return { properties: {}, ...Object.fromEntries(Object.entries(inputSchema).filter(([key]) => key !== '$schema')) };
}

/** The server checks its input. This only refuses text where none belongs, which has a text dialect's values converted. */
function parametersOf({ inputSchema }: McpTool): z.ZodType<Record<string, unknown>> {
  const notText = z
    .unknown()
    .refine((value) => typeof value !== 'string', 'Write it as JSON, not as text.')
    .optional();
  const typed = Object.entries(inputSchema.properties ?? {}).filter(([, schema]) => !takesText(schema, inputSchema));
  return z.looseObject(Object.fromEntries(typed.map(([key]) => [key, notText])));
}

function takesText(schema: unknown, root: Record<string, unknown>, depth = 0): boolean {
  if (!isRecord(schema) || depth > 8) return true;
  const { type, anyOf = schema.oneOf, $ref } = schema;
  if (type !== undefined) return [type].flat().includes('string');
  if (Array.isArray(anyOf)) return anyOf.some((option) => takesText(option, root, depth + 1));
  if (typeof $ref !== 'string') return true;
  const target = $ref
    .split('/')
    .slice(1)
    .reduce<unknown>((node, key) => (isRecord(node) ? node[key] : undefined), root);
  return takesText(target, root, depth + 1);
}
