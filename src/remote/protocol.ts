import type { ContentBlock, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { Fault, OptionValue, Tokens } from '../backends/contract';
import type { Rules } from '../changes/state';
import type { Evidence, Failure } from '../changes/verifier';
import type { BackendDefinition } from '../config/backends';
import type { PermissionQuestion } from '../permissions/action';
import type { Place, Policy } from '../permissions/verdict';

// What a controller and a runner say to each other. Both have the same version, because that is in their queues' names.

/** A backend as a runner is told of it. Without a `definition`, the runner uses its own backend of that name. */
export interface PortableBackend {
  name: string;
  definition?: BackendDefinition;
  /** The agent's folder already accounts for the backend's `cwd`. */
  isPlaced?: boolean;
}

/** What may still be spent. A figure that is absent has no limit. */
export interface Allowance {
  tokens?: number;
  costUsd?: number;
}

interface JobBase {
  /** Names the controller's folder, so that a runner keeps each project's objects and installs apart. */
  project: string;
  /** The workspace folder, from the repository's root. */
  prefix: string;
  commit: string;
  hasLfs: boolean;
  rules: Rules;
  /** The hosts that a sandbox may reach, besides those that the runner allows. */
  hosts: string[];
}

export interface VerifyJob extends JobBase {
  kind: 'verify';
}

/** One turn of an agent. */
export interface TurnJob extends JobBase {
  kind: 'turn';
  /** The id of the change, which names the agent's worktree and conversation. */
  change: string;
  /** The controller's worktree. Both sides speak of files as if they lay there. */
  root: string;
  /** The agent's folder, from `root`. */
  workdir: string;
  backend: PortableBackend;
  agent: {
    systemPrompt: string;
    model?: string;
    reasoningEffort?: string;
    mode?: string;
    options?: Record<string, OptionValue>;
  };
  prompt: ContentBlock[];
  /** Goes ahead of the prompt if the conversation is new. */
  recap?: string;
  /** The conversation, which only that runner can load. */
  resume?: { runner: string; id: string; contextUsed: number; costTotal: number };
  /** The names of the operations that it is offered. */
  tools: string[];
  isTrusted: boolean;
  /** With `required`, a runner that cannot confine it declines. */
  sandbox: 'none' | 'wanted' | 'required';
  /** Its files may hold settings that a sandboxed agent has written. So a runner that has no sandbox declines, if it could use one. */
  hasConfinedWork: boolean;
  needsNoQuestions: boolean;
  /** What these allow needs no question to the controller. Absent if a function judges its actions. */
  policies?: Policy[];
  /** The runner keeps to these by itself, because the controller may be gone. */
  limits: Allowance & { timeoutSeconds?: number; silentSeconds: number };
}

export type Job = VerifyJob | TurnJob;

/** What only the runner can know of a question: where its paths lead, and its own deny rules. */
export interface Scene extends Omit<Place, 'resolve'> {
  links: Record<string, string>;
  deny: string[];
}

export type Request =
  | { kind: 'permission'; question: PermissionQuestion; scene: Scene }
  | { kind: 'host'; name: string }
  | { kind: 'call'; name: string; input: unknown };

/** `stream` says where the text goes. */
export type Text = { kind: 'text'; text: string } & (
  | { stream: 'terminal' }
  | { stream: 'agent_message_chunk' | 'agent_thought_chunk'; id?: string }
  | { stream: 'tool'; id: string }
);

/** From a runner to the controller. */
export type Message =
  | { kind: 'declined'; reason: string }
  | { kind: 'begun' }
  /** The agent is about to get its prompt. `unconfined` says why it has no sandbox, though it should. */
  | { kind: 'opened'; resumed: boolean; isConfined: boolean; unconfined?: string }
  | { kind: 'conversation'; id: string }
  | Text
  | { kind: 'announce'; line: string }
  | { kind: 'update'; update: SessionUpdate }
  | { kind: 'spent'; tokens: Tokens }
  /** The agent's files as they are now, for a worker that it is about to start. */
  | { kind: 'files'; commit: string }
  | { kind: 'request'; id: string; request: Request }
  | { kind: 'withdrawn'; id: string };

export interface TurnOutcome {
  stopReason?: StopReason;
  fault?: Fault;
  tokens?: Tokens;
  /** The runner has ended it at one of its limits. */
  limit?: 'budget' | 'timeout' | 'silence';
  /** Absent if no file has changed. */
  commit?: string;
  /** Says where its files that git does not commit are kept. */
  kept?: string;
}

export type Outcome =
  | ({ kind: 'turn' } & TurnOutcome)
  | { kind: 'verify'; result: Failure | Evidence }
  /** The runner could not carry the job out. */
  | { kind: 'broken'; message: string };

export interface Batch {
  /** Differs each time that a runner takes the job. */
  holder: string;
  runner: { id: string; name: string };
  messages: Message[];
  /** In the last one. */
  outcome?: Outcome;
}

/** From the controller to a runner. */
export interface Answer {
  to: string;
  value?: unknown;
  refusal?: string;
}

/** A value as Temporal carries it: in place if it is small, and otherwise as a commit in the git remote. */
export type Parcel = { json: string } | { commit: string };

/** The input of a job's workflow. The job goes to the first of these task queues in which a runner takes it. */
export interface Order {
  preferred?: string;
  queue: string;
  parcel: Parcel;
}

/** The calls that only tell the controller something. An agent does not wait long for their answer. */
export const NOTIFICATIONS = ['finish_task', 'update_agent_status'];
