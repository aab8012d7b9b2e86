import { z } from 'zod';
import { checkSchema, reviewSchema, siteSchema, threadSchema } from '../../forges/forge';
import { commit, id } from '../events';

const route = z.object({
  /** The git remote that the pull request is for, and the branch there. */
  remote: z.string(),
  base: z.string(),
  /** The git remote that is pushed to, which may be a fork. */
  pushRemote: z.string(),
  /** The pull request's branch, which has this name both here and there. */
  branch: z.string(),
  /** The user's branch, which the goal was for until it was pushed. */
  from: z.string(),
  /** Absent if the remotes are on no forge that Cadre knows. `source` is the repository that is pushed to. */
  forge: z.object({ site: siteSchema, repository: z.string(), source: z.string() }).optional(),
});
export type Route = z.infer<typeof route>;

const seen = z.object({
  /** The commit that the checks are of. */
  head: z.string(),
  checks: z.array(checkSchema),
  /** The latest of each reviewer. */
  reviews: z.array(reviewSchema),
  /** The latest few. One that is `isQuoted` is only shown, since its author may not write to the repository. */
  comments: z.array(z.object({ author: z.string(), text: z.string(), url: z.string(), isQuoted: z.boolean() })),
  hasConflicts: z.boolean(),
});
export type Seen = z.infer<typeof seen>;

/** The comments that get one answer: those in a thread, or one on the whole pull request. */
const ask = z.object({ comments: z.array(z.string()), url: z.string(), thread: threadSchema.optional() });
export type Ask = z.infer<typeof ask>;

const repair = z.object({
  change: id,
  checks: z.array(checkSchema.pick({ id: true, name: true })),
  asks: z.array(ask),
  /** It merges `theirs` with the branch as that was at `ours`. With `since`, `theirs` replaces the history up to that commit. */
  merge: z.object({ ours: commit, theirs: commit, since: commit.optional() }).optional(),
});
export type Repair = z.infer<typeof repair>;

const reply = z.object({
  id: z.string(),
  text: z.string(),
  url: z.string().optional(),
  thread: threadSchema.optional(),
});
export type Reply = z.infer<typeof reply>;

const trouble = z.object({
  message: z.string(),
  /** Nothing waits for it, and it may pass by itself. */
  isMild: z.boolean().optional(),
  lacksSignIn: z.boolean().optional(),
  /** It is not tried again until the work that is due is other than this, or the user asks. */
  standsFor: z.string().optional(),
});

const ending = z.enum(['merged', 'closed', 'given-up']);
export type Ending = z.infer<typeof ending>;

export const pullEvent = z.discriminatedUnion('step', [
  /** The user asks for it, or for another try at whatever has stopped. */
  z.object({ step: z.literal('wanted') }),
  /** The commits up to this one may be pushed, though the goal has not made them all. */
  z.object({ step: z.literal('approved'), commit }),
  /** Its first push is about to begin. */
  z.object({ step: z.literal('routed'), route, commit }),
  /** `link` is what the remote has printed. */
  z.object({ step: z.literal('pushed'), commit, link: z.string().optional() }),
  /** Somebody else has pushed this, and the local branch has it now. */
  z.object({ step: z.literal('fetched'), commit }),
  z.object({ step: z.literal('opened'), number: z.int(), url: z.string() }),
  /** `quoted` are the ids of new comments that are not to be acted on. */
  z.object({ step: z.literal('seen'), seen, quoted: z.array(z.string()) }),
  z.object({ step: z.literal('repairing'), repair }),
  /** `unanswered` are the comments that its agent did not get to the end of. */
  z.object({ step: z.literal('repaired'), change: id, replies: z.array(reply), unanswered: z.array(z.string()) }),
  /** These commits of changes are pushed, and `replies` tell of their flags. */
  z.object({ step: z.literal('told'), commits: z.array(commit), replies: z.array(reply) }),
  z.object({ step: z.literal('replied'), id: z.string() }),
  z.object({ step: z.literal('troubled'), trouble: trouble.optional() }),
  /** Without `ending`, it was opened again. `left` are the branches with work that it never had. */
  z.object({ step: z.literal('ended'), ending: ending.optional(), left: z.array(z.string()) }),
]);
export type PullEvent = z.infer<typeof pullEvent>;

/** A goal's pull request, from the first try at pushing it. */
export interface Pull {
  /** Epoch milliseconds. */
  since: number;
  isWanted: boolean;
  approved: string[];
  route?: Route;
  /** What the first push was to send. It may have arrived, though Cadre never heard so. */
  first?: string;
  /** The tip of the remote's branch, as far as the local one has taken that in. Absent until the first push. */
  head?: string;
  /** What Cadre has last pushed. */
  pushed?: string;
  number?: number;
  url?: string;
  seen?: Seen;
  /** The ids of the checks, comments and commits that need nothing more. */
  handled: Set<string>;
  quoted: Set<string>;
  unanswered: string[];
  /** By the name of a check, how often it has gone to an agent since it last passed. */
  tries: Map<string, number>;
  repairs: Repair[];
  /** Those that are yet to be posted. */
  replies: Reply[];
  trouble?: z.infer<typeof trouble>;
  ending?: Ending;
  left: string[];
}

/** A goal's pull request as people see it. Its names and comments are other people's words. */
export interface PullView extends Omit<Seen, 'head'> {
  /** Absent for a branch that was only pushed, to a remote on no forge that Cadre knows. */
  number?: number;
  state: 'open' | Ending;
  /** Where it stands, in a few sentences. */
  summary: string;
}

/** One whose branch is on the remote. */
export type Pushed = Pull & { route: Route; head: string };

export function isPushed(pull: Pull | undefined): pull is Pushed {
  return pull?.head !== undefined && pull.route !== undefined;
}

export function isInReview(pull: Pull | undefined): pull is Pushed {
  return isPushed(pull) && pull.ending === undefined;
}

export function newPull(since: number): Pull {
  const lists = { approved: [], unanswered: [], repairs: [], replies: [], left: [] };
  return { since, isWanted: false, handled: new Set(), quoted: new Set(), tries: new Map(), ...lists };
}

type Apply<Step> = (pull: Pull, event: PullEvent & { step: Step }) => void;

const appliers: { [Step in PullEvent['step']]: Apply<Step> } = {
  wanted(pull) {
    const failed = pull.seen?.checks.flatMap((check) => (check.state === 'failed' ? check.id : [])) ?? [];
    const conflicts = [...pull.handled].filter((key) => key.startsWith('merge-'));
    if (pull.repairs.length === 0) for (const key of [...failed, ...conflicts]) pull.handled.delete(key);
    for (const key of pull.unanswered) pull.handled.delete(key);
    Object.assign(pull, { isWanted: true, trouble: undefined, unanswered: [], tries: new Map() });
  },
  approved: (pull, event) => void pull.approved.push(event.commit),
  routed: (pull, event) => void Object.assign(pull, { route: event.route, first: event.commit }),
  pushed: (pull, event) =>
    void Object.assign(pull, { head: event.commit, pushed: event.commit, url: pull.url ?? event.link }),
  fetched: (pull, event) => void (pull.head = event.commit),
  opened: (pull, { number, url }) => void Object.assign(pull, { number, url }),
  seen(pull, event) {
    pull.seen = event.seen;
    for (const key of event.quoted) pull.quoted.add(key);
    const { checks } = event.seen;
    // Two workflows may each have a job of one name.
    for (const { name } of checks)
      if (checks.every((check) => check.name !== name || check.state === 'passed')) pull.tries.delete(name);
  },
  repairing(pull, event) {
    const { checks, asks, merge } = event.repair;
    pull.repairs.push(event.repair);
    for (const key of [...checks.map((check) => check.id), ...asks.flatMap(({ comments }) => comments)])
      pull.handled.add(key);
    for (const name of new Set(checks.map((check) => check.name)))
      pull.tries.set(name, (pull.tries.get(name) ?? 0) + 1);
    if (merge) pull.handled.add(mergeKey(merge));
  },
  repaired(pull, { change, replies, unanswered }) {
    pull.repairs = pull.repairs.filter((each) => each.change !== change);
    pull.replies.push(...replies);
    pull.unanswered.push(...unanswered);
  },
  told(pull, { commits, replies }) {
    for (const each of commits) pull.handled.add(each);
    pull.replies.push(...replies);
  },
  replied: (pull, event) => void (pull.replies = pull.replies.filter((each) => each.id !== event.id)),
  troubled: (pull, event) => void (pull.trouble = event.trouble),
  ended: (pull, event) =>
    void Object.assign(pull, { ending: event.ending, left: event.left, trouble: undefined, repairs: [], replies: [] }),
};

export function mergeKey({ ours, theirs }: Record<'ours' | 'theirs', string>): string {
  return `merge-${ours}-${theirs}`;
}

export function applyToPull<Step extends PullEvent['step']>(
  pull: Pull,
  step: Step,
  event: PullEvent & { step: Step },
): void {
  appliers[step](pull, event);
}
