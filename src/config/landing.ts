import { z } from 'zod';
import { runOn } from './remote';

export const isolation = z.enum(['none', 'worktree']);
export type Isolation = z.infer<typeof isolation>;

/** How many attempts at one task may compete. */
export const MOST_ATTEMPTS = 10;

/** What a team file may set for itself. */
export const landingRules = z.strictObject({
  setup: z.string().describe('The command that installs the project in a new worktree, such as `npm ci`.'),
  verify: z
    .string()
    .describe(
      'The command that must pass on the merged result before work lands, such as `npm test`. If it is empty, work is shown as unverified.',
    ),
  land: z
    .enum(['review', 'auto', 'pr'])
    .describe(
      "What happens to verified work. With `review` it waits for you on its goal's branch, with `auto` it lands on your branch by itself, and with `pr` Cadre pushes it and opens a pull request.",
    ),
  copy: z
    .array(z.string().min(1))
    .describe('Ignored files that are copied into each worktree, as git pathspecs such as `.env` or `*.local`.'),
});

export const landingSettings = z.strictObject({
  isolation: isolation.describe(
    'In a git repository, `worktree` gives each worker a worktree of its own, and `none` lets it work in your folder.',
  ),
  ...landingRules.shape,
  setupInputs: z
    .array(z.string().min(1))
    .describe(
      'The files that decide what `landing.setup` installs, as git pathspecs such as `package-lock.json`. Cadre installs again only when they change, and copies the result into each worktree. If there are none, it installs in every worktree.',
    ),
  batch: z.int().min(1).describe('The most changes that are verified together. With 1, every commit is verified.'),
  parallel: z
    .int()
    .min(1)
    .describe(
      "How many verifications may run at once. Above 1, later batches are verified on top of earlier ones that have not finished. Unless you set it, `verifyOn: remote` uses the runners' free slots.",
    ),
  verifyOn: runOn.describe(
    'Where `setup` and `verify` run on a change: `local` on this machine, or `remote` on a runner.',
  ),
  hooks: z.boolean().describe('Run your `pre-commit` and `commit-msg` hooks on each change, before `verify`.'),
  reviewer: z
    .string()
    .trim()
    .describe(
      'A backend, such as `codex`, that must approve each change after it has passed `verify`. If this is empty, no agent reviews changes.',
    ),
  maxRetries: z
    .int()
    .min(0)
    .describe("How many times a worker may try again after a failed `verify`, a conflict or a reviewer's objection."),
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
  parallel: 1,
  verifyOn: 'local',
  hooks: true,
  reviewer: '',
  maxRetries: 2,
  timeoutSeconds: 1800,
  snapshots: true,
};
