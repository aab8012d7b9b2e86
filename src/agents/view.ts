import type { Fault, Mode } from '../backends/contract';
import type { Mail } from '../chat/mail';

export type Health = 'queued' | 'starting' | 'running' | 'idle' | 'waiting' | 'stuck' | 'limited' | 'error' | 'parked';

/** Why an agent's mail is not being delivered. `resume_agent` lifts it. */
export type Hold =
  | Fault
  /** A rate limit or an outage. At `retryAt` it goes on by itself, on `fallback` if that is set. Epoch milliseconds. */
  | { kind: 'limited'; message: string; resetsAt?: number; retryAt: number; fallback?: string; isOutage?: boolean }
  /** Its controller ended while it had work, or its review was postponed. */
  | { kind: 'interrupted'; message: string }
  /** It was stopped, or it and another agent only mailed each other. */
  | { kind: 'paused'; message: string };

/** A figure that the agent does not report is absent, never 0. */
export interface Spend {
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
}

/** `reason` is a sentence, and `command` is the shell line that would give this machine a sandbox. */
export type SandboxStatus = { isConfined: true } | { isConfined: false; reason: string; command?: string };

/** An agent as people see it. */
export interface AgentView {
  /** Never reused in its folder. An operation takes `#<key>` wherever it takes a name. */
  key: number;
  /** `ea` for the EA. */
  name: string;
  /** The id of the EA that it belongs to, for good. */
  ea: number;
  /** An EA's own name, once its folder has several. */
  title?: string;
  /** The id of its project. */
  project?: number;
  /** Absent for the root of an EA. */
  parent?: number;
  /** The agent of its thread, if that reads its reports in place of its parent. */
  reportsTo?: number;
  /** It is the EA on this thread, and no worker, though it has the EA's root as its `parent`. */
  ownThread?: string;
  /** With `ownThread`: the start of the first message. */
  threadTitle?: string;
  /** The id of the team run that it is a member of. */
  run?: string;
  /** The asker's thread that its latest turn was on. */
  thread?: string;
  /** Absent for an EA that has not started yet. */
  backend?: string;
  backendLabel?: string;
  model?: string;
  workdir: string;
  /** As of its latest turn. Absent if its mode has no sandbox. */
  sandbox?: SandboxStatus;
  /** Its turns are taken on runners. `runner` is the one that has its turn, or had the last. */
  isRemote?: true;
  runner?: string;
  /** The id of the change that it is the author of. */
  change?: string;
  task?: string;
  /** Its own one-line status. */
  status?: string;
  health: Health;
  /** Epoch milliseconds of its last sign of life, once that is `health.idleWarning` ago in a turn. */
  quietSince?: number;
  /** Why it is `stuck`, `waiting` or in `error` though it has no hold. */
  symptom?: string;
  /** It is a terminal agent: its terminal shows more than its chat, and the user can take over there. */
  inTerminal: boolean;
  /** What it is doing this moment, such as a tool call's title. */
  activity?: string;
  /** A turn or a sign-in is under way, which `stop_agent` would end. */
  busy: boolean;
  signingIn: boolean;
  /** It is idle, but one of the agents under it is at work. */
  delegating: boolean;
  /** Ended for good. Its chat stays readable until it is dismissed. */
  killed: boolean;
  /** It has had mail at least once. */
  used: boolean;
  hold?: Hold;
  /** What keeps it from its mail, though it has no hold: a spent budget, or a mistake in the settings. */
  blockedBy?: 'budget' | 'settings';
  /** Mail that is not in its chat yet. */
  queued: Mail[];
  /** The ids of the user's messages whose turn failed or was cut off. They are delivered again unless they are withdrawn. */
  failedMail?: string[];
  spend: Spend;
  context?: { used: number; size: number };
  mode?: string;
  modes: readonly Mode[];
  /** The backends that each try every task that it hands out. */
  bestOf?: string[];
  /** What it calls the model in force, if it offers a choice. */
  modelName?: string;
  /** Mail can be added to its turn. */
  canBeSteered?: boolean;
  /** It has options beside its mode and model. */
  hasOptions?: boolean;
  /** It has started since Cadre did, so its modes and models are known. */
  hasOffered?: boolean;
  /** Its terminal has something to show. */
  hasTerminal: boolean;
}
