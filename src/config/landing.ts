import { z } from 'zod';

export const isolation = z.enum(['none', 'worktree']);
export type Isolation = z.infer<typeof isolation>;

/** How many attempts at one task may compete. */
export const MOST_ATTEMPTS = 10;

/** What a team file may set for itself. */
export const landingRules = z.strictObject({
  setup: z.string().describe('A shell line that runs once in each new worktree, such as `npm ci`.'),
  verify: z
    .string()
    .describe('A shell line that must pass on the merged result before work lands. Empty: work is unverified.'),
  land: z
    .enum(['review', 'auto', 'pr'])
    .describe(
      "`review`: verified work waits for you on its goal's branch. `auto`: it lands on your branch by itself. `pr`: Cadre pushes it and opens a pull request.",
    ),
  copy: z
    .array(z.string().min(1))
    .describe('Ignored files that are copied into each worktree, as git pathspecs such as `.env` or `*.local`.'),
});

export const landingSettings = z.strictObject({
  isolation: isolation.describe(
    'Where a spawned worker works if the folder is a git repository: in a `worktree` of its own, or in the folder.',
  ),
  ...landingRules.shape,
  setupInputs: z
    .array(z.string().min(1))
    .describe(
      'The files that decide what `landing.setup` installs, as git pathspecs such as `package-lock.json`. It then runs once for each content of these, and its output is copied. Empty: it runs in every worktree.',
    ),
  batch: z.int().min(1).describe('The most changes that are verified together. With 1, every commit is verified.'),
  hooks: z.boolean().describe('Run your `pre-commit` and `commit-msg` hooks on each change, before `verify`.'),
  reviewer: z
    .string()
    .trim()
    .describe('A backend, such as `codex`, that must approve each change once that has passed `verify`. Empty: none.'),
  maxRetries: z
    .int()
    .min(0)
    .describe("How often a failed `verify`, a conflict or a reviewer's objection goes back to a worker."),
  timeoutSeconds: z
    .number()
    .positive()
    .max(86_400)
    .describe('Seconds after which `landing.setup`, `landing.verify`, a reviewer or a judge counts as failed.'),
  snapshots: z.boolean().describe('Keep a snapshot of the files after each turn, for **Restore to here**.'),
});
export type LandingSettings = z.infer<typeof landingSettings>;

export const DEFAULT_LANDING: LandingSettings = {
  isolation: 'worktree',
  setup: '',
  verify: '',
  land: 'review',
  copy: ['.env'],
  setupInputs: [],
  batch: 16,
  hooks: true,
  reviewer: '',
  maxRetries: 2,
  timeoutSeconds: 1800,
  snapshots: true,
};
