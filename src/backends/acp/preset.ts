import type { McpServer, SessionUpdate, ToolCall } from '@agentclientprotocol/sdk';
import type { SharedServer } from '../../builtin/plugins/mcp/shared';
import type { PermissionQuestion } from '../../permissions/action';
import type { WindowsShell } from '../../permissions/shell/windows-shells';
import type { Needs } from '../../sandbox/sandboxes';
import type { Child, Environment, Launch } from '../../system/child';
import type { AgentPlace, BackendContext, CadreMcpServer, Fault } from '../contract';
import type { ProjectConfig, Screening } from '../project/screening';

/** All that is particular to one ACP agent. */
export interface Preset {
  readonly label: string;
  locate(where: Where): Promise<Program | MissingFault>;
  /** What it loads from the folder in which it works. Absent: Cadre does not know. */
  readonly project?: ProjectConfig;
  /** As in `Backend`. */
  readonly needsInSandbox?: (where: AgentPlace) => Promise<Needs>;
  /** What makes the program speak ACP, also when it is started only to sign in. */
  prepare?(context: BackendContext): Additions;
  /** What else it needs for a conversation. It may write files into `context.stateDir`. */
  configure?(start: Start): Configuration | Promise<Configuration>;
  /** Replaces the standard entry for Cadre's server, for an agent that gets it through `configure`. */
  readonly mcpServers?: McpServer[];
  /** `configure` hands it the user's servers, so they are not sent over ACP. */
  readonly configuresSharedServers?: boolean;
  /** The first prompt waits for the agent to list Cadre's tools. */
  readonly waitsForMcp: boolean;
  /** The modes in which the agent asks, the default first. Absent: the agent's own modes, as it starts. */
  readonly askingModes?: readonly string[];
  /** How to provide credentials without signing in, as a sentence. */
  readonly credentialsHint?: string;
  /** The vendor's own command that signs in from a terminal. */
  signInCommand?(program: Program): string[];
  /**
   * How it tells, with no prompt, that it is signed out: by refusing a conversation, or in `_auth/status_update`.
   * Absent: it may tell only when prompted.
   */
  readonly tellsSignIn?: 'at-start' | 'in-status';
  /** Sign-in methods that are really a subcommand to run in a terminal: its arguments, by method id. */
  readonly terminalSignIn?: Readonly<Record<string, string[]>>;
  /**
   * Recognises a call of one of Cadre's tools. A match is approved without asking, so it must rest on something that
   * the model cannot write.
   */
  cadreCall?(call: KnownCall, serverName: string): CadreCall | undefined;
  /** For an agent that does not put the exact shell line in `rawInput.command`. */
  commandOf?(call: ToolCall): ShellCommand | undefined;
  /** For a permission request that the protocol's own fields describe badly. */
  questionFor?(call: ToolCall): PermissionQuestion | undefined;
  /** Undoes what the agent adds to a command's output when it sends that as text content. */
  plainOutput?(text: string): string;
  /** For an agent that calls a command completed whatever its exit code. */
  commandFailed?(call: ToolCall): boolean;
  /** Reads a turn's updates for a failure that the agent's response leaves out. */
  watchTurn?(): TurnWatch;
  /** Answers to the agent's own blocking requests, by method. */
  readonly answers?: Readonly<Record<string, unknown>>;
  /** Cancelling leaves its commands running, so its process is ended if there are any. */
  readonly commandsSurviveCancel?: boolean;
  /** As in `Backend`. */
  readonly keepsCostTotal?: boolean;
  /**
   * The agent gives each command a process group of its own, so a process that stays in the agent's groups is not a
   * command.
   */
  readonly commandsLeaveGroup?: boolean;
  /** When it reads a file that it is about to create, it must get an empty text and not an error. */
  readonly readsMissingFileAsEmpty?: boolean;
}

export interface Where {
  cwd: string;
  env: Environment;
  /** Starts a program where the agent would run. Without it, the search starts programs by itself. */
  spawn?: (launch: Launch) => Promise<Child>;
}

export type MissingFault = Extract<Fault, { kind: 'missing' }>;

export interface Program {
  kind: 'program';
  command: string;
  args: string[];
  env?: Environment;
  cwd?: string;
  /** The vendor's own program is on this machine. */
  installed: boolean;
  /** Starting it may download it first. */
  downloads: boolean;
  /** A shell line that installs it. */
  install?: string;
}

export interface Additions {
  args?: string[];
  env?: Environment;
}

/** A conversation that is about to open. */
export interface Start extends Screening {
  /** The user's MCP servers, whose tools it must ask about. */
  shared: readonly SharedServer[];
  /** The environment outside any sandbox, which leads to the user's own files. */
  usersEnv: Environment;
  /** Runs the program where the agent will run, with none of the arguments of `prepare`. */
  launch: Launch;
  /** How long the program may take to answer. */
  answerMs: number;
}

export interface Configuration extends Additions {
  /** Sent as `_meta` when the conversation is created or loaded. */
  sessionMeta?: Record<string, unknown>;
  /** Replaces `askingModes` for this conversation. */
  modes?: readonly string[];
  /** Added to its system prompt. */
  advice?: string;
  /** A file that holds secrets. It is deleted when the agent has ended. */
  secretFile?: string;
  /** It will start no MCP server, so it is told to use the `cadre` command. */
  withoutMcp?: boolean;
}

/** A tool call with all its updates so far applied. */
export interface KnownCall extends ToolCall {
  /** The title that the call was announced with, before any update or permission request. */
  firstTitle?: string;
}

export interface CadreCall {
  tool: string;
  input: unknown;
  /** For an agent that does not send the result as content. */
  result?: string;
}

export interface ShellCommand {
  line: string;
  cwd?: string;
  /** Absent: Bash. */
  shell?: WindowsShell;
}

export interface TurnWatch {
  see(update: SessionUpdate): void;
  failure(): string | undefined;
}

/** The shell in which most agents run a command on this system. */
export const AGENTS_SHELL = process.platform === 'win32' ? 'powershell' : undefined;

export function standardMcpEntry({ name, command, args, env }: CadreMcpServer): McpServer {
  return { name, command, args, env: Object.entries(env).map(([key, value]) => ({ name: key, value })) };
}
