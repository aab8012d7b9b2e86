import path from 'node:path';
import { owningFolder } from '../changes/owner';
import type { PermissionMode } from '../config/backends';
import { typed, type Client } from '../controller/client';
import { connect, connectionOver, type Connection } from '../controller/connect';
import type { Controller } from '../controller/controller';
import type { Host } from '../controller/host';
import { identityIn, type Identity } from '../controller/identity';
import { LastingConnection } from '../controller/lasting-connection';
import type { Admitted, HostKind, Visit } from '../controller/socket/handshake';
import { Refusal } from '../operations/refusal';
import { cadreHome } from '../store/layout';
import { installationRoot } from '../system/installation';
import { realPath } from '../system/paths';
import { plainEnvironment } from '../system/shell-env';
import { printJson, tell } from './output';
import { knockAs } from './relay';

export const EXIT = { success: 0, failed: 1, badInput: 2, interrupted: 130 };

export interface Flags {
  cwd?: string;
  json?: boolean;
  permission?: PermissionMode;
  /** The command shows the folder's problems by itself. */
  quiet?: boolean;
}

/** How a command behaves while it holds the folder. A command with no role only works on stored state. */
export interface Role {
  command: string;
  kind?: HostKind;
  attended?: boolean;
  isBrief?: boolean;
  /** An agent may run it too, as itself. */
  forAgents?: boolean;
  /** `--permission` goes with the command's own work, so it applies under any host. */
  ownPermission?: boolean;
}

export function folderOf({ cwd = '.' }: Flags): string {
  return owningFolder(cadreHome(process.env), path.resolve(cwd));
}

export function hostFor({ permission }: Flags, role?: Role): Host {
  return {
    name: `"cadre ${role?.command ?? 'call'}" (process ${process.pid})`,
    kind: role?.kind,
    home: cadreHome(process.env),
    installation: installationRoot(),
    runsAgents: role !== undefined,
    attended: role?.attended ?? false,
    isBrief: role?.isBrief,
    trustsFolder: false,
    overrides: () =>
      permission && !role?.ownPermission
        ? [{ source: '--permission', value: { permissions: { default: permission } } }]
        : [],
    environment: () => Promise.resolve(plainEnvironment(process.env)),
    serveMcp: async (...connection) => (await import('../bridges/mcp-server')).serveMcp(...connection),
    log: tell,
  };
}

export function refuseAgents(command: string): void {
  if (identityIn(process.env))
    throw new Refusal(`"cadre ${command}" is for people only. An agent delegates with spawn_agent.`);
}

/** An agent's token is good in its own folder only. */
export async function knockAsAgent(identity: Identity, speak: Visit['speak'], flags: Flags): Promise<Admitted> {
  const admitted = await knockAs(identity, speak);
  if (flags.cwd === undefined || realPath(folderOf(flags)) === admitted.folder) return admitted;
  admitted.socket.destroy();
  throw new Refusal(`--cwd cannot name ${folderOf(flags)}: this command runs as an agent of ${admitted.folder}.`);
}

/** Prints the problems that a new controller has found. If one is an error, refuses a command that would start work. */
export function checkProblems({ controller }: Connection, role: Role | undefined): void {
  const problems = controller?.problems ?? [];
  const errors = role ? problems.filter(({ severity, budget }) => severity === 'error' && !budget) : [];
  for (const problem of problems) if (!errors.includes(problem)) tell(`Warning: ${problem.message}`);
  if (errors.length > 0) throw new Refusal(errors.map(({ message }) => message).join('\n'));
}

/** Runs `use` on the folder's controller, and lets go of it afterwards. */
export async function withController<T>(
  flags: Flags,
  role: Role | undefined,
  use: (client: Client, connection: Connection) => Promise<T>,
): Promise<T> {
  const identity = identityIn(process.env);
  if (role && !role.forAgents) refuseAgents(role.command);
  const host = hostFor(flags, role);
  const connection = identity
    ? connectionOver(await knockAsAgent(identity, 'calls', flags), host)
    : await connect(folderOf(flags), host);
  // A command that waits for work in another process follows that work to its next host.
  const lasting =
    role && !identity && !connection.controller ? new LastingConnection(folderOf(flags), host, connection) : undefined;
  try {
    if (!flags.quiet) checkProblems(connection, role);
    if (flags.permission && !role?.ownPermission && !connection.controller) {
      throw new Refusal(`--permission cannot apply: ${connection.host} holds this folder, and its settings decide.`);
    }
    return await use(typed(lasting ?? connection.client), connection);
  } finally {
    const { controller } = lasting?.current ?? connection;
    if (controller && role) await seeOut(controller);
    await (lasting ?? connection).close();
  }
}

/** Waits for any other command that has attached, since its work would end if this one released the folder now. */
async function seeOut(controller: Controller): Promise<void> {
  if (signalled || !controller.dispatcher.isAwaited) return;
  tell('Waiting for another cadre command, whose work runs in this process. Ctrl-C ends that too.');
  await Promise.race([controller.dispatcher.unawaited(), interruption()]);
}

let signalled = false;
let firstSignal: Promise<NodeJS.Signals> | undefined;

export function wasInterrupted(): boolean {
  return signalled;
}

/** Ends a command that was interrupted before it had a result. */
export function reportInterrupted({ json }: Flags): number {
  if (json) printJson({ success: false, error: 'Interrupted.' });
  return EXIT.interrupted;
}

/** Resolves at the first signal to end. A second one ends the process at once, and the guard clears up. */
export function interruption(): Promise<NodeJS.Signals> {
  return (firstSignal ??= new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => {
        if (signalled) process.exit(EXIT.interrupted);
        signalled = true;
        resolve(signal);
      });
    }
  }));
}

/** Aborts at that first signal. */
export function interruptionSignal(): AbortSignal {
  const controller = new AbortController();
  void interruption().then(() => controller.abort());
  return controller.signal;
}
