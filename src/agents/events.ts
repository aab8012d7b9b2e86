import { z } from 'zod';
import type { Attachment, Mail } from '../chat/mail';
import type { Hold } from './view';

const key = z.int();
const message = z.string();
const onRunner = z.literal('remote').optional();
export const optionValue = z.union([z.string(), z.boolean()]);

export const attachmentSchema: z.ZodType<Attachment, Attachment> = z.object({
  path: z.string(),
  startLine: z.number().optional(),
  endLine: z.number().optional(),
  text: z.string().optional(),
});

export const spendSchema = z
  .object({ inputTokens: z.number(), outputTokens: z.number(), costUsd: z.number() })
  .partial();

const sender = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('user') }),
  z.object({ kind: z.literal('agent'), key, name: z.string() }),
  z.object({ kind: z.literal('cadre'), name: z.literal('Cadre') }),
  z.object({ kind: z.literal('run'), id: z.string(), name: z.string() }),
]);

const mail: z.ZodType<Mail> = z.object({
  id: z.string(),
  from: sender,
  purpose: z.enum(['task', 'message', 'report', 'event']),
  text: z.string(),
  attachments: z.array(attachmentSchema).optional(),
  thread: z.string().optional(),
  isAside: z.boolean().optional(),
});

const signInMethod = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().optional(),
  inTerminal: z.boolean(),
});

const hold: z.ZodType<Hold> = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('missing'), message, install: z.string().optional(), url: z.string().optional() }),
  z.object({ kind: z.literal('sign-in'), message, methods: z.array(signInMethod) }),
  z.object({
    kind: z.literal('limited'),
    message,
    resetsAt: z.number().optional(),
    retryAt: z.number(),
    fallback: z.string().optional(),
    isOutage: z.boolean().optional(),
  }),
  z.object({ kind: z.enum(['crashed', 'failed', 'interrupted', 'paused']), message }),
]);

const workerSpec = z.object({
  name: z.string(),
  parent: key,
  /** Absent for a member of a team run, whose `backend` may be only a label. */
  task: z.string().optional(),
  run: z.string().optional(),
  /** The id of the goal that it was started for. */
  goal: z.string().optional(),
  backend: z.string(),
  /** The shell line of a terminal agent that has no named backend. */
  command: z.string().optional(),
  project: z.int().optional(),
  watchdog: z.boolean().optional(),
  /** It only gives its opinion of this change, or of the attempts at its task. */
  referee: z.object({ role: z.enum(['reviewer', 'judge']), change: z.string() }).optional(),
  /** The thread that it works on. Its turns change that. */
  thread: z.string().optional(),
  model: z.string().optional(),
  reasoningEffort: z.string().optional(),
  /** Absent: the workspace folder. */
  workdir: z.string().optional(),
  /** The id of the change that it is the author of. `workdir` is in that worktree. */
  change: z.string().optional(),
  /** Only with `change`. Absent: its turns are taken on this machine. */
  runOn: onRunner,
});
export type WorkerSpec = z.infer<typeof workerSpec>;

const outcome = z.object({
  /**
   * `stopped`: by a person. `cancelled`: by the agent itself, as some do after a denial. `budget`: by a spent budget.
   * `silent`: for showing no sign of life. With no retry left, that is a `fault`.
   */
  end: z.enum([
    'end_turn',
    'max_tokens',
    'max_turn_requests',
    'budget',
    'refusal',
    'cancelled',
    'stopped',
    'silent',
    'fault',
  ]),
  /** Cadre has cut it off, and its mail is delivered again as soon as the agent may take a turn. */
  isRepeated: z.boolean().optional(),
  /** With `stopped`: only so that it reads newer mail at once. */
  wasInterrupted: z.boolean().optional(),
  /** What it said with `finish_task`. */
  declared: z.enum(['done', 'blocked']).optional(),
  /** The turn's last message. */
  answer: z.string(),
  /** What it was denied, each with the reason. */
  denials: z.array(z.string()),
  fault: hold.optional(),
});
export type TurnOutcome = z.infer<typeof outcome>;

const scheduledEvent = z.object({
  id: z.string(),
  from: sender,
  receiver: key,
  payload: z.string(),
  /** Epoch milliseconds of its next occurrence. */
  due: z.number(),
  everySeconds: z.number().optional(),
  cron: z.string().optional(),
  /** It was due within a minute, so an agent may be using it to mail in a loop. */
  soon: z.boolean().optional(),
  /** It runs this team under the receiver, and sends no mail. */
  team: z
    .object({
      file: z.string(),
      goal: z.string().optional(),
      /**
       * The digest of the team file when it was scheduled, if the file is in a place where an agent can change it
       * unasked.
       */
      digest: z.string().optional(),
    })
    .optional(),
  thread: z.string().optional(),
});
/** A scheduled event. Elsewhere in this file, "event" means a line of the journal. */
export type ScheduledEvent = z.infer<typeof scheduledEvent>;

export const orgEvent = z.discriminatedUnion('kind', [
  /** `spent` is what the member of a team that it replaces has spent. */
  z.object({ kind: z.literal('spawned'), key, spec: workerSpec, mail: mail.optional(), spent: spendSchema.optional() }),
  z.object({ kind: z.enum(['killed', 'dismissed']), keys: z.array(key) }),
  /** A person stopped them all at once, so none reports on it. */
  z.object({ kind: z.literal('halted'), keys: z.array(key), hold }),
  z.object({ kind: z.literal('held'), keys: z.array(key), hold }),
  z.object({ kind: z.literal('released'), key }),
  z.object({ kind: z.literal('budget_reset'), key }),
  z.object({ kind: z.literal('mailed'), key, mail }),
  /** After a `final` report nothing is owed. Any other tells of a turn that did not finish. */
  z.object({ kind: z.literal('reported'), key, mail, final: z.boolean() }),
  z.object({ kind: z.literal('withdrawn'), key, id: z.string() }),
  z.object({ kind: z.literal('turn_started'), key, mail: z.array(z.string()) }),
  /** The turn's mail is about to reach the agent. */
  z.object({ kind: z.literal('delivered'), key }),
  /** This mail has reached the agent in the middle of its turn, and is now part of that. */
  z.object({ kind: z.literal('steered'), key, mail: z.array(z.string()) }),
  z.object({ kind: z.literal('turn_ended'), key, outcome, acknowledged: z.array(z.string()) }),
  /** A member of a team is free for another task. */
  z.object({ kind: z.literal('unassigned'), key }),
  /** A member of a team moves to a task's worktree, or back. Its conversation stays with the folder that it leaves. */
  z.object({ kind: z.literal('moved'), key, workdir: z.string(), change: z.string().optional(), runOn: onRunner }),
  /** Its change was offered. `verdict` goes into its report, unless `mail` gives the change back. */
  z.object({ kind: z.literal('settled'), key, verdict: z.string(), mail: mail.optional() }),
  /** For the start of its next prompt. It starts no turn. */
  z.object({ kind: z.literal('noted'), key, text: z.string() }),
  /** Without `id`, the next turn begins a new one. */
  z.object({ kind: z.literal('conversation'), key, id: z.string().optional() }),
  z.object({
    kind: z.literal('usage'),
    key,
    tokens: z.object({ input: z.number(), output: z.number() }).optional(),
    /** The conversation's running total, as the agent counts it. */
    costTotal: z.number().optional(),
    context: z.object({ used: z.number(), size: z.number() }).optional(),
  }),
  /** The choice holds for as long as the setting `agent.default` stays `overDefault`. */
  z.object({ kind: z.literal('backend_chosen'), key, backend: z.string(), overDefault: z.string() }),
  /** One line changes the backend, leaves `note` for it and lifts the hold, so that the work goes on exactly once. */
  z.object({ kind: z.literal('handed_over'), key, backend: z.string(), overDefault: z.string(), note: z.string() }),
  z.object({ kind: z.literal('ea_created'), key, id: z.int(), name: z.string(), description: z.string() }),
  /** `key` is the thread's new agent, and `parent` the root of its EA. `overDefault` is as in `backend_chosen`. */
  z.object({
    kind: z.literal('thread_opened'),
    key,
    parent: key,
    thread: z.string(),
    backend: z.string().optional(),
    overDefault: z.string().optional(),
    model: z.string().optional(),
    mode: z.string().optional(),
    options: z.record(z.string(), optionValue).optional(),
  }),
  z.object({ kind: z.literal('ea_switched'), key }),
  z.object({ kind: z.literal('notes'), key, notes: z.string() }),
  z.object({ kind: z.literal('project_added'), key, id: z.int(), name: z.string() }),
  z.object({ kind: z.literal('project_completed'), key, id: z.int() }),
  z.object({ kind: z.literal('scheduled'), key, event: scheduledEvent }),
  z.object({ kind: z.literal('unscheduled'), key, id: z.string() }),
  /** One line both sends the mail and moves the event on, so that a crash neither loses nor repeats it. */
  z.object({
    kind: z.literal('fired'),
    key,
    id: z.string(),
    next: z.number().optional(),
    mail: mail.optional(),
    /** It runs a team, and has nothing for the receiver. */
    runsTeam: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('status'), key, status: z.string() }),
  z.object({ kind: z.literal('mode'), key, mode: z.string() }),
  z.object({ kind: z.literal('model'), key, model: z.string() }),
  z.object({ kind: z.literal('option'), key, id: z.string(), value: optionValue }),
  /** These backends each try every task that this chat of an EA hands out. Empty: one worker does. */
  z.object({ kind: z.literal('best_of'), key, bestOf: z.array(z.string()), judge: z.string().optional() }),
]);
export type OrgEvent = z.infer<typeof orgEvent>;
