import type { HostAbilities } from '../backends/builtin/abilities';
import type { Backend, BoundOperation } from '../backends/contract';
import type { Problem } from '../config/problem';
import type { PoolServices } from '../remote/pool';
import type { Order } from '../sandbox/sandboxes';
import type { SecretStore } from '../store/secrets';
import type { Environment } from '../system/child';

/** What the controller hands to the organisation. */
export interface OrgServices extends PoolServices {
  /** Where a path from the journal lies today, after `$CADRE_HOME` or the folder has moved. */
  relocate: (stored: string) => string;

  abilities: HostAbilities | undefined;
  secrets: SecretStore;
  registeredBackends(): ReadonlyMap<string, Backend>;
  /** The operations that an agent may call, bound to it. */
  operationsFor(agent: number): BoundOperation[];
  /** Calls any operation as that agent. */
  callAs(agent: number, operation: string, input: unknown, signal: AbortSignal): Promise<unknown>;
  /** How an agent starts `cadre mcp-server`, and the variables that make it and any `cadre` command act as that agent. */
  access(token: string): { command: string; args: string[]; identity: Environment; env: Environment };
  /** What serves a sandbox's own socket to Cadre, by the variable that names it. It admits that token alone. */
  servicesFor(token: string): Order['services'];
  /** Where prompt templates are looked for, first to last. */
  templateFolders(): string[];
  /** Resolves when all that was recorded so far is on disk. */
  stored(): Promise<void>;
  /** What keeps the turns of that EA's agents from starting, if anything does. */
  blocker(ea: number): Problem | undefined;
  /** A line for the log. */
  info(message: string): void;
}
