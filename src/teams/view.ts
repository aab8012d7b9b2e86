import type { Spend } from '../agents/view';
import type { TaskLanding } from './events';

/** `approval`: its plan waits for a person. `answering`: the coordinator writes the final answer. */
export type ActivePhase = 'planning' | 'approval' | 'running' | 'answering';
/** `planned`: only a plan was asked for. `interrupted`: its controller ended first. */
export type FinalPhase = 'completed' | 'failed' | 'cancelled' | 'interrupted' | 'planned';
export type RunPhase = ActivePhase | FinalPhase;

export type FinalStatus = 'completed' | 'failed' | 'skipped' | 'cancelled';
/** `retrying`: an attempt failed, and the next one waits out its delay or its turn. */
export type TaskStatus = 'pending' | 'running' | 'retrying' | FinalStatus;

export interface RunSummary {
  id: string;
  /** The team's. */
  name: string;
  goal?: string;
  /** The team file, by absolute path. */
  file?: string;
  /** The id of the EA that it belongs to. */
  ea: number;
  /** The key of the agent that its members hang under. */
  owner: number;
  /** A person started or scheduled it, so no agent is told how it ends. */
  byPerson?: boolean;
  phase: RunPhase;
  startedAt: number;
  /** Absent while it is active. */
  endedAt?: number;
  tasks: { total: number; completed: number; failed: number };
  spend: Spend;
  /** Some of its members report no cost, so `spend.costUsd` is only a part. */
  costIsPartial: boolean;
}

export interface Attempt {
  agent: string;
  startedAt: number;
  endedAt?: number;
  error?: string;
}

export interface TaskView {
  id: string;
  description: string;
  /** Who has it, or had it. Absent for an unassigned task that has not started. */
  assignee?: string;
  dependsOn: string[];
  status: TaskStatus;
  attempts: Attempt[];
  error?: string;
  /** The first 2,000 characters of its output, or the last after a failure. `get_run` has the rest. */
  preview: string;
  /** Only for a task in a worktree. */
  landing?: TaskLanding;
  spend: Spend;
}

export interface MemberView {
  /** Its name in the team. */
  name: string;
  coordinator: boolean;
  backendLabel: string;
  /** Its latest agent, which may since have been dismissed. */
  key?: number;
  spend: Spend;
}

export interface MemoryEntry {
  key: string;
  value: string;
  /** An agent's name, or `user`. */
  author: string;
  /** Epoch milliseconds. */
  at: number;
}

/** All of a run but its tasks and its memory. */
export interface RunHead extends RunSummary {
  members: MemberView[];
  budget: { maxTokens?: number; maxCost?: number; exceeded: boolean };
  warnings: string[];
  /** While `approval` or `planned`: a whole team file with the planned tasks. */
  plan?: string;
  /** Once it has ended. */
  output?: string;
  error?: string;
}

/**
 * The topic `run`. A new plan comes as a new snapshot; `changed` holds only the tasks that did.
 * `memory` says to call `memory_list` again.
 */
export type RunMessage =
  | { kind: 'snapshot'; run: RunHead; tasks: TaskView[] }
  | { kind: 'changed'; run: RunHead; tasks: TaskView[]; memory: boolean };
