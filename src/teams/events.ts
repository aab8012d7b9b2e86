import { z } from 'zod';
import { spendSchema } from '../agents/events';
import { changeStatus } from '../changes/events';
import { permissionMode } from '../config/backends';
import { teamSchema } from '../config/team';

const task = z.string();
const at = z.number();

export const finalPhase = z.enum(['completed', 'failed', 'cancelled', 'interrupted', 'planned']);
export const activePhase = z.enum(['planning', 'approval', 'running', 'answering']);

const order = z.object({
  team: teamSchema,
  name: z.string(),
  goal: z.string().optional(),
  file: z.string().optional(),
  ea: z.int(),
  /** The key of the agent that its members hang under. */
  owner: z.int(),
  /** An agent's run is bound by that agent's policy, and reports to it. An outsider's is bound by the EA's. */
  startedBy: z.enum(['person', 'agent', 'outsider']),
  /** The asker's thread that its owner was on. */
  thread: z.string().optional(),
  /** A person's override, for every member that is not set to `reject`. */
  permission: permissionMode.optional(),
  /** The team did not ask for worktrees, and has them because an agent started it. */
  isIsolatedByDefault: z.boolean().optional(),
  plan: z.enum(['run', 'approve', 'only']),
});
/** What a run was asked to do. */
export type Order = z.infer<typeof order>;

const attemptResult = z.object({
  output: z.string(),
  outputFile: z.string().optional(),
  error: z.string().optional(),
  toolCalls: z.array(
    z.object({
      id: z.string(),
      toolName: z.string(),
      status: z.enum(['pending', 'in_progress', 'completed', 'failed']),
      input: z.unknown(),
      output: z.string(),
      duration: z.number(),
    }),
  ),
  /** The agent ran out of tokens, of model requests or of budget. */
  budgetExceeded: z.boolean(),
});
export type StoredResult = z.infer<typeof attemptResult>;

const taskLanding = z.object({
  change: z.string(),
  branch: z.string(),
  /** Where it lands. */
  ref: z.string(),
  status: changeStatus,
  verified: z.boolean(),
  changedTests: z.boolean().optional(),
  commit: z.string().optional(),
  /** Why it lands only if a person names it, where its author was cut off. */
  held: z.string().optional(),
  /** Why it is blocked or held. */
  reason: z.string().optional(),
  flags: z.array(z.string()),
});
/** Where the change of a task in a worktree stands. */
export type TaskLanding = z.infer<typeof taskLanding>;

export const runEvent = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('ordered'), order, at }),
  z.object({ kind: z.literal('phase'), phase: activePhase }),
  z.object({ kind: z.literal('planned'), team: teamSchema }),
  /** The team file has changed since the run began. What the tasks have done so far stays. */
  z.object({ kind: z.literal('revised'), team: teamSchema }),
  z.object({ kind: z.literal('approved') }),
  z.object({
    kind: z.literal('enlisted'),
    name: z.string(),
    key: z.int(),
    backendLabel: z.string(),
    coordinator: z.boolean(),
  }),
  z.object({ kind: z.literal('attempt_started'), task, agent: z.string(), at }),
  z.object({
    kind: z.literal('attempt_ended'),
    task,
    status: z.enum(['completed', 'failed', 'cancelled', 'retrying']),
    result: attemptResult,
    /** Whose attempt was chosen, if several have tried the task. */
    agent: z.string().optional(),
    at,
  }),
  /** The member has finished in its worktree. The attempt goes on with the offer of its change, which is `rival` if several try the task. */
  z.object({ kind: z.literal('worked'), task, result: attemptResult, rival: z.string().optional() }),
  z.object({ kind: z.literal('landing'), task, landing: taskLanding }),
  /** Decided without another attempt. `blockedBy` is the task that took them down. */
  z.object({
    kind: z.literal('closed'),
    tasks: z.array(task),
    status: z.enum(['failed', 'skipped', 'cancelled']),
    error: z.string().optional(),
    blockedBy: task.optional(),
  }),
  z.object({ kind: z.literal('reopened'), tasks: z.array(task) }),
  /** As it happens, so that a budget holds within an attempt and after a crash. `task` is the one that the member is on. */
  z.object({ kind: z.literal('spent'), member: z.string(), task: task.optional(), spend: spendSchema }),
  z.object({ kind: z.literal('warned'), message: z.string() }),
  z.object({
    kind: z.literal('ended'),
    phase: finalPhase,
    output: z.string(),
    error: z.string().optional(),
    budgetExceeded: z.boolean(),
    at,
  }),
]);
export type RunEvent = z.infer<typeof runEvent>;
