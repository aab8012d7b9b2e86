import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../operations/refusal';
import { stateDirOf } from '../store/layout';
import { realPath } from '../system/paths';
import type { RawClient } from './client';
import type { Controller } from './controller';
import type { Host } from './host';
import type { Hosted } from './hosting';
import { followMove } from './moved-folder';
import { latestClaim, succeed, type Claim } from './ownership';
import { remoteHost } from './socket/calls';
import { knock, type Admitted, type Dismissal, type HostKind, type Visit } from './socket/handshake';
import { SocketServer } from './socket/server';

export type { Hosted };

const PATIENCE_MS = 30_000;
const RETRY_MS = 50;

/** A person's connection to a folder's controller. */
export interface Connection {
  client: RawClient;
  /** Present when this process hosts it. */
  controller?: Controller;
  /** Who hosts it. */
  host: string;
  hostKind?: HostKind;
  /** Resolves if another process hosted it and has gone, or this one was asked to let go and has. */
  lost: Promise<void>;
  /** Whether the host is ending so that the work goes on in another. */
  isMoving(): boolean;
  close(): Promise<void>;
}

/** Hosts the folder's controller if nobody does, and otherwise greets the process that does. */
export async function hostOrAttach(path: string, host: Host, speak: Visit['speak']): Promise<Hosted | Admitted> {
  const folder = await existingFolder(path, host);
  return greetHolder(folder, host, { speak }, (dead) =>
    hostIf(folder, host, (address) => succeed(stateDirOf(host.home, folder), dead, address)),
  );
}

export async function connect(folder: string, host: Host): Promise<Connection> {
  const reached = await hostOrAttach(folder, host, 'calls');
  return reached.kind === 'hosted' ? connectionTo(reached, host) : connectionOver(reached, host);
}

/** As `connect`, but an editor that holds the folder hands it over, with the work that is under way. */
export async function relieve(path: string, host: Host): Promise<Connection> {
  const folder = await existingFolder(path, host);
  const hosted = await hostIf(folder, host, async (successor) => {
    await dismissHolder(folder, host, { resume: true, successor });
    return (await latestClaim(stateDirOf(host.home, folder))).address === successor;
  });
  return hosted ? connectionTo(hosted, host) : connect(folder, host);
}

/** Resolves to the folder's holder once that has released the folder, or to nothing if there was none. */
export async function dismissHolder(
  path: string,
  host: Pick<Host, 'home'>,
  dismissal: Omit<Dismissal, 'speak'>,
): Promise<string | undefined> {
  const greeting = { speak: 'leave', ...dismissal } as const;
  const holder = await greetHolder(await existingFolder(path, host), host, greeting, () =>
    Promise.resolve('nobody' as const),
  );
  if (holder === 'nobody') return undefined;
  if (!holder.socket.closed) await new Promise((resolve) => holder.socket.once('close', resolve).resume());
  return holder.host;
}

export function connectionOver({ socket, host, hostKind }: Admitted, { log }: Pick<Host, 'log'>): Connection {
  const remote = remoteHost(socket, log);
  const close = (): Promise<void> => {
    socket.destroy();
    return remote.lost;
  };
  return { ...remote, host, hostKind, close };
}

function connectionTo({ controller, left, isMoving, close }: Hosted, { name, kind }: Host): Connection {
  const client = controller.clientFor({ kind: 'person' });
  return { client, controller, host: name, hostKind: kind, lost: left, isMoving, close };
}

async function existingFolder(path: string, { home }: Pick<Host, 'home'>): Promise<string> {
  const folder = realPath(path);
  if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) throw new Refusal(`${path} is not a folder.`);
  await followMove(home, folder);
  return folder;
}

/** Greets whoever holds the folder. While nobody does, `vacant` is tried until it gives something. */
async function greetHolder<T>(
  folder: string,
  { home }: Pick<Host, 'home'>,
  greeting: Visit | Dismissal,
  vacant: (dead: Claim) => Promise<T | undefined>,
): Promise<Admitted | T> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const claim = await latestClaim(stateDirOf(home, folder));
    // An owner that is suspended accepts a connection and never replies.
    const giveUp = AbortSignal.timeout(Math.max(0, deadline - Date.now()));
    const answer = claim.address === undefined ? undefined : await knock(claim.address, greeting, giveUp);
    if (answer?.kind === 'welcome') return answer;
    if (answer?.kind === 'refused') throw new Refusal(answer.message);
    const result = answer?.kind === 'busy' ? undefined : await vacant(claim);
    if (result !== undefined) return result;
    await sleep(RETRY_MS);
  }
  throw new Refusal(`Another Cadre holds ${folder} and does not answer. Close its window or end its command.`);
}

/** Listens, and opens the controller if `claim` then makes that socket the folder's. */
async function hostIf(
  folder: string,
  host: Host,
  claim: (address: string) => Promise<boolean>,
): Promise<Hosted | undefined> {
  const server = await SocketServer.listen(host);
  let hosted: Hosted | undefined;
  try {
    // A process that only attaches never loads the controller.
    if (await claim(server.address)) hosted = await (await import('./hosting')).startHosting(folder, host, server);
  } finally {
    if (!hosted) await server.close();
  }
  return hosted;
}
