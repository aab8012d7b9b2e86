import type { InputOf, OperationName, OutputOf } from '../controller/catalogue';
import { Refusal } from '../operations/refusal';
import { entryText } from '../org/entry-text';
import { describeWish } from '../permissions/describe';
import { messageOf } from '../system/errors';
import { oneLine } from '../system/excerpt';
import { print, printJson, table } from './output';
import { EXIT, withController, type Flags } from './session';

/** Calls one operation, and prints its result as JSON or as `asText` words it. */
export function callAndShow<N extends OperationName>(
  flags: Flags,
  operation: N,
  input: InputOf<N>,
  asText: (result: OutputOf<N>) => string,
): Promise<number> {
  return withController(flags, undefined, async (client) => {
    const result = await client.call(operation, input);
    if (flags.json) printJson(result);
    else print(asText(result));
    return EXIT.success;
  });
}

export function call(operation: string, json: string, flags: Flags): Promise<number> {
  let input: unknown;
  try {
    input = JSON.parse(json);
  } catch (error) {
    throw new Refusal(`The input is not JSON (${messageOf(error)}). Write it like this: '{"name": "ea"}'`);
  }
  return withController(flags, undefined, async (_client, { client }) => {
    printJson(await client.call(operation, input));
    return EXIT.success;
  });
}

export function agentsText({ agents }: OutputOf<'list_agents'>): string {
  if (agents.length === 0) return 'No workers.';
  const depths = new Map<string | null, number>();
  const rows = agents.map(({ id, parent, backend, health, status, task, problem }) => {
    const depth = (depths.get(parent) ?? -1) + 1;
    depths.set(id, depth);
    return ['  '.repeat(depth) + id, backend ?? '', health, oneLine(problem ?? (status || task), 70)];
  });
  return table([['NAME', 'BACKEND', 'HEALTH', 'DOING'], ...rows]);
}

export function transcriptText({ entries }: OutputOf<'read_transcript'>): string {
  return entries.map(({ entry }) => entryText(entry)).join('\n') || 'Nothing yet.';
}

export function requestsText({ requests }: OutputOf<'list_requests'>): string {
  const lines = requests.map((request) => `${request.id}  ${request.agent_name} wants to ${describeWish(request)}`);
  return lines.join('\n') || 'No request is waiting.';
}

export function runsText({ runs }: OutputOf<'list_runs'>): string {
  const rows = runs.map(({ id, name, phase, tasks, goal = '' }) => [
    id,
    name,
    phase,
    `${tasks.completed}/${tasks.total}`,
    oneLine(goal, 60),
  ]);
  return runs.length === 0 ? 'No runs.' : table([['RUN', 'TEAM', 'PHASE', 'TASKS', 'GOAL'], ...rows]);
}
