import { randomUUID } from 'node:crypto';
import type { Org } from '../agents/org';
import type { Changes } from '../changes/changes';
import { awaitsChoice, hasLost, rivalsOf } from '../changes/opinions/state';
import type { Change } from '../changes/state';
import type { TeamTask } from '../config/team';
import { StoreError } from '../store/journal';
import { sleep, unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import { oneLine } from '../system/excerpt';
import { estimateFor } from '../tasks/opinions/estimate';
import type { Performance, RunMembers } from './members';
import { backOff, DEFAULT_RETRY_DELAY_MS } from './scheduler';
import type { TaskRecord } from './state';

/** One agent's attempt at a task that several try. */
export interface Rival {
  agent: string;
  change: Change;
  /** The retries that it has used. */
  failures: number;
  /** How it has ended. Absent if it never began. */
  last?: Performance;
  /** Whether another attempt at the same task is not over yet. */
  isAtWorkOn: (change: Change) => boolean;
}

/** `agent` is the one whose attempt stands for the task. */
interface Outcome {
  agent?: string;
  last: Performance;
}

/** What it needs of the run's attempts. */
interface Steps {
  open(agent: string, earlier: Change | undefined, rival: Change['rival']): Promise<Change | undefined>;
  /** Resolves to nothing if it never began. */
  attempt(rival: Rival): Promise<Performance | undefined>;
  /** Takes a member out of its worktree. */
  leave(agent: string): Promise<void>;
  warn(message: string): Promise<void>;
}

/** Runs the attempts at a task with `bestOf`, which to the scheduler are one. Each has the task's retries for itself. */
export class BestOf {
  private readonly rivals: Rival[] = [];
  private readonly atWork = new Set<Change>();

  constructor(
    private readonly org: Pick<Org, 'agents' | 'changes' | 'services'>,
    private readonly members: RunMembers,
    private readonly task: TeamTask,
    private readonly signal: AbortSignal,
    private readonly steps: Steps,
  ) {}

  async run(): Promise<Outcome> {
    const { rivals, signal } = this;
    const refusal = await this.open().catch((error: unknown) => {
      if (error instanceof StoreError) throw error;
      return failure(messageOf(error));
    });
    if (!refusal) await Promise.all(rivals.map((rival) => this.compete(rival)));
    for (const { agent, change, last } of rivals) {
      const isOver = hasLost(change) || last?.ending === 'done';
      if (isOver && this.members.memberNamed(agent).agent.change === change.id) await this.steps.leave(agent);
    }
    const { agent, last } = refusal ?? outcomeOf(rivals);
    const isComplete = last.ending === 'done' || last.ending === 'cut-off';
    return { agent, last: isComplete ? last : { ...last, ending: signal.aborted ? 'cancelled' : 'failed' } };
  }

  /** All the changes exist before any attempt begins, so that they start from one commit and wait for each other. */
  private async open(): Promise<undefined> {
    const { org, members, task, rivals, atWork } = this;
    const { contest, earlier } = lineUp(org.changes, members.run.id, task);
    for (const [agent, known] of earlier) {
      const change = await this.steps.open(agent, known, { contest, backend: agent, judge: task.judge });
      if (!change) continue;
      rivals.push({ agent, change, failures: 0, isAtWorkOn: (other) => atWork.has(other) });
      atWork.add(change);
    }
    const backends = rivals.map(({ agent }) => members.memberNamed(agent).agent.backend ?? agent);
    const estimate = rivals.length > 1 ? estimateFor(org, backends) : undefined;
    if (estimate !== undefined) await this.steps.warn(estimate);
  }

  private async compete(rival: Rival): Promise<void> {
    const { org, task, signal } = this;
    try {
      for (;;) {
        const last = await this.steps.attempt(rival);
        rival.last = last ?? rival.last;
        if (last?.ending !== 'retry') return;
        const cause = last.result.error?.split('\n', 1)[0] ?? '';
        this.members.memberNamed(rival.agent).chat.notice('warning', `Its attempt is tried again. ${cause}`);
        const delay = backOff(task.retryDelayMs ?? DEFAULT_RETRY_DELAY_MS, rival.failures++);
        await unlessAborted(sleep(delay, signal, org.services.clock), signal);
      }
    } finally {
      this.atWork.delete(rival.change);
      org.changes.repairs.release(rival.change);
      // The attempts that have passed wait for this one.
      org.changes.onChange.emit(rival.change);
    }
  }
}

/**
 * Who has an attempt to begin or to go on with, and the change that it has so far. Once one is chosen, that alone goes on.
 * If the user has given that up, all start again.
 */
function lineUp(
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
function outcomeOf(rivals: Rival[]): Outcome {
  const winner = rivals.find(({ change }) => change.choice?.winner === change.id);
  const [first] = rivals;
  if (winner?.last) return { agent: winner.agent, last: winner.last };
  if (first?.last && rivals.every(({ last, change }) => last?.ending === 'done' && change.status === 'empty'))
    return { agent: first.agent, last: first.last };
  const causes = rivals.map(({ agent, change, last }) => {
    const cause = change.status === 'empty' && last?.ending === 'done' ? 'It changed no file.' : last?.result.error;
    return `- ${agent}: ${oneLine(cause ?? 'It did not finish.', 1000)}`;
  });
  return failure(['No attempt has been chosen.', ...causes].join('\n'));
}

function failure(error: string): Outcome {
  return { last: { ending: 'failed', result: { output: '', toolCalls: [], budgetExceeded: false, error } } };
}
