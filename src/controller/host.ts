import type { Duplex } from 'node:stream';
import type { HostAbilities } from '../backends/builtin/abilities';
import type { Backend } from '../backends/contract';
import type { Override } from '../config/live-settings';
import type { Buffers } from '../system/agent-files';
import type { Environment, Processes } from '../system/child';
import type { Clock } from '../system/clock';
import type { RawClient } from './client';
import type { HostKind } from './socket/handshake';
import type { WindowSettings } from './window-settings';

/** The agent at the other end of an MCP connection. */
export interface McpAgent {
  /** The names of the tools that it is offered now. */
  tools(): string[];
  /** It has seen them. */
  onListed(): void;
}

/** What differs between the programs that can hold a controller. */
export interface Host {
  /** For messages: "a VS Code window". */
  name: string;
  /** Absent for a command or a program, which keeps the folder until it is done. */
  kind?: HostKind;
  /** `$CADRE_HOME`. */
  home: string;
  /** The folder that holds Cadre's `dist/` and `media/`. */
  installation: string;
  /** False to work on stored state alone: no agent starts, and nobody can attach. */
  runsAgents: boolean;
  /** It ends with one piece of work, so it fires no event that was scheduled before it began. */
  isBrief?: boolean;
  /** Permission requests wait in the inbox even while nobody watches it. */
  attended: boolean;
  /** The host vouches for the folder, as Workspace Trust does. */
  trustsFolder: boolean;
  overrides(): Override[];
  environment(processes: Processes): Promise<Environment>;
  /** The editor's proxy settings as they are now, as variables. They win over the environment's. */
  proxy?(): Environment;
  buffers?: Buffers;
  /** Times schedules, retries, timeouts and other waits. Default: the system's. */
  clock?: Clock;
  /** What the host adds to the built-in agent. */
  abilities?: HostAbilities;
  /** Backends that other code has registered, by name. */
  backends?(): ReadonlyMap<string, Backend>;
  /** Takes a window's settings and secrets as its own. */
  useWindowSettings?(windowSettings: WindowSettings): Promise<void> | void;
  /** Starts a client that runs for as long as this process holds `folder`. */
  bridge?(client: RawClient, folder: string): Promise<{ close(): Promise<void> }>;
  /** Speaks MCP on a connection until it closes. A client that is no `agent` is offered every tool. */
  serveMcp(stream: Duplex, client: RawClient, agent?: McpAgent): Promise<void>;
  /** For what went wrong and has no caller to tell. */
  log: (message: string) => void;
  /** For what only someone looking into the log wants to know. */
  info?: (message: string) => void;
}
