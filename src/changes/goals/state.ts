import { z } from 'zod';
import { landingRules } from '../../config/landing';
import type { Fold } from '../../store/journal';
import { oneLine } from '../../system/excerpt';
import { commit, id } from '../events';
import { applyToPull, newPull, pullEvent, type Pull } from '../pulls/state';

const REQUESTS_KEPT = 6;
const DENIALS_KEPT = 100;
const EDITS_KEPT = 1000;
const NEWS_KEPT = 10;

/** The thread of an EA's own chat, whose mail names none. */
export const MAIN_THREAD = '';

const spend = z.object({ inputTokens: z.number(), outputTokens: z.number(), costUsd: z.number() }).partial();

const status = z.enum(['working', 'needs-you', 'ready', 'in-review', 'landed', 'answered', 'failed', 'discarded']);
/** `ready`: its work waits for review. `in-review`: it is pushed, and waits to be merged. `answered`: it ended with no change. */
export type GoalStatus = z.infer<typeof status>;

const news = z.object({
  /** The same for as long as it is the same news. */
  id: z.string(),
  at: z.number(),
  status,
  /** Cadre's words around the goal's title. */
  text: z.string(),
  /** What has stopped the goal, if that has a notice of its own in some places. */
  cause: z.enum(['budget', 'agent', 'run']).optional(),
  /** The user knows already, from stopping the goal or from the command that ran it. */
  isTold: z.boolean().optional(),
});
/** What the user is told when a goal has come to rest. */
export type GoalNews = z.infer<typeof news>;

const options = z.object({
  thread: z.string().optional(),
  /** Over `landing.land`. */
  land: landingRules.shape.land.optional(),
  /** For its workers that run on the EA's backend. */
  model: z.string().optional(),
  /** US dollars, over `limits.goalCost`. */
  budget: z.number().optional(),
  /** The backends that each try every task that its EA hands out. Empty: one worker does. */
  bestOf: z.array(z.string()).optional(),
  /** The backend that chooses among their attempts. */
  judge: z.string().optional(),
});

const target = z.object({
  /** Where it lands: the user's branch, or that of its pull request while it has one. */
  ref: z.string(),
  /** Its own, which exists once a change is ready. */
  branch: z.string(),
  /** What the user has named for it to start from. */
  base: z.string().optional(),
  /** Its work starts from this commit, and not from `ref`. */
  start: commit.optional(),
  /** `start` holds the user's uncommitted work, which never lands. */
  hasUncommitted: z.boolean().optional(),
  /** The commit of that work, which is remembered after the goal has left it. */
  uncommitted: commit.optional(),
});
export type Target = z.infer<typeof target>;

/** One commit of a goal's branch. One with no `change` is the user's. `revision` stands for the change's files and message. */
const stacked = z.object({
  commit,
  change: id.optional(),
  revision: z.string().optional(),
  /** What the user has since made of `commit`, and the change has taken in. */
  amended: commit.optional(),
});
export type Stacked = z.infer<typeof stacked>;

const evidence = z.object({
  commands: z.array(z.string()),
  setup: z.string().optional(),
  output: z.string(),
  seconds: z.number(),
});

const stack = z.object({
  base: commit,
  /** Oldest first. */
  commits: z.array(stacked),
  /** For the last of them. Absent where there is no `verify`. */
  evidence: evidence.optional(),
});
export type Stack = z.infer<typeof stack>;

const denial = z.object({ agent: z.string(), title: z.string(), reason: z.string() });
export type Denial = z.infer<typeof denial>;

const issue = z.object({ repository: z.string(), number: z.int(), url: z.string(), title: z.string() });
export type GoalIssue = z.infer<typeof issue>;

const goalEvent = z.discriminatedUnion('kind', [
  /** With neither `thread` nor `run`, it is that of a worker that was started from outside. */
  z.object({ kind: z.literal('opened'), id, ea: z.int(), thread: z.string().optional(), run: z.string().optional() }),
  z.object({ kind: z.literal('configured'), id, options }),
  z.object({ kind: z.literal('asked'), id, text: z.string() }),
  /** One of its agents has started a team. */
  z.object({ kind: z.literal('run_added'), id, run: z.string() }),
  z.object({ kind: z.literal('aimed'), id, target }),
  /** Its branch is as this says. */
  z.object({ kind: z.literal('stacked'), id, stack }),
  /** One of its changes has passed on the user's branch, and lands there by itself. */
  z.object({ kind: z.literal('verified'), id, evidence }),
  z.object({ kind: z.literal('spent'), id, spend, agent: z.int().optional() }),
  /** It has a whole budget again, on top of what it has spent. */
  z.object({ kind: z.literal('budget_renewed'), id }),
  /** A person has declined to give it another budget. */
  z.object({ kind: z.literal('budget_declined'), id }),
  z.object({ kind: z.literal('announced'), id, news }),
  /** A worker has ended a turn on its task. */
  z.object({ kind: z.literal('worked'), id }),
  z.object({ kind: z.literal('answered'), id, text: z.string(), error: z.string().optional() }),
  z.object({ kind: z.literal('denied'), id, denial }),
  /** An agent has changed these files in the user's own folder. */
  z.object({ kind: z.literal('edited'), id, files: z.array(z.string()) }),
  /** It is to resolve this issue, which its pull request closes. */
  z.object({ kind: z.literal('issue_named'), id, issue }),
  z.object({ kind: z.literal('pull'), id, event: pullEvent }),
]);
export type GoalEvent = z.infer<typeof goalEvent>;

/** The work that follows from a thread, a run of a team file, or a worker that was started from outside. */
export interface Goal extends z.infer<typeof options> {
  id: string;
  ea: number;
  /** The run that it is. */
  run?: string;
  /** The runs that its agents have started. */
  teams?: string[];
  title: string;
  /** The first that the title comes from, and the latest. */
  requests: string[];
  issues: GoalIssue[];
  target?: Target;
  pull?: Pull;
  /** Its branch as Cadre last left it. */
  stack?: Stack;
  /** Of its latest verification that passed. */
  evidence?: Stack['evidence'];
  spend: z.infer<typeof spend>;
  /** By the key of each agent that has worked on it. */
  reportsCost: Record<number, boolean>;
  /** When its present budget began, if that is not its first, and what it had spent by then. */
  renewal?: { at: number; spend: z.infer<typeof spend> };
  /** Since its latest request. */
  isBudgetDeclined?: boolean;
  /** Oldest first. */
  news: GoalNews[];
  /** The last word on its latest request. */
  answer?: { text: string; error?: string };
  /** Since its latest request. */
  denials: Denial[];
  edits: string[];
  /** Epoch milliseconds of its latest request, and of the last work on that. */
  askedAt: number;
  workedAt: number;
  /** How long its earlier requests took. */
  earlierMs: number;
}

export interface GoalsState {
  /** Oldest first. */
  goals: Map<string, Goal>;
  /** The id of the latest goal on each thread, by `threadKey`. */
  threads: Map<string, string>;
  /** The id of each run's goal. */
  runs: Map<string, string>;
}

export function threadKey(ea: number, thread: string): string {
  return `${ea} ${thread}`;
}

type Apply<Kind> = (goal: Goal, event: GoalEvent & { kind: Kind }, state: GoalsState, at: number) => void;

const appliers: { [Kind in GoalEvent['kind']]: Apply<Kind> } = {
  opened(goal, { run }, state) {
    if (run !== undefined) state.runs.set(run, goal.id);
    if (goal.thread !== undefined) state.threads.set(threadKey(goal.ea, goal.thread), goal.id);
  },
  configured(goal, event, state) {
    const { thread = goal.thread, land = goal.land, model = goal.model, budget = goal.budget } = event.options;
    const { bestOf, judge } = event.options;
    Object.assign(goal, { thread, land, model, budget }, bestOf && { bestOf, judge });
    if (thread !== undefined) state.threads.set(threadKey(goal.ea, thread), goal.id);
  },
  asked(goal, { text }, _state, at) {
    // A chat may begin with questions. "Yes, do that" is not what its work should be called.
    const isTitle =
      goal.title === '' ||
      (goal.thread === MAIN_THREAD && !goal.target && goal.issues.length === 0 && /(?:\S+\s+){3}\S/.test(text));
    if (isTitle) Object.assign(goal, { title: oneLine(text.trim().split('\n', 1)[0] ?? '', 72), requests: [] });
    if (goal.requests.push(text) > REQUESTS_KEPT) goal.requests.splice(1, 1);
    goal.earlierMs += goal.workedAt - goal.askedAt;
    Object.assign(goal, { askedAt: at, workedAt: at, answer: undefined, denials: [], isBudgetDeclined: false });
  },
  run_added(goal, { run }, state) {
    state.runs.set(run, goal.id);
    (goal.teams ??= []).push(run);
  },
  aimed: (goal, event) => void (goal.target = event.target),
  stacked: (goal, event) =>
    void Object.assign(goal, { stack: event.stack, evidence: event.stack.evidence ?? goal.evidence }),
  verified: (goal, event) => void (goal.evidence = event.evidence),
  spent(goal, event) {
    const sum = { ...goal.spend };
    for (const figure of spend.keyof().options)
      if (event.spend[figure] !== undefined) sum[figure] = (sum[figure] ?? 0) + event.spend[figure];
    goal.spend = sum;
    if (event.agent !== undefined) goal.reportsCost[event.agent] ||= event.spend.costUsd !== undefined;
  },
  budget_renewed: (goal, _event, _state, at) =>
    void Object.assign(goal, { renewal: { at, spend: goal.spend }, isBudgetDeclined: false }),
  budget_declined: (goal) => void (goal.isBudgetDeclined = true),
  announced: (goal, event) => void (goal.news = [...goal.news, event.news].slice(-NEWS_KEPT)),
  worked: (goal, _event, _state, at) => void (goal.workedAt = at),
  answered: (goal, { text, error }, _state, at) => void Object.assign(goal, { answer: { text, error }, workedAt: at }),
  denied: (goal, event) => void (goal.denials = [...goal.denials, event.denial].slice(0, DENIALS_KEPT)),
  edited: (goal, { files }) => void (goal.edits = [...new Set([...goal.edits, ...files])].slice(0, EDITS_KEPT)),
  issue_named(goal, event) {
    if (goal.issues.length === 0 && !goal.stack) goal.title = event.issue.title;
    if (!goal.issues.some(({ url }) => url === event.issue.url)) goal.issues.push(event.issue);
  },
  pull: (goal, { event }, _state, at) => applyToPull((goal.pull ??= newPull(at)), event.step, event),
};

function applyToGoal<Kind extends GoalEvent['kind']>(
  goal: Goal,
  kind: Kind,
  event: GoalEvent & { kind: Kind },
  state: GoalsState,
  at: number,
): void {
  appliers[kind](goal, event, state, at);
}

export const goalsFold: Fold<GoalsState, GoalEvent> = {
  name: 'goals',
  event: goalEvent,
  initial: () => ({ goals: new Map(), threads: new Map(), runs: new Map() }),
  apply(state, event, at) {
    if (event.kind === 'opened') {
      const { ea, thread, run } = event;
      const empty = {
        title: '',
        requests: [],
        issues: [],
        spend: {},
        reportsCost: {},
        news: [],
        denials: [],
        edits: [],
        earlierMs: 0,
      };
      state.goals.set(event.id, { id: event.id, ea, thread, run, ...empty, askedAt: at, workedAt: at });
    }
    const goal = state.goals.get(event.id);
    if (goal) applyToGoal(goal, event.kind, event, state, at);
  },
};
