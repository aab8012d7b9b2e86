import { z } from 'zod';
import { ancestry } from '../agents/hierarchy';
import { Refusal } from '../operations/refusal';
import { didYouMean } from '../system/suggest';
import { openRun, operation, runId, type TeamContext } from './context';
import type { SharedMemory } from './memory';

const PREVIEW_LENGTH = 200;
const VALUE_LIMIT = 1_000_000;

const key = z.string().min(1).max(500).describe('The result of a completed task is under "task:<id>:result".');
const run_id = runId
  .optional()
  .describe("Default: your own team run's memory, or else the one that the EA and its workers share.");

async function memoryFor(
  asked: string | undefined,
  context: TeamContext,
): Promise<{ memory: SharedMemory; author: string }> {
  const { org, runs, scope } = context;
  const agent = scope.self;
  const own = agent && ancestry(org.state, agent).find((link) => link.run !== undefined)?.run;
  const id = asked ?? own;
  if (id === undefined) return { memory: runs.memoryOf(scope.eaState.id), author: agent?.name ?? 'user' };
  const run = await openRun(id, context);
  if (agent && run.state.team.sharedMemory === false) throw new Refusal('This team has "sharedMemory: false".');
  return { memory: run.memory, author: agent ? (run.memberName(agent.key) ?? agent.name) : 'user' };
}

export const memoryGet = operation({
  name: 'memory_get',
  description: 'Read one entry of the shared memory, with its author and time.',
  for: 'anyone',
  offeredWith: 'memory',
  readOnly: true,
  input: z.strictObject({ key, run_id }),
  async run(input, context) {
    const { memory } = await memoryFor(input.run_id, context);
    const entry = memory.get(input.key);
    if (entry) return entry;
    const keys = memory.list().map((each) => each.key);
    throw new Refusal(`The shared memory has no "${input.key}".${didYouMean(input.key, keys)}`);
  },
});

export const memorySet = operation({
  name: 'memory_set',
  description: 'Write one entry of the shared memory, for other agents and the user to read.',
  for: 'anyone',
  offeredWith: 'memory',
  input: z.strictObject({ key, value: z.string().max(VALUE_LIMIT), run_id }),
  async run(input, context) {
    const { memory, author } = await memoryFor(input.run_id, context);
    await memory.set(input.key, input.value, author);
    return { status: 'stored' };
  },
});

export const memoryList = operation({
  name: 'memory_list',
  description: `List the shared memory, oldest first, with the first ${PREVIEW_LENGTH} characters of each value.`,
  for: 'anyone',
  offeredWith: 'memory',
  readOnly: true,
  input: z.strictObject({ run_id }),
  async run(input, context) {
    const { memory } = await memoryFor(input.run_id, context);
    return { entries: memory.list().map((entry) => ({ ...entry, value: entry.value.slice(0, PREVIEW_LENGTH) })) };
  },
});

export const memoryDelete = operation({
  name: 'memory_delete',
  description:
    "Remove an entry that was written. If you remove your edit of a task's result, the task's own output comes back.",
  for: 'people',
  input: z.strictObject({ key, run_id }),
  async run(input, context) {
    const { memory } = await memoryFor(input.run_id, context);
    if (!memory.isWritten(input.key)) {
      throw new Refusal(
        memory.get(input.key)
          ? "A task's result can be edited, but not deleted."
          : `The shared memory has no "${input.key}".`,
      );
    }
    await memory.delete(input.key);
    return { status: 'deleted' };
  },
});
