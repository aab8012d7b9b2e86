import { z } from 'zod';
import { landingRules, type LandingSettings } from '../config/landing';
import type { Fold } from '../store/journal';

const id = z.string().regex(/^[a-z0-9][a-z0-9-]*$/);
const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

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
  run: z.string().optional(),
  task: z.string().optional(),
  /** The change that it merges back into, instead of the user's branch. */
  parent: id.optional(),
  /** A team's own, over the settings. */
  rules: landingRules.partial().optional(),
  /** An agent wrote the rules, so they can only add to the user's. */
  byAgent: z.boolean().optional(),
});
export type Origin = z.infer<typeof origin>;

const opening = origin.extend({
  id,
  /** Where it lands. */
  ref: z.string().regex(/^(?:HEAD$|refs\/heads\/)/),
  /** The commit that its branch begins at. */
  start: commit,
  /** All up to this commit counts as being on `ref`, even if the user has since amended, rebased or reset that. */
  onto: commit,
  /** The unlanded work that it started from. */
  after: z.array(z.object({ id, head: commit })),
  port: z.int(),
});

export const commentSchema = z.object({
  path: z.string(),
  /** Whether the lines are those before the change, or after. */
  side: z.enum(['old', 'new']),
  startLine: z.int().min(1),
  endLine: z.int().min(1),
  /** The lines as the reviewer saw them. */
  quote: z.string(),
  text: z.string(),
});
export type ReviewComment = z.infer<typeof commentSchema> & { id: string };

/** `head` is what it brings of the change, and `undoes` the landing that it takes back. */
const move = z.object({ tip: commit, commit, head: commit, undoes: commit.optional() });

const landingEvent = z.discriminatedUnion('kind', [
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
    needsPerson: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('retargeted'), id, ref: opening.shape.ref }),
  z.object({ kind: z.literal('caught_up'), id, onto: commit }),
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
  }),
  /** It is to land as soon as it can, also after a restart. */
  z.object({ kind: z.literal('approved'), id }),
  /** The branch is about to move. */
  z.object({ kind: z.literal('intended'), id, move }),
  /** The intended move has happened. With no `commit`, the branch had the work already. */
  z.object({ kind: z.literal('moved'), id, commit: commit.optional(), verified: z.boolean() }),
  z.object({ kind: z.literal('accepted'), id, hunks: z.array(z.string()), accepted: z.boolean() }),
  z.object({ kind: z.literal('commented'), id, comment: commentSchema.extend({ id: z.string() }) }),
  z.object({ kind: z.literal('uncommented'), id, comments: z.array(z.string()) }),
]);
export type LandingEvent = z.infer<typeof landingEvent>;

/** The work of one worker or one task: a branch, and a worktree while it is needed. */
export interface Change extends z.infer<typeof opening> {
  status: ChangeStatus;
  /** Epoch milliseconds of its last change of status. */
  at: number;
  /** Why it is blocked or has failed. */
  reason?: string;
  feedback?: string;
  /** How often in a row it has gone back to its author by itself. */
  returns: number;
  /** Its last sealed commit. */
  head: string;
  /** All that is in `head` and is not its own work. */
  base: string;
  files: number;
  /** `head` has passed `verify`. */
  verified: boolean;
  flags: string[];
  /** One of its flags keeps it from landing by itself. */
  needsPerson?: boolean;
  warnings: string[];
  hasWorktree: boolean;
  approved: boolean;
  intent?: z.infer<typeof move>;
  /** The commit that it last landed with. */
  commit?: string;
  accepted: string[];
  comments: ReviewComment[];
}

export interface Landing {
  change: string;
  commit: string;
}

export interface LandingState {
  /** Oldest first. */
  changes: Map<string, Change>;
  /** Those on the user's branches that were not undone, oldest first. */
  landings: Landing[];
}

export interface Rules {
  setup: string;
  /** Every line must pass. */
  verify: string[];
  land: LandingSettings['land'];
  copy: string[];
}

/** Worked out at each use, so that changed settings count for work under way. */
export function rulesOf({ rules = {}, byAgent }: Pick<Origin, 'rules' | 'byAgent'>, settings: LandingSettings): Rules {
  const { setup = settings.setup, verify = settings.verify, land = settings.land, copy = settings.copy } = rules;
  const lines = byAgent ? [...new Set([settings.verify, verify])] : [verify];
  return {
    setup: setup.trim(),
    verify: lines.filter((line) => line.trim() !== ''),
    land: byAgent && settings.land === 'review' ? 'review' : land,
    copy,
  };
}

export function branchOf({ id: name }: Pick<Change, 'id'>): string {
  return `cadre/${name}`;
}

/** Whether, as last sealed, it has anything that its target lacks. */
export function hasWork({ head, base, files }: Change): boolean {
  return head !== base && files > 0;
}

/** For a change that has no work left. */
export function restingStatus(change: Change): ChangeStatus {
  return change.commit === undefined ? 'empty' : 'landed';
}

/** Whether nothing of it is left to land. */
export function isClosed({ status: now }: Pick<Change, 'status'>): boolean {
  return now === 'landed' || now === 'empty' || now === 'undone' || now === 'discarded';
}

type Apply<Kind> = (change: Change, event: LandingEvent & { kind: Kind }, state: LandingState) => void;

const changes: { [Kind in LandingEvent['kind']]: Apply<Kind> } = {
  opened: () => undefined,
  worktree: (change, { present }) => void (change.hasWorktree = present),
  sealed(change, { head, base, files, flags, needsPerson }) {
    Object.assign(change, { head, base, files, flags, needsPerson, verified: change.verified && head === change.head });
  },
  retargeted: (change, { ref }) => void (change.ref = ref),
  caught_up: (change, { onto }) => void (change.onto = onto),
  warned: (change, { warning }) => void change.warnings.push(warning),
  status(change, { status: next, reason, feedback, verified = change.verified }) {
    const isUnderWay = next === 'working' || next === 'queued' || next === 'verifying';
    if (next === 'returned') change.returns += reason === undefined ? 0 : 1;
    else if (!isUnderWay) change.returns = 0;
    // Feedback lasts until its author has had a whole turn on it, after which the change is offered again.
    if (next !== 'working' && next !== 'stopped') change.feedback = feedback;
    if (next !== 'queued' && next !== 'verifying' && next !== 'blocked') change.approved = false;
    Object.assign(change, { status: next, reason, verified, intent: undefined });
  },
  approved: (change) => void (change.approved = true),
  intended: (change, event) => void (change.intent = event.move),
  moved(change, { commit: made, verified }, state) {
    const undone = change.intent?.undoes;
    const head = change.intent?.head ?? change.head;
    change.intent = undefined;
    if (undone !== undefined) {
      state.landings = state.landings.filter((landing) => landing.commit !== undone);
      if (change.commit === undone) change.commit = undefined;
      if (change.status === 'landed') change.status = 'undone';
      return;
    }
    if (made !== undefined && change.parent === undefined) state.landings.push({ change: change.id, commit: made });
    const fresh = { reason: undefined, feedback: undefined, returns: 0, approved: false, accepted: [], comments: [] };
    Object.assign(change, fresh, { status: 'landed', verified, commit: made ?? head, base: head, onto: head });
  },
  accepted(change, { hunks, accepted }) {
    const changed = new Set(hunks);
    change.accepted = [...change.accepted.filter((hunk) => !changed.has(hunk)), ...(accepted ? changed : [])];
  },
  commented: (change, { comment }) => void change.comments.push(comment),
  uncommented(change, { comments }) {
    change.comments = change.comments.filter((comment) => !comments.includes(comment.id));
  },
};

function applyChange<Kind extends LandingEvent['kind']>(
  change: Change,
  kind: Kind,
  event: LandingEvent & { kind: Kind },
  state: LandingState,
): void {
  changes[kind](change, event, state);
}

export const landingFold: Fold<LandingState, LandingEvent> = {
  name: 'landing',
  event: landingEvent,
  initial: () => ({ changes: new Map(), landings: [] }),
  apply(state, event, at) {
    if (event.kind === 'opened') {
      const flags = { verified: false, hasWorktree: false, approved: false };
      const lists = { flags: [], warnings: [], accepted: [], comments: [] };
      const { change } = event;
      state.changes.set(event.id, {
        ...change,
        ...flags,
        ...lists,
        status: 'working',
        at,
        returns: 0,
        head: change.start,
        base: change.start,
        files: 0,
      });
    }
    const change = state.changes.get(event.id);
    if (!change) return;
    applyChange(change, event.kind, event, state);
    if (event.kind === 'status' || event.kind === 'moved') change.at = at;
  },
};
