import { z } from 'zod';
import { backendDefinition, permissionMode } from './backends';
import { builtinOptions, modelDefinition } from './builtin';
import { isolation, landingRules, MOST_ATTEMPTS } from './landing';

export const PRIORITIES = ['low', 'normal', 'high', 'critical'] as const;

/** The longest delay that a timer can have. */
const MAX_MS = 2 ** 31 - 1;

const filled = z.string().regex(/\S/, 'it cannot be blank');

const role = z.strictObject({
  description: z
    .string()
    .optional()
    .describe('What it is good at. The coordinator, and tasks with no assignee, go by this.'),
  systemPrompt: z.string().optional().describe('Given once to a conversation, and ahead of every prompt to a process.'),
  backend: z
    .union([z.string(), backendDefinition])
    .optional()
    .describe(
      'A preset such as `claude`, a key of the setting `backends`, or a definition. Default: the built-in agent.',
    ),
  fallback: z
    .array(z.string())
    .optional()
    .describe('The backends, by name, that take over in order if it hits a rate limit. Default: `recovery.fallback`.'),
  permission: permissionMode.optional().describe('What happens when no rule covers one of its actions.'),
  ...builtinOptions.shape,
});
export type Role = z.infer<typeof role>;

const teamAgent = z.strictObject({ name: filled.describe('What tasks call it.'), ...role.shape });
export type TeamAgent = z.infer<typeof teamAgent>;

const teamTask = z.strictObject({
  id: filled,
  description: filled.describe("What to do. The prompt also holds the output of the task's direct dependencies."),
  assignee: z.string().optional().describe('An agent of the team. Default: the free one that fits best.'),
  bestOf: z
    .array(z.string())
    .min(2, 'name at least two agents, or use "assignee"')
    .max(MOST_ATTEMPTS)
    .optional()
    .describe('Instead of an assignee: agents of the team that each try the task at once. Only one attempt lands.'),
  judge: z
    .string()
    .optional()
    .describe('With `bestOf`: the agent that chooses among the attempts that pass. Default: the smallest diff wins.'),
  dependsOn: z.array(z.string()).optional().describe('The ids of the tasks that must complete first.'),
  commitMessage: filled
    .optional()
    .describe(
      'For its change, in a worktree. Default: one that its agent writes, or else one from `id` and `description`.',
    ),
  priority: z.enum(PRIORITIES).optional().describe('Which of the ready tasks starts first. Default: `normal`.'),
  maxRetries: z
    .int()
    .min(0)
    .optional()
    .describe('How often a failed attempt, a failed `verify`, a conflict or an objection is tried again. Default: 0.'),
  retryDelayMs: z
    .number()
    .min(0)
    .max(MAX_MS)
    .optional()
    .describe('The wait before the first retry, which then doubles. Default: 1000.'),
  timeoutSeconds: z
    .number()
    .positive()
    .max(Math.floor(MAX_MS / 1000))
    .optional()
    .describe('An attempt that takes longer fails.'),
});
export type TeamTask = z.infer<typeof teamTask>;

export const teamSchema = z
  .strictObject({
    $schema: z.string().optional(),
    name: filled.optional().describe("Default: the file's name."),
    goal: z.string().optional().describe('What the team is for, unless a run is given another goal.'),
    defaultModel: modelDefinition.optional().describe('For built-in agents that name none.'),
    coordinator: teamAgent
      .partial()
      .optional()
      .describe('Plans the tasks if there are none, and then writes the final answer.'),
    maxConcurrency: z.int().min(1).optional().describe('How many tasks run at once. Default: 5.'),
    sharedMemory: z.boolean().optional().describe('Whether members can use the `memory_*` tools. Default: true.'),
    maxTokenBudget: z.number().positive().optional().describe('Past this many tokens, all work stops.'),
    maxCostBudget: z.number().positive().optional().describe('Past this many US dollars, all work stops.'),
    isolation: isolation
      .optional()
      .describe(
        '`none`, the default: members work in the folder itself. `worktree`: each task has a branch and a worktree. A team that an agent starts follows `landing.isolation`.',
      ),
    ...landingRules.partial().shape,
    reviewer: z
      .string()
      .optional()
      .describe('An agent of the team that must approve each change. Default: the setting `landing.reviewer`.'),
    agents: z.array(teamAgent).min(1, 'a team needs at least one agent'),
    tasks: z
      .array(teamTask)
      .min(1, 'list a task, or leave "tasks" out to have them planned')
      .optional()
      .describe('A fixed graph. Without it, the coordinator plans one from the goal.'),
  })
  .describe('A Cadre team.');
export type Team = z.infer<typeof teamSchema>;
