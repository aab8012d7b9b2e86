// aimock 1.44 knows only plain function tools, and Codex also uses namespaces and a free-text `apply_patch`.
import { z } from 'zod';

const item = z.looseObject({
  type: z.string().optional(),
  name: z.string().optional(),
  arguments: z.unknown().optional(),
  output: z.unknown().optional(),
  tools: z.array(z.looseObject({ name: z.string().optional() })).optional(),
});
type Item = z.infer<typeof item>;

const request = z.looseObject({ input: z.array(item), tools: z.array(item).default([]) });
const event = z.looseObject({
  item: item.optional(),
  response: z.looseObject({ output: z.array(item).optional() }).optional(),
});

/** Shows aimock every tool, call and result as a plain function's. */
export function plainRequest(body: string): string {
  const { input, tools, ...rest } = request.parse(JSON.parse(body));
  const names = tools.flatMap(
    (tool) => tool.tools?.map(({ name }) => `${tool.name}.${name}`) ?? tool.name ?? tool.type,
  );
  return JSON.stringify({
    ...rest,
    input: input.map(plainItem),
    tools: names.map((name) => ({ type: 'function', name })),
  });
}

function plainItem(entry: Item): Item {
  if (entry.type === 'custom_tool_call') return { ...entry, type: 'function_call', arguments: '{}' };
  if (!entry.type?.endsWith('_output')) return entry;
  const output = typeof entry.output === 'string' ? entry.output : JSON.stringify(entry.output);
  return { ...entry, type: 'function_call_output', output };
}

/** Turns the plain calls in aimock's event stream into the items that Codex expects. */
export function codexEvents(stream: string): string {
  return stream.replace(/^data: (\{.*)$/gm, (_, json: string) => {
    const data = event.parse(JSON.parse(json));
    if (data.item) data.item = codexItem(data.item);
    if (data.response?.output) data.response.output = data.response.output.map(codexItem);
    return `data: ${JSON.stringify(data)}`;
  });
}

function codexItem(entry: Item): Item {
  if (entry.type !== 'function_call') return entry;
  if (entry.name === 'apply_patch') {
    const { arguments: json, ...rest } = entry;
    const input = json ? z.object({ patch: z.string() }).parse(JSON.parse(String(json))).patch : '';
    return { ...rest, type: 'custom_tool_call', input };
  }
  const [namespace, name] = entry.name?.split('.') ?? [];
  return name ? { ...entry, namespace, name } : entry;
}
