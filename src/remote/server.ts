import fs from 'node:fs/promises';
import { whyNoRemote, type RemoteSettings } from '../config/remote';
import { Refusal } from '../operations/refusal';
import { messageOf } from '../system/errors';
import { oneLine } from '../system/excerpt';
import { expandHome } from '../system/paths';
import { rosterQueue, runnersAmong, type RunnerInfo } from './queues';
import type { Temporal, TemporalOptions, Trouble } from './temporal.lazy';

const FIRST_ANSWER_MS = 5000;
/** A runner polls the roster's queue for this long at a time, and counts as gone when it has missed two polls. */
export const ROSTER_POLL_SECONDS = 10;
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?$/i;

/** Why work cannot travel between this machine and a runner. Its message says what to do. */
export class RemoteError extends Refusal {}

/** Nothing more can come of a job. After any other error, the next attempt may still collect its result. */
export class JobEnded extends RemoteError {}

export interface Visitor {
  settings: RemoteSettings;
  /** The value of `remote.apiKeyEnv`. */
  apiKey: string | undefined;
  identity: string;
  /** Told while the server is away, and with nothing when it is back. */
  onTrouble(message?: string): void;
}

/** Gives a client of the Temporal server, once that has answered. */
export async function connectToServer(visitor: Visitor, signal: AbortSignal): Promise<Temporal> {
  const { settings, identity } = visitor;
  const connection = await connectionFor(visitor);
  const { Temporal } = await import('./temporal.lazy');
  let latest: Trouble | undefined;
  let hasAnswered = false;
  const describe = (trouble: Trouble): string =>
    describeTrouble(trouble, settings, Boolean(connection.tls) && !hasAnswered);
  const temporal = new Temporal({
    ...{ connection, identity, namespace: settings.namespace },
    errorFor: (trouble) => new RemoteError(describe(trouble)),
    onTrouble(trouble) {
      if (hasAnswered && Boolean(trouble) !== Boolean(latest)) visitor.onTrouble(trouble && describe(trouble));
      latest = trouble;
    },
  });
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), FIRST_ANSWER_MS);
  try {
    await temporal.check(AbortSignal.any([signal, patience.signal]));
    hasAnswered = true;
    return temporal;
  } catch (error) {
    await temporal.close();
    if (!patience.signal.aborted) throw error;
    throw new RemoteError(describe(latest ?? { kind: 'unreachable', detail: 'It gave no answer.' }));
  } finally {
    clearTimeout(timer);
  }
}

export async function listRunners(temporal: Temporal, taskQueue: string, signal: AbortSignal): Promise<RunnerInfo[]> {
  return runnersAmong(await temporal.pollers(rosterQueue(taskQueue), 2.5 * ROSTER_POLL_SECONDS, signal));
}

/** Whoever can submit a job can run commands on the runners, so only loopback may go without TLS. */
export async function connectionFor({
  settings,
  apiKey,
}: Pick<Visitor, 'settings' | 'apiKey'>): Promise<TemporalOptions['connection']> {
  const { address, apiKeyEnv, serverName } = settings;
  const lack = whyNoRemote(settings);
  if (lack !== undefined) throw new RemoteError(lack);
  if (apiKeyEnv !== '' && apiKey === undefined)
    throw new RemoteError(`The variable ${apiKeyEnv}, which remote.apiKeyEnv names, is not set.`);
  const [ca, crt, key] = await Promise.all(
    (['caFile', 'certFile', 'keyFile'] as const).map(async (name) => {
      try {
        return settings[name] === '' ? undefined : await fs.readFile(expandHome(settings[name]));
      } catch (error) {
        throw new RemoteError(`Cadre cannot read remote.${name}: ${messageOf(error)}`);
      }
    }),
  );
  const tls = (!LOOPBACK.test(address) || ca !== undefined || crt !== undefined || serverName !== '') && {
    serverRootCACertificate: ca,
    clientCertPair: crt && key && { crt, key },
    serverNameOverride: serverName || undefined,
  };
  return { address, tls, apiKey };
}

function describeTrouble({ kind, detail }: Trouble, { address, namespace }: RemoteSettings, mayBeTls: boolean): string {
  const said = oneLine(detail.replace(/^No connection established\. Last error: |\s*Resolution note:.*$/gs, ''), 300);
  const server = `Temporal server at ${address}`;
  switch (kind) {
    case 'no-namespace':
      return `The ${server} has no namespace "${namespace}". Create it there, or correct remote.namespace.`;
    case 'denied':
      return `The ${server} has refused this machine (${said}). Check the key that remote.apiKeyEnv names, or remote.certFile.`;
    case 'invalid':
      return `The ${server} has refused a request: ${said}`;
    case 'unreachable': {
      const isHandshake = mayBeTls && /ssl|tls|cert|ECONNRESET|disconnected|dropped/i.test(said);
      const fix = isHandshake
        ? 'Cadre uses TLS for this address, so check remote.caFile, remote.certFile and remote.serverName. Reach a server that has no TLS through a tunnel to 127.0.0.1.'
        : 'Start it, or correct remote.address.';
      return `Cadre cannot reach the ${server} (${said}). ${fix}`;
    }
  }
}
