import { z } from 'zod';
import { backendDefinition, permissionMode } from './backends';
import { builtinOptions, modelDefinition } from './builtin';
import { isolation, landingRules, MOST_ATTEMPTS } from './landing';
import { runOn } from './remote';

export const PRIORITIES = ['low', 'normal', 'high', 'critical'] as const;

/** The longest delay that a timer can have. */
const MAX_MS = 2 ** 31 - 1;

const filled = z.string().regex(/\S/, 'it cannot be blank');

const role = z.strictObject({
  description: z
    .string()
    .optional()
    .describe(
      'What the agent is good at. The coordinator reads this, and Cadre uses it to choose an agent for a task with no assignee.',
    ),
  systemPrompt: z
    .string()
    .optional()
    .describe(
      "The agent's standing instructions. A conversation gets them once, and a process gets them ahead of every prompt.",
    ),
  backend: z
    .union([z.string(), backendDefinition])
    .optional()
    .describe(
      'How the agent runs: a preset such as `claude`, a key of the setting `backends`, or a definition like those. Default: the built-in agent.',
    ),
  fallback: z
    .array(z.string())
    .optional()
    .describe('The backends, by name, that take over in order if it hits a rate limit. Default: `recovery.fallback`.'),
  permission: permissionMode
    .optional()
    .describe(
      'What happens when no rule covers one of its actions. Deny rules still hold. Default: `permissions.default`.',
    ),
  ...builtinOptions.shape,
});
export type Role = z.infer<typeof role>;

const teamAgent = z.strictObject({ name: filled.describe('The name that tasks use for this agent.'), ...role.shape });
export type TeamAgent = z.infer<typeof teamAgent>;

const teamTask = z.strictObject({
  id: filled.describe('The name that other tasks and the result use for this task.'),
  description: filled.describe("What to do. The prompt also holds the output of the task's direct dependencies."),
  assignee: z
    .string()
    .optional()
    .describe('The agent that does the task. Default: the free agent whose description best matches it.'),
  bestOf: z
    .array(z.string())
    .min(2, 'name at least two agents, or use "assignee"')
    .max(MOST_ATTEMPTS)
    .optional()
    .describe('In place of an assignee, several agents that all try the task at once. Only one attempt lands.'),
  judge: z
    .string()
    .optional()
    .describe('With `bestOf`: the agent that chooses among the attempts that pass. Default: the smallest diff wins.'),
  dependsOn: z.array(z.string()).optional().describe('The ids of the tasks that must complete first.'),
  commitMessage: filled
    .optional()
    .describe(
      "The commit message for the task's change, if it has a worktree. By default its agent writes one, or Cadre makes one from `id` and `description`.",
    ),
  runOn: runOn.optional().describe("In place of the team's `runOn`."),
  priority: z.enum(PRIORITIES).optional().describe('Which of the ready tasks starts first. Default: `normal`.'),
  maxRetries: z
    .int()
    .min(0)
    .optional()
    .describe(
      "How many times the task is tried again after a failed attempt, a failed `verify`, a conflict or a reviewer's objection. Default: 0.",
    ),
  retryDelayMs: z
    .number()
    .min(0)
    .max(MAX_MS)
    .optional()
    .describe('The milliseconds before the first retry. The wait then doubles, up to 30 seconds. Default: 1000.'),
  timeoutSeconds: z
    .number()
    .positive()
    .max(Math.floor(MAX_MS / 1000))
    .optional()
    .describe('An attempt fails if it takes more than this many seconds.'),
});
export type TeamTask = z.infer<typeof teamTask>;

export const teamSchema = z
  .strictObject({
    $schema: z.string().optional(),
    name: filled.optional().describe("The team's name. Default: the file's name."),
    goal: z.string().optional().describe('What the team is for, unless a run is given another goal.'),
    defaultModel: modelDefinition.optional().describe('The model of each built-in agent that names none.'),
    coordinator: teamAgent
      .partial()
      .optional()
      .describe(
        'The agent that plans the tasks if the file has none, and then writes the final answer. Its name may be left out.',
      ),
    maxConcurrency: z.int().min(1).optional().describe('How many tasks run at once. Default: 5.'),
    sharedMemory: z.boolean().optional().describe('Whether members can use the `memory_*` tools. Default: true.'),
    maxTokenBudget: z.number().positive().optional().describe('The run stops when it has used this many tokens.'),
    maxCostBudget: z.number().positive().optional().describe('The run stops when it has cost this many US dollars.'),
    isolation: isolation
      .optional()
      .describe(
        'With `worktree`, each task has a branch and a worktree of its own. With `none`, the default, agents work in the folder itself. If an agent starts the team, the default is `landing.isolation`.',
      ),
    runOn: runOn
      .optional()
      .describe(
        'Where tasks run: `local`, the default, or `remote` on a runner. A team with a remote task has `isolation: worktree`.',
      ),
    ...landingRules.partial().shape,
    reviewer: z
      .string()
      .optional()
      .describe('An agent of the team that must approve each change. Default: the setting `landing.reviewer`.'),
    agents: z.array(teamAgent).min(1, 'a team needs at least one agent').describe("The team's agents."),
    tasks: z
      // A team can have many thousands, and this checks them in half the time.
      .array(z.compile(teamTask))
      .min(1, 'list a task, or leave "tasks" out to have them planned')
      .optional()
      .describe('The tasks to run. If you leave them out, the coordinator plans them from the goal.'),
  })
  .describe('A Cadre team.');
export type Team = z.infer<typeof teamSchema>;

export function hasRemoteWork({ runOn: usual, tasks }: Team): boolean {
  return tasks ? tasks.some((task) => (task.runOn ?? usual) === 'remote') : usual === 'remote';
}
