import type { Attempt, Outcome } from '../agents/attempt';
import type { Change } from '../changes/state';
import type { Sender } from '../chat/mail';
import type { TaskState } from './next-step';

/** A change or a failure that goes back for another try. */
export interface Return {
  from: Sender;
  usesRetry: boolean;
  /** What went wrong. */
  error?: string;
  /** Records the change's feedback. It is called at once, unless the return is refused. */
  prepare?: () => Promise<void>;
}

/** A task as the lifecycle sees it. Whoever gave it says how another try begins, and who hears of the end. */
export interface Task {
  readonly state: TaskState;
  readonly change: Change | undefined;
  /** Aborts when nobody waits for it any more. */
  readonly signal?: AbortSignal;
  /** Refuses if nobody can take it up. */
  sendBack(terms: Return): Promise<void>;
  /** `note` says what became of its change, or what went wrong. */
  finish(outcome: Outcome, note?: string): Promise<void>;
}

/** A task that a live agent is on. */
export interface AgentTask extends Task {
  /** Its attempt, while the lifecycle has yet to act on that. */
  readonly attempt: Attempt | undefined;
  /** Awaited before its change is offered. */
  onOffer?(): Promise<void>;
}
