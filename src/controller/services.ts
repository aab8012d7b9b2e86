import path from 'node:path';
import { inspect } from 'node:util';
import type { OrgServices } from '../agents/services';
import { sandboxSettingsOf } from '../config/settings';
import { tokenIn, withoutTokens } from '../config/tokens';
import { Refusal } from '../operations/refusal';
import { Sandboxes } from '../sandbox/sandboxes';
import { writeCrashDump } from '../store/diagnostics';
import { StoreError, type Journal } from '../store/journal';
import { stateDirOf } from '../store/layout';
import { SecretStore } from '../store/secrets';
import type { Environment } from '../system/child';
import { systemClock } from '../system/clock';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { cliOf, mcpServerLaunch } from './command-shim';
import type { UsersEnvironment } from './environment';
import type { Host } from './host';
import { AGENT_VARIABLE, SOCKET_VARIABLE } from './identity';
import { relayFromSandbox } from './socket/sandbox-relay';

/** What the controller has of its own. The other services are made from these. */
interface Parts extends Pick<
  OrgServices,
  'blocker' | 'callAs' | 'folder' | 'gate' | 'operationsFor' | 'processes' | 'relocate' | 'settings'
> {
  host: Host;
  /** The address of the controller's socket. */
  socket: string;
  journal: Journal;
  usersEnvironment: UsersEnvironment;
  isTrusted: () => boolean;
}

export function orgServices({ host, socket, journal, usersEnvironment, isTrusted, ...given }: Parts): OrgServices {
  const { folder, gate, processes, settings } = given;
  const stateDir = stateDirOf(host.home, folder);
  const environment = async (fresh?: boolean): Promise<Environment> =>
    withoutTokens(await usersEnvironment.read(fresh), settings.current);
  return {
    ...given,
    stateDir,
    clock: host.clock ?? systemClock,
    attended: host.attended,
    buffers: host.buffers,
    abilities: host.abilities,
    secrets: new SecretStore(host.home, host.abilities),
    registeredBackends: () => host.backends?.() ?? new Map(),
    ledger: (fold) => journal.ledger(fold),
    stored: () => journal.settled(),
    environment,
    temporalKey: async () => tokenIn(await usersEnvironment.read(), settings.current.remote.apiKeyEnv),
    sandboxes: new Sandboxes({
      processes,
      home: host.home,
      environment,
      settings: () => sandboxSettingsOf(settings.current),
      grantedHosts: () => gate.grantedHosts,
      trustedFolder: () => (isTrusted() ? folder : undefined),
    }),
    servicesFor: (token) => ({ [SOCKET_VARIABLE]: (inner) => void relayFromSandbox(inner, socket, token) }),
    access: (token) => {
      const identity = { [SOCKET_VARIABLE]: socket, [AGENT_VARIABLE]: token };
      const { command, args, env } = mcpServerLaunch(stateDir, cliOf(host));
      return { command, args, identity, env: { ...identity, ...env } };
    },
    templateFolders: () => [
      ...(isTrusted() ? [path.join(folder, '.cadre', 'prompts')] : []),
      path.join(host.home, 'prompts'),
      path.join(host.installation, 'media', 'prompts'),
    ],
    info: (message) => host.info?.(redact(message)),
    onError: (error) => logError(host, stateDir, error),
  };
}

/** A failure of the store has been reported already, and a refusal is no fault of Cadre's. */
function logError(host: Host, stateDir: string, error: unknown): void {
  if (error instanceof StoreError) return;
  host.log(redact(messageOf(error)));
  try {
    if (!(error instanceof Refusal)) host.info?.(`See ${writeCrashDump(stateDir, 'cadre', inspect(error))}`);
  } catch (cause) {
    host.log(`A crash dump was not written: ${messageOf(cause)}`);
  }
}
