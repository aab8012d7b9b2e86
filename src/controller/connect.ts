import fs from 'node:fs';
import type net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../operations/refusal';
import { stateDirOf } from '../store/layout';
import { realPath } from '../system/paths';
import type { RawClient } from './client';
import { Controller } from './controller';
import type { Host } from './host';
import { latestClaim, succeed, type Claim } from './ownership';
import { remoteClient } from './socket/calls';
import { knock, type Greeting } from './socket/handshake';
import { SocketServer } from './socket/server';

const PATIENCE_MS = 30_000;
const RETRY_MS = 50;

export interface Hosted {
  kind: 'hosted';
  controller: Controller;
  close(): Promise<void>;
}

export interface Attached {
  kind: 'attached';
  /** Who holds the folder: "a VS Code window". */
  host: string;
  socket: net.Socket;
}

/** A person's way to a folder's controller. */
export interface Connection {
  client: RawClient;
  /** Present when this process hosts it. */
  controller?: Controller;
  /** Who hosts it. */
  host: string;
  /** Resolves if another process hosted it, and has gone. */
  lost: Promise<void>;
  close(): Promise<void>;
}

/** Hosts the folder's controller if nobody does, and otherwise greets the process that does. */
export async function hostOrAttach(path: string, host: Host, speak: Greeting['speak']): Promise<Hosted | Attached> {
  const folder = realPath(path);
  if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) throw new Refusal(`${path} is not a folder.`);
  const stateDir = stateDirOf(host.home, folder);
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const claim = await latestClaim(stateDir);
    const answer = claim.address === undefined ? undefined : await knockUntil(deadline, claim.address, speak);
    if (answer?.kind === 'welcome') return { kind: 'attached', host: answer.host, socket: answer.socket };
    if (answer?.kind === 'refused') throw new Refusal(answer.message);
    const hosted = answer?.kind === 'busy' ? undefined : await takeOver(folder, host, claim);
    if (hosted) return hosted;
    await sleep(RETRY_MS);
  }
  throw new Refusal(`Another Cadre holds ${folder} and does not answer. Close its window or end its command.`);
}

export async function connect(folder: string, host: Host): Promise<Connection> {
  const reached = await hostOrAttach(folder, host, 'calls');
  if (reached.kind === 'attached') return connectionOver(reached, host);
  const { controller } = reached;
  const never = new Promise<void>(() => undefined);
  return {
    client: controller.clientFor({ kind: 'person' }),
    controller,
    host: host.name,
    lost: never,
    close: () => reached.close(),
  };
}

export function connectionOver({ socket, host }: Omit<Attached, 'kind'>, { log }: Pick<Host, 'log'>): Connection {
  const lost = new Promise<void>((resolve) => socket.once('close', resolve));
  const close = (): Promise<void> => {
    socket.destroy();
    return lost;
  };
  return { client: remoteClient(socket, (error) => log(error.message)), host, lost, close };
}

/** An owner that is suspended accepts a connection and never replies. */
function knockUntil(deadline: number, address: string, speak: Greeting['speak']): ReturnType<typeof knock> {
  return knock(address, { speak }, AbortSignal.timeout(Math.max(0, deadline - Date.now())));
}

async function takeOver(folder: string, host: Host, dead: Claim): Promise<Hosted | undefined> {
  const server = await SocketServer.listen(host);
  let controller: Controller | undefined;
  try {
    if (await succeed(stateDirOf(host.home, folder), dead, server.address)) {
      controller = await Controller.open(folder, host, server.address);
    }
  } finally {
    if (!controller) await server.close();
  }
  if (!controller) return undefined;
  if (host.runsAgents) server.controller = controller;

  const opened = controller;
  let closed: Promise<void> | undefined;
  // The socket goes last: until then the folder is ours, and no successor can write the journal.
  const close = (): Promise<void> => {
    server.controller = undefined;
    return (closed ??= opened.close().finally(() => server.close()));
  };
  return { kind: 'hosted', controller, close };
}
