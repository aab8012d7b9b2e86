import type { ContentBlock, SessionUpdate, StopReason } from '@agentclientprotocol/sdk';
import type { z } from 'zod';
import type { Workplace } from '../builtin/workplace';
import type { McpOptions } from '../config/mcp';
import { Refusal } from '../operations/refusal';
import type { Needs } from '../sandbox/sandboxes';
import type { Environment } from '../system/child';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';

/** One kind of agent. Nothing above `backends/` asks which. */
export interface Backend {
  /** For people: "Claude Code". */
  readonly label: string;
  /** What a coordinator must know before it plans a task for it, if it is no coding agent. */
  readonly caveat?: string;
  /** Each prompt runs a command anew. So it gets bare text and no reports, and in a team no mail from agents. */
  readonly runsCommand?: boolean;
  /** A model takes each turn and Cadre sees what it does, so a turn in which nothing shows has failed. */
  readonly showsWork?: boolean;
  /** The cost that it reports goes on from its earlier total when a conversation is loaded again. */
  readonly keepsCostTotal?: boolean;
  /** It does the same whatever it is told, so it is no choice for a task that has no assignee. */
  readonly ignoresPrompt?: boolean;
  /** For a command: the shell line that this prompt amounts to, which the gate judges if an agent wrote the prompt. */
  lineFor?(prompt: string): string | undefined;
  /**
   * Its mail is typed into a program, so what an agent sends it goes through the gate. An `assistant` reads prose. A
   * `program` might run whatever it is given, so it gets each mail's bare text, and no reports or recaps.
   */
  readonly typesInto?: 'assistant' | 'program';
  /** When this changes, an open conversation is ended and loaded again before its next turn. */
  readonly revision?: string;
  /** What it uses that only this host has, each in words. `model` is the agent's own, if it has one. */
  hostNeeds?(model?: string): string[];
  /** What it needs in a sandbox. Absent: it cannot be confined. */
  needsInSandbox?(where: AgentPlace): Promise<Needs>;
  /** Whether it could start here, without starting it. */
  detect(where: { cwd: string; env: Environment }): Promise<Detection>;
  /** Rejects with a `BackendError`, leaving no process behind. */
  open(context: BackendContext): Promise<Conversation>;
  /** Signs in by one of the methods of a `sign-in` fault. `context.signal` cancels it. */
  signIn?(methodId: string, context: BackendContext): Promise<void>;
}

/** `env` is as it would be outside the sandbox. */
export type AgentPlace = Pick<Workplace, 'cwd' | 'env' | 'stateDir'>;

export type Detection =
  /** `installed` is false when the agent is not on this machine, and the first start would download it. */
  { available: true; installed: boolean; command: string } | { available: false; reason: string };

export interface Conversation {
  /** What `resume` needs to load it again. Absent if it cannot be loaded. */
  readonly id: string | undefined;
  /** False when `context.resume` was absent, or the agent could not load it and began afresh. */
  readonly resumed: boolean;
  /** The modes that a person may choose: those in which the agent still asks. */
  readonly modes: readonly Mode[];
  /** The models that `setModel` takes, and the id of the one in force. */
  readonly models?: readonly Choice[];
  readonly model?: string;
  /** What else a person may set, with `setOption`. */
  readonly options?: readonly SessionOption[];
  /** A prompt may hold `image` blocks. */
  readonly takesImages?: boolean;
  /** `steer` works while a turn lasts. */
  readonly takesSteering?: boolean;
  /** It may send an `available_commands_update`. */
  readonly listsCommands?: boolean;
  /** The folder's trust has changed since it opened, or a token that it holds runs out, so it is ended and loaded again before its next turn. */
  readonly outdated?: boolean;
  /** Resolves when the agent's process has ended, for whatever cause. */
  readonly ended: Promise<void>;
  /**
   * One turn; never called during another. Aborting `signal` resolves it as `cancelled`, by force if need be.
   * Rejects with a `BackendError`.
   */
  prompt(content: ContentBlock[], signal: AbortSignal): Promise<TurnResult>;
  /** Adds a message to the turn under way. False if it cannot, as when that turn has just ended. */
  steer?(content: ContentBlock[]): Promise<boolean>;
  setOption?(id: string, value: OptionValue): Promise<void>;
  setMode(modeId: string): Promise<void>;
  setModel?(modelId: string): Promise<void>;
  /** Whether a command that it started still runs. Only a conversation that can tell is parked. */
  hasBackgroundWork?(): Promise<boolean>;
  /** Whether a terminal agent's turn is held up by a question on its screen, or by the user's unfinished line. */
  waitsForPerson?(): boolean;
  /** What a terminal agent shows now, with recent scrollback, as plain text. It stands in for a chat. */
  screen?(): string;
  /** Resolves when everything that it started is gone. */
  dispose(): Promise<void>;
}

export interface Choice {
  id: string;
  name: string;
  description?: string;
}

export interface Mode extends Choice {
  /** Cadre does not know the agent, and so not whether it asks in this mode. */
  mayNotAsk?: true;
}

export type OptionValue = string | boolean;

/** A setting of one conversation, such as its reasoning effort. One with no `choices` is on or off. */
export interface SessionOption extends Choice {
  value: OptionValue;
  choices?: readonly Choice[];
}

export interface Tokens {
  input: number;
  output: number;
}

export interface TurnResult {
  stopReason: StopReason;
  /** Those that `context.spent` was not told of. Absent when the agent reports none. */
  tokens?: Tokens;
}

/** What a backend is handed, already bound to one agent. */
export interface BackendContext extends Workplace {
  systemPrompt: string;
  model?: string;
  reasoningEffort?: string;
  mode?: string;
  /** What a person has set with `setOption`. */
  options?: Record<string, OptionValue>;
  /** The MCP servers that the editor behind `cadre acp` has passed in. They may hold secrets. */
  editorServers?: McpOptions['servers'];
  /** An earlier conversation, and how much of its context was in use. Its history is not sent to `update` again. */
  resume?: { id: string; contextUsed: number };
  /** Cadre's operations, for an agent in another process. */
  mcp?: CadreMcpServer;
  /** The same, for an agent in this one. */
  operations?: BoundOperation[];
  /** Nothing that it does inside the sandbox has to be judged, so it need not ask. */
  needsNoQuestions?: boolean;
  /** Aborts `open` or `signIn`. It has no effect on a conversation once that is open. */
  signal: AbortSignal;
  /** For a terminal agent: its screen's text has changed. Updates count as signs of life without this. */
  onScreenChange?(): void;
  /** For a terminal agent: how long its screen must be still for a turn to be over. */
  settleSeconds?(): number;
  /** Warnings are `notice` updates. The mode in force is a `current_mode_update`, also at the start. */
  update(update: SessionUpdate): void;
  /** Tokens that are known before the turn ends, so that a budget can hold within it. */
  spent?(tokens: Tokens): void;
  /** More output of the command behind a tool call, for its card. */
  toolOutput(toolCallId: string, text: string): void;
}

export interface BoundOperation {
  name: string;
  description: string;
  input: z.ZodObject;
  /** As this agent. Rejects with a `Refusal` whose message is for the model. */
  call(input: unknown, signal: AbortSignal): Promise<unknown>;
}

export interface CadreMcpServer {
  name: string;
  command: string;
  args: string[];
  env: Environment;
  /** Resolves once the agent has listed the server's tools. */
  connected: Promise<void>;
}

export interface SignInMethod {
  id: string;
  name: string;
  description?: string;
  /** The user completes it in the agent's terminal. */
  inTerminal: boolean;
}

/** Why an agent cannot go on. `message` names the cause and the next step, and holds no secret. */
export type Fault =
  /** `install` is a shell line that installs it; `url` is a page that says how. */
  | { kind: 'missing'; message: string; install?: string; url?: string }
  | { kind: 'sign-in'; message: string; methods: SignInMethod[] }
  /** Its process ended or hung. */
  | { kind: 'crashed'; message: string }
  /** It answered with an error. A command does so by its `exit`. */
  | { kind: 'failed'; message: string; exit?: { code: number; stderr: string } };

export class BackendError extends Error {
  /** What the failed turn used, where that is known. */
  tokens: Tokens | undefined;

  constructor(readonly fault: Fault) {
    super(fault.message);
  }
}

export function faultOf(error: unknown): Fault {
  if (error instanceof BackendError) return error.fault;
  return { kind: error instanceof Refusal ? 'missing' : 'failed', message: redact(messageOf(error)) };
}

/** Whether a reported cost belongs to a new count from zero, which most agents begin in each process. */
export function countsAnew(
  backend: Pick<Backend, 'keepsCostTotal'> | undefined,
  total: number,
  reported: number,
): boolean {
  return reported < total && !backend?.keepsCostTotal;
}
