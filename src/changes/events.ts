import { z } from 'zod';
import { landingRules } from '../config/landing';

export const id = z.string().regex(/^[a-z0-9][a-z0-9-]*$/);
export const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

/**
 * `returned`: it went back to its author. `pending`: it waits for review. `blocked`: it waits to land.
 * `stopped`: its author was stopped or killed before it was offered.
 */
export const changeStatus = z.enum([
  'working',
  'queued',
  'verifying',
  'returned',
  'pending',
  'blocked',
  'failed',
  'stopped',
  'landed',
  'empty',
  'undone',
  'discarded',
]);
export type ChangeStatus = z.infer<typeof changeStatus>;

const origin = z.object({
  title: z.string(),
  /** The author's name. */
  agent: z.string(),
  ea: z.int(),
  /** Absent in format 2. */
  goal: id.optional(),
  run: z.string().optional(),
  task: z.string().optional(),
  /** The change that it merges back into, instead of the user's branch. */
  parent: id.optional(),
  /** A team's own, over the settings. */
  rules: landingRules.partial().optional(),
  /** An agent wrote the rules, so they can only add to the user's. */
  byAgent: z.boolean().optional(),
  /** Its author is a plain command. */
  byCommand: z.boolean().optional(),
  /** From the team file. It wins over its author's. */
  commitMessage: z.string().optional(),
});
export type Origin = z.infer<typeof origin>;

const dependency = z.object({
  id,
  head: commit,
  /** It came as a commit of the goal's branch, so `head` is not among the ancestors of what builds on it. */
  isStacked: z.boolean().optional(),
  /** How often that change had landed by then. Absent in format 2. */
  timesLanded: z.int().optional(),
});
export type Dependency = z.infer<typeof dependency>;

const opening = origin.extend({
  id,
  /** Where it lands. */
  ref: z.string().regex(/^(?:HEAD$|refs\/heads\/)/),
  /** Absent: `cadre/<id>`. */
  branch: z.string().optional(),
  /** The commit that its branch begins at. */
  start: commit,
  /** All up to this commit counts as being on `ref`, even if the user has since amended, rebased or reset that. */
  onto: commit,
  /** The unlanded work that it started from. */
  after: z.array(dependency),
  /** Its goal's own, over `landing.land`. */
  land: landingRules.shape.land.optional(),
  /** Its repository's subjects are written as "fix: …". */
  isConventional: z.boolean().optional(),
  port: z.int(),
});
export type Opening = z.infer<typeof opening>;

export const commentSchema = z.object({
  path: z.string(),
  /** Whether the lines are those before the change, or after. */
  side: z.enum(['old', 'new']),
  startLine: z.int().min(1),
  endLine: z.int().min(1),
  /** The lines as the reviewer saw them. */
  quote: z.string(),
  /** The file as the reviewer saw it, by which the lines are found again. */
  blob: commit.optional(),
  text: z.string(),
});
export type ReviewComment = z.infer<typeof commentSchema> & { id: string };

/**
 * `head` is what it brings of the change, and `undoes` the landings that it takes back. With `upTo` it lands with its whole
 * goal, or with its batch, and the branch moves on to that commit in the same step.
 */
const move = z.object({
  tip: commit,
  commit,
  head: commit,
  undoes: z.union([commit, z.array(commit)]).optional(),
  upTo: commit.optional(),
  isBatch: z.boolean().optional(),
});
export type Intent = z.infer<typeof move>;

const oldTestsFailure = z.object({ flag: z.string(), evidence: z.string(), isHeld: z.boolean() });
export type OldTestsFailure = z.infer<typeof oldTestsFailure>;

export const landingEvent = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('opened'), id, change: opening }),
  /** Its worktree is about to be made, or is gone. */
  z.object({ kind: z.literal('worktree'), id, present: z.boolean() }),
  z.object({
    kind: z.literal('sealed'),
    id,
    head: commit,
    base: commit,
    files: z.int(),
    flags: z.array(z.string()),
    /** The flags that keep it from landing by itself. */
    holds: z.array(z.string()).optional(),
    /** Format 2 has this instead, which stands for the first flag. */
    needsPerson: z.boolean().optional(),
    isUnfit: z.boolean().optional(),
  }),
  /** It was verified with the tests that it changes as they were before. With no `failure`, it passed those too. */
  z.object({ kind: z.literal('old_tests_run'), id, failure: oldTestsFailure.optional() }),
  /** Says which of its files git does not commit, and where they are kept. */
  z.object({ kind: z.literal('kept'), id, text: z.string() }),
  /** The commit message that its author, or the user, has written. */
  z.object({ kind: z.literal('described'), id, message: z.string(), byUser: z.boolean().optional() }),
  /** `head` has passed the user's commit hooks, which made `message` of `draft`. */
  z.object({ kind: z.literal('hooked'), id, head: commit, draft: z.string(), message: z.string() }),
  /** It is closed, and begins anew for another goal, in the same worktree so that its author keeps its conversation. */
  opening.pick({ id: true, title: true, ref: true, land: true }).extend({ kind: z.literal('regrouped'), goal: id }),
  /** A sandboxed agent, the one with this key, is about to work in its worktree. */
  z.object({ kind: z.literal('confined'), id, agent: z.int() }),
  z.object({ kind: z.literal('retargeted'), id, ref: opening.shape.ref }),
  z.object({ kind: z.literal('caught_up'), id, onto: commit, after: z.array(dependency).optional() }),
  /** Unlike a flag, a warning does not follow from the diff, so it outlasts a seal. */
  z.object({ kind: z.literal('warned'), id, warning: z.string() }),
  z.object({
    kind: z.literal('status'),
    id,
    status: changeStatus,
    reason: z.string().optional(),
    /** What its author gets with its next turn. */
    feedback: z.string().optional(),
    verified: z.boolean().optional(),
    /** With `returned`: this uses none of its retries. */
    isFree: z.boolean().optional(),
    /** With `stopped`: its author was cut off. */
    isCutOff: z.boolean().optional(),
  }),
  /** `head` is to land as soon as it can, also after a restart. In format 2 it is absent, and the last sealed commit is meant. */
  z.object({ kind: z.literal('approved'), id, head: commit.optional(), unlessHeld: z.boolean().optional() }),
  /** The branch is about to move. */
  z.object({ kind: z.literal('intended'), id, move }),
  /** The intended move has happened. With no `commit`, the branch had the work already. */
  z.object({ kind: z.literal('moved'), id, commit: commit.optional(), verified: z.boolean() }),
  z.object({ kind: z.literal('accepted'), id, hunks: z.array(z.string()), accepted: z.boolean() }),
  z.object({ kind: z.literal('commented'), id, comment: commentSchema.extend({ id: z.string() }) }),
  z.object({ kind: z.literal('uncommented'), id, comments: z.array(z.string()) }),
]);
export type LandingEvent = z.infer<typeof landingEvent>;
