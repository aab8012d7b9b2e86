import type { HostAbilities } from '../backends/builtin/abilities';
import type { Backend, BoundOperation } from '../backends/contract';
import type { LiveSettings } from '../config/live-settings';
import type { Problem } from '../config/problem';
import type { Gate } from '../permissions/gate';
import type { Fold, Ledger } from '../store/journal';
import type { Environment, Processes } from '../system/child';
import type { Buffers } from '../system/agent-files';

/** What the controller hands to the organisation. */
export interface OrgServices {
  folder: string;
  stateDir: string;
  settings: LiveSettings;
  gate: Gate;
  processes: Processes;
  /** A person will come by, so work that needs one waits instead of failing. */
  attended?: boolean;
  buffers: Buffers | undefined;
  abilities: HostAbilities | undefined;
  registeredBackends(): ReadonlyMap<string, Backend>;
  /** The operations that an agent may call, bound to it. */
  operationsFor(agent: number): BoundOperation[];
  /** The user's environment. `fresh` reads it again, for a program that may have been installed meanwhile. */
  environment(fresh?: boolean): Promise<Environment>;
  /** How an agent starts `cadre mcp-server`, and the variables that make it and any `cadre` command act as that agent. */
  access(token: string): { command: string; args: string[]; identity: Environment; env: Environment };
  /** Where prompt templates are looked for, first to last. */
  templateFolders(): string[];
  /** Another part of the folder's state. Call it once for each, while the controller is being made. */
  ledger<State, Event>(fold: Fold<State, Event>): Ledger<State, Event>;
  /** Resolves when all that was recorded so far is on disk. */
  stored(): Promise<void>;
  /** What keeps the turns of that EA's agents from starting, if anything. */
  blocker(ea: number): Problem | undefined;
  /** A line for the log. */
  info(message: string): void;
  /** For a failure that has no caller to tell. */
  onError(error: unknown): void;
}
