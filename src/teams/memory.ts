import { z } from 'zod';
import type { Fold, Ledger } from '../store/journal';
import type { TaskRecord } from './state';
import type { MemoryEntry } from './view';

const memoryEvent = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('set'), key: z.string(), value: z.string(), author: z.string(), at: z.number() }),
  z.object({ kind: z.literal('deleted'), key: z.string() }),
]);
export type MemoryEvent = z.infer<typeof memoryEvent>;

export const memoryFold: Fold<Map<string, MemoryEntry>, MemoryEvent> = {
  name: 'memory',
  event: memoryEvent,
  initial: () => new Map(),
  apply(entries, event) {
    if (event.kind === 'deleted') entries.delete(event.key);
    else entries.set(event.key, { key: event.key, value: event.value, author: event.author, at: event.at });
  },
};

export function resultKey(task: string): string {
  return `task:${task}:result`;
}

/** What a run's members share, or the EA's workers. The results of completed tasks are in it until they are overwritten. */
export class SharedMemory {
  constructor(
    private readonly ledger: Ledger<Map<string, MemoryEntry>, MemoryEvent>,
    private readonly tasks: () => ReadonlyMap<string, TaskRecord> = () => new Map(),
  ) {}

  get(key: string): MemoryEntry | undefined {
    const [, task] = /^task:(.*):result$/s.exec(key) ?? [];
    return this.ledger.state.get(key) ?? resultOf(this.tasks().get(task ?? ''));
  }

  /** Oldest first. */
  list(): MemoryEntry[] {
    const results = [...this.tasks().values()].flatMap((record) => resultOf(record) ?? []);
    const all = new Map([...results.map((entry) => [entry.key, entry] as const), ...this.ledger.state]);
    return [...all.values()].sort((a, b) => a.at - b.at);
  }

  isWritten(key: string): boolean {
    return this.ledger.state.has(key);
  }

  set(key: string, value: string, author: string): Promise<void> {
    return this.ledger.record({ kind: 'set', key, value, author, at: Date.now() });
  }

  delete(key: string): Promise<void> {
    return this.ledger.record({ kind: 'deleted', key });
  }
}

function resultOf(record: TaskRecord | undefined): MemoryEntry | undefined {
  const attempt = record?.attempts.at(-1);
  if (record?.status !== 'completed' || !record.result || !attempt) return undefined;
  return {
    key: resultKey(record.task.id),
    value: record.result.output,
    author: attempt.agent,
    at: attempt.endedAt ?? attempt.startedAt,
  };
}
