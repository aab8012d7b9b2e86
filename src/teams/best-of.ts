import { randomUUID } from 'node:crypto';
import type { Changes } from '../changes/changes';
import { awaitsChoice, hasLost, rivalsOf } from '../changes/opinions/state';
import type { Change } from '../changes/state';
import type { TeamTask } from '../config/team';
import { oneLine } from '../system/excerpt';
import type { Performance } from './members';
import type { TaskRecord } from './state';

/** One agent's attempt at a task that several try. */
export interface Rival {
  agent: string;
  change: Change;
  /** The retries that it has used. */
  failures: number;
  /** How it has ended. Absent if it never began. */
  last?: Performance;
}

/**
 * Who has an attempt to begin or to go on with, and the change that it has so far. Once one is chosen, that alone goes on.
 * If the user has given that up, all start again.
 */
export function lineUp(
  changes: Changes,
  run: string,
  { id, bestOf = [] }: TeamTask,
): { contest: string; earlier: Map<string, Change | undefined> } {
  const latest = changes.all.findLast((change) => change.run === run && change.task === id && change.rival);
  const all = latest ? rivalsOf(changes.state, latest) : [];
  const left = all.filter((change) => !hasLost(change) && change.status !== 'discarded' && change.status !== 'undone');
  const contest = left[0]?.rival?.contest ?? randomUUID();
  const winner = left.find((change) => !awaitsChoice(change) && bestOf.includes(change.agent));
  if (winner) return { contest, earlier: new Map([[winner.agent, winner]]) };
  if (!left.some(awaitsChoice))
    return { contest: randomUUID(), earlier: new Map(bestOf.map((name) => [name, undefined])) };
  // One that has failed for good is tried again only if all have.
  const hasHope = left.some(({ status }) => status !== 'failed' && status !== 'empty');
  const changeOf = (name: string): Change | undefined => left.find(({ agent }) => agent === name);
  const names = bestOf.filter((name) => !hasHope || changeOf(name)?.status !== 'failed');
  return { contest, earlier: new Map(names.map((name) => [name, changeOf(name)])) };
}

/** What a task's record says of a single attempt, for one of several. */
export function progressOf(
  { change, failures, last }: Rival,
  record: TaskRecord | undefined,
): Pick<TaskRecord, 'failures' | 'worked' | 'wasCutOff'> {
  const worked = change.isFinished || change.status === 'empty' ? record?.rivalsWorked?.[change.id] : undefined;
  return { failures, worked, wasCutOff: !last && change.hasWorktree && change.feedback === undefined };
}

/** The attempt that stands for the task. With no winner, the task is done only if every attempt found nothing to change. */
export function outcomeOf(rivals: Rival[]): { agent?: string; last: Performance } {
  const winner = rivals.find(({ change }) => change.choice?.winner === change.id);
  const [first] = rivals;
  if (winner?.last) return { agent: winner.agent, last: winner.last };
  if (first?.last && rivals.every(({ last, change }) => last?.ending === 'done' && change.status === 'empty'))
    return { agent: first.agent, last: first.last };
  const causes = rivals.map(({ agent, change, last }) => {
    const cause = change.status === 'empty' && last?.ending === 'done' ? 'It changed no file.' : last?.result.error;
    return `- ${agent}: ${oneLine(cause ?? 'It did not finish.', 1000)}`;
  });
  const error = ['No attempt has been chosen.', ...causes].join('\n');
  return { last: { ending: 'failed', result: { output: '', toolCalls: [], budgetExceeded: false, error } } };
}
