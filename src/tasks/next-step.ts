import type { Attempt, Outcome } from '../agents/attempt';
import { isMendable, type Mendable, type Verdict } from '../changes/verdict';

/** All that the next step of a task depends on, besides the latest event. */
export interface TaskState {
  /**
   * A worker outlasts its attempt, and its parent or a person decides what follows a failure. A team's task has nobody
   * to ask, so it is retried, and it ends rather than wait for a person.
   */
  isSupervised: boolean;
  retriesLeft: number;
  /** Its agent is a command, which cannot read feedback and can only be run again. */
  isCommand: boolean;
  /** It has a change that is yet to be offered. */
  hasChange: boolean;
}

export type TaskEvent =
  /** Its agent is between two turns. */
  | {
      kind: 'rested';
      attempt: Attempt;
      /** It has unread mail, which it may or may not be free to read. */
      mail?: 'readable' | 'held';
      /** It has yet to read the reports of its own workers. */
      awaitsWorkers: boolean;
      /** A fault, or else a pause or a rate limit, keeps its mail from it. */
      hold?: 'fault' | 'pause';
      /** Why neither it nor any of its workers can take a turn. */
      obstacle?: string;
    }
  | { kind: 'timed-out'; seconds: number }
  /** Its turn was stopped for showing no sign of life. */
  | { kind: 'silent' }
  | { kind: 'cancelled' }
  /** What came of offering its change. */
  | {
      kind: 'verdict';
      verdict: Verdict;
      /** The change has used a retry since it was last decided. */
      wasReturned: boolean;
      /** A failure may start an agent. */
      mayStartAgent: boolean;
      /** Somebody will come by, and may clear what is in its way. */
      mayWait: boolean;
    };

export type Step =
  | { kind: 'wait' }
  | { kind: 'offer' }
  /** The change goes back to its author, and that uses no retry. */
  | { kind: 'feedback' }
  /** `error` is absent where the attempt or the verdict says what went wrong. */
  | { kind: 'retry'; error?: string }
  /** The turn is taken again on the same mail, within the same attempt. That uses a retry. */
  | { kind: 'repeat' }
  /** The change is offered again once that might succeed. With `finishes`, the task does not wait for that. */
  | { kind: 'wait-to-land'; finishes: boolean }
  | { kind: 'finish'; outcome: Outcome; error?: string };

const WAIT: Step = { kind: 'wait' };

/** Decides what happens next, to a worker's task and to a team's alike. */
export function nextStep(task: TaskState, event: TaskEvent): Step {
  switch (event.kind) {
    case 'rested':
      return afterTurn(task, event);
    case 'timed-out':
      return afterFailure(task, `It timed out after ${event.seconds} s.`);
    case 'silent':
      return task.isSupervised && task.retriesLeft > 0 ? { kind: 'repeat' } : afterFailure(task);
    case 'cancelled':
      return { kind: 'finish', outcome: 'cancelled' };
    case 'verdict':
      return afterVerdict(task, event);
  }
}

function afterTurn(task: TaskState, event: TaskEvent & { kind: 'rested' }): Step {
  const { attempt, mail, awaitsWorkers, hold, obstacle } = event;
  const { outcome, fault } = attempt;
  if (task.isSupervised) {
    const isHalted = hold === 'fault' || (hold === 'pause' && outcome === 'cancelled');
    if ((mail ?? awaitsWorkers) && !isHalted) return WAIT;
    if (outcome === 'done' && task.hasChange && hold) return WAIT;
  } else if (fault?.kind === 'limited') {
    return obstacle === undefined ? WAIT : { kind: 'finish', outcome: 'cancelled' };
  } else if (!task.isCommand && outcome !== 'failed' && (outcome !== 'cancelled' || attempt.wasInterrupted)) {
    if (mail === 'readable') return WAIT;
    if (outcome === 'done' && awaitsWorkers) return obstacle === undefined ? WAIT : afterFailure(task, obstacle);
  }
  if (outcome === 'done' && task.hasChange) return { kind: 'offer' };
  return outcome === 'failed' && fault?.kind !== 'sign-in' ? afterFailure(task) : { kind: 'finish', outcome };
}

function afterFailure({ isSupervised, retriesLeft }: TaskState, error?: string): Step {
  return !isSupervised && retriesLeft > 0 ? { kind: 'retry', error } : { kind: 'finish', outcome: 'failed', error };
}

function afterVerdict(task: TaskState, event: TaskEvent & { kind: 'verdict' }): Step {
  const { verdict, wasReturned, mayStartAgent, mayWait } = event;
  if (verdict.kind === 'blocked' && mayWait) return { kind: 'wait-to-land', finishes: task.isSupervised };
  const step = isMendable(verdict) && mayStartAgent ? wayBack(task, verdict, wasReturned) : undefined;
  return step ?? { kind: 'finish', outcome: isMendable(verdict) || verdict.kind === 'blocked' ? 'failed' : 'done' };
}

function wayBack({ isCommand, retriesLeft }: TaskState, verdict: Mendable, wasReturned: boolean): Step | undefined {
  if (verdict.kind === 'conflict' && verdict.lostRace && !isCommand) return { kind: 'feedback' };
  // Its author has had one look at a failure that is not its own, and another would only cost money.
  if (verdict.kind === 'failed' && verdict.baseFails && wasReturned) return undefined;
  return retriesLeft > 0 ? { kind: 'retry' } : undefined;
}
