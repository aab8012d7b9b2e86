import type { Attempt, Outcome } from '../agents/attempt';
import type { WorkerSpec } from '../agents/events';
import type { TeamRole } from '../agents/team-role';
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

/** What a reviewer or a judge is started as. `workdir` is where it would work without a worktree. */
export interface Casting {
  spec: Pick<WorkerSpec, 'backend' | 'model' | 'parent' | 'run'> & { workdir: string };
  teamRole?: TeamRole;
}

/** What a review or a choice needs of the team that a task belongs to. */
export interface TaskTeam {
  /** The task's. */
  description: string;
  /** Refuses if the team has no such agent. */
  cast(name: string): Casting;
  /** Whether this attempt at the task is not over yet. */
  isAtWorkOn(change: Change): boolean;
}

/** A task as the lifecycle sees it. Whoever gave it says how another try begins, and who hears of the end. */
export interface Task {
  readonly state: TaskState;
  readonly change: Change | undefined;
  /** Aborts when nobody waits for it any more. */
  readonly signal?: AbortSignal;
  readonly team?: TaskTeam;
  /** Its change is offered again when its agent is resumed. A task that lacks this fails instead. */
  postpone?(reason: string): Promise<void>;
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
