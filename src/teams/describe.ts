import type { Spend } from '../agents/view';
import type { ToolCallRecord } from '../backends/turn-record';
import type { ChangeStatus } from '../changes/view';
import { teamText } from '../config/team-file';
import type { RunState, TaskRecord } from './state';
import type { RunHead, RunPhase, RunSummary, TaskStatus, TaskView } from './view';

/** How much of a run's answer goes into a model's context. */
export const AGENT_ANSWER_LIMIT = 50_000;

const PREVIEW_LENGTH = 2000;

export interface TokenUsage {
  input_tokens: number;
  output_tokens: number;
}

export interface TaskResult {
  id: string;
  /** Empty for a task that has no assignee and never started. */
  assignee: string;
  /** Once the run has ended: `completed`, `failed`, `skipped` or `cancelled`. */
  status: TaskStatus;
  output: string;
  outputFile?: string;
  error?: string;
  toolCalls: ToolCallRecord[];
  /** Over all attempts. */
  tokenUsage: TokenUsage;
  /** Absent when the agent reports none. */
  costUsd?: number;
  budgetExceeded: boolean;
  attempts: number;
  /** Epoch milliseconds, from the first attempt's start to the last one's end. 0 if there was none. */
  startedAt: number;
  endedAt: number;
  /** The rest is only for a task in a worktree. A completed one is `landed`, `pending` (it waits for review), `empty`, or `held` (it was cut off). */
  landing?: ChangeStatus | 'held';
  change?: string;
  branch?: string;
  verified?: boolean;
  /** The commit that it landed with. */
  commit?: string;
  /** What a reviewer should know, such as tests that it deletes or skips. */
  flags?: string[];
}

export interface RunResult {
  runId: string;
  phase: RunPhase;
  success: boolean;
  output: string;
  error?: string;
  budgetExceeded: boolean;
  tokenUsage: TokenUsage;
  costUsd?: number;
  warnings: string[];
  /** A team file with the planned tasks, if the run stopped at its plan. */
  plan?: string;
  /** From the library, with `land: pr`: the address of its pull request. */
  pullRequest?: string;
  tasks: TaskResult[];
}

export function summaryOf(
  id: string,
  { order, phase, startedAt, ending, tasks, counts, spend, members }: RunState,
): RunSummary {
  const { name, goal, file, ea, owner } = order;
  return {
    ...{ id, name, goal, file, ea, owner, phase, startedAt, spend },
    byPerson: order.startedBy === 'person',
    endedAt: ending?.at,
    tasks: { total: tasks.size, completed: counts.completed, failed: counts.failed },
    costIsPartial: [...members.values()].some(
      (member) => member.spend.costUsd === undefined && member.spend.inputTokens !== undefined,
    ),
  };
}

export function headOf(id: string, state: RunState): RunHead {
  const { team, members, warnings, ending } = state;
  return {
    ...summaryOf(id, state),
    members: [...members.values()].map((member) => ({ ...member })),
    budget: { maxTokens: team.maxTokenBudget, maxCost: team.maxCostBudget, exceeded: ending?.budgetExceeded ?? false },
    warnings: [...warnings],
    plan: planOf(state),
    output: ending?.output,
    error: ending?.error,
  };
}

/** A task that several agents try belongs to all of them until it has completed. */
function assigneeOf({ task, status, attempts }: Pick<TaskRecord, 'task' | 'status' | 'attempts'>): string | undefined {
  return (status === 'completed' ? undefined : task.bestOf?.join(', ')) ?? attempts.at(-1)?.agent ?? task.assignee;
}

export function taskViewOf({ task, status, attempts, error, result, spend, landing }: TaskRecord): TaskView {
  const { id, description, dependsOn = [] } = task;
  return {
    ...{ id, description, dependsOn, status, error, spend, landing },
    assignee: assigneeOf({ task, status, attempts }),
    attempts: attempts.map((attempt) => ({ ...attempt })),
    preview:
      (error === undefined ? result?.output.slice(0, PREVIEW_LENGTH) : result?.output.slice(-PREVIEW_LENGTH)) ?? '',
  };
}

export function resultOf(runId: string, state: RunState): RunResult {
  const { phase, ending, spend, warnings, tasks } = state;
  const plan = planOf(state);
  return {
    runId,
    phase,
    success: phase === 'completed' || phase === 'planned',
    output: ending?.output ?? '',
    ...(ending?.error !== undefined && { error: ending.error }),
    budgetExceeded: ending?.budgetExceeded ?? false,
    ...usageOf(spend),
    warnings: [...warnings],
    ...(plan !== undefined && { plan }),
    tasks: [...tasks.values()].map(taskResultOf),
  };
}

function taskResultOf({ task, status, attempts, result, error, spend, landing }: TaskRecord): TaskResult {
  const last = attempts.at(-1);
  return {
    id: task.id,
    assignee: assigneeOf({ task, status, attempts }) ?? '',
    status,
    output: result?.output ?? '',
    ...(result?.outputFile !== undefined && { outputFile: result.outputFile }),
    ...((status === 'failed' || status === 'retrying') && { error }),
    toolCalls: result?.toolCalls ?? [],
    ...usageOf(spend),
    budgetExceeded: result?.budgetExceeded ?? false,
    attempts: attempts.length,
    startedAt: attempts[0]?.startedAt ?? 0,
    endedAt: last?.endedAt ?? 0,
    ...(landing && {
      landing: landing.held === undefined ? landing.status : 'held',
      ...{ change: landing.change, branch: landing.branch, verified: landing.verified },
      ...(landing.commit !== undefined && { commit: landing.commit }),
      flags: landing.flags,
    }),
  };
}

function usageOf({ inputTokens = 0, outputTokens = 0, costUsd }: Spend): { tokenUsage: TokenUsage; costUsd?: number } {
  return {
    tokenUsage: { input_tokens: inputTokens, output_tokens: outputTokens },
    ...(costUsd !== undefined && { costUsd }),
  };
}

/** It names its team and goal, so that it runs as it is wherever it is saved. */
function planOf({ phase, order, team }: RunState): string | undefined {
  if (phase !== 'approval' && phase !== 'planned') return undefined;
  const { name = order.name, goal, ...rest } = team;
  return teamText({ name, goal: order.goal ?? goal, ...rest });
}
