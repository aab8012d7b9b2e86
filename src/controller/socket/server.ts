import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { version } from '../../../package.json';
import { HOW_TO_STOP } from '../../config/problem';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../store/layout';
import { messageOf } from '../../system/errors';
import { sendLine } from '../../system/json';
import type { RawClient } from '../client';
import type { Host, McpAgent } from '../host';
import { serveCalls } from './calls';
import { PROTOCOLS, readFirstLine, type Dismissal, type Reply, type Visit, type Welcome } from './handshake';

/** macOS has the shortest limit on a socket's path. */
const PATH_LIMIT = 103;

const versionSchema = z.object({ version: z.string().max(40) });
const visitSchema = versionSchema.extend({
  protocol: z.int(),
  speak: z.enum(['mcp', 'calls']),
  token: z.string().optional(),
});

const dismissalSchema = z.object({ speak: z.literal('leave'), resume: z.boolean(), successor: z.string().optional() });

/** What one connection may do. Only an agent has an `agent`. */
export interface Visitor {
  client: RawClient;
  agent?: McpAgent;
}

export interface Served {
  folder: string;
  /** Nothing if nobody is admitted with this token, or with none. */
  visitorWith(token: string | undefined, speak: Visit['speak']): Visitor | undefined;
  leave(dismissal: Dismissal): void;
}

/** The private socket. That it answers is also how others know that the folder's owner is alive. */
export class SocketServer {
  /** While absent, visitors are told to try again. */
  served: Served | undefined;
  private readonly sockets = new Set<net.Socket>();
  /** For each attached window or command, what tells it of a handover. */
  private readonly people = new Map<net.Socket, () => void>();
  private readonly server = net.createServer((socket) => void this.admit(socket));

  private constructor(
    readonly address: string,
    private readonly ownFolder: string | undefined,
    private readonly host: Host,
  ) {}

  static async listen(host: Host): Promise<SocketServer> {
    const name = `${randomBytes(8).toString('hex')}.sock`;
    let address = process.platform === 'win32' ? `\\\\.\\pipe\\cadre-${name}` : path.join(host.home, 'run', name);
    let ownFolder: string | undefined;
    if (Buffer.byteLength(address) > PATH_LIMIT) {
      const base = os.tmpdir().length < PATH_LIMIT / 2 ? os.tmpdir() : '/tmp';
      ownFolder = await fs.mkdtemp(path.join(base, 'cadre-'));
      address = path.join(ownFolder, name);
    }
    const isFile = process.platform !== 'win32';
    if (isFile) await fs.mkdir(path.dirname(address), PRIVATE_DIR);
    const socketServer = new SocketServer(address, ownFolder, host);
    await once(socketServer.server.listen(address), 'listening');
    if (isFile) await fs.chmod(address, PRIVATE_FILE);
    return socketServer;
  }

  /** Tells the attached windows and commands to look for the next holder. */
  announceMove(): void {
    for (const announce of this.people.values()) announce();
  }

  async close(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    for (const socket of this.sockets) socket.destroy();
    await closed;
    if (this.ownFolder) await fs.rm(this.ownFolder, { recursive: true, force: true });
  }

  private async admit(socket: net.Socket): Promise<void> {
    this.sockets.add(socket);
    // A visitor that vanishes is no fault of the host's, and 'close' follows.
    socket
      .on('error', () => socket.destroy())
      .on('close', () => {
        this.sockets.delete(socket);
        this.people.delete(socket);
      });
    const reply = this.receive(socket, await readFirstLine(socket));
    if (reply) {
      sendLine(socket, reply);
      socket.end().resume();
    }
  }

  /** Welcomes and serves the visitor, or returns why not. */
  private receive(socket: net.Socket, firstLine: unknown): Reply | undefined {
    const { served, host } = this;
    if (!served) return { kind: 'busy' };
    const welcome: Welcome = { kind: 'welcome', host: host.name, hostKind: host.kind, folder: served.folder };
    const dismissal = dismissalSchema.safeParse(firstLine).data;
    if (dismissal) {
      const message = whyItStays(host, dismissal);
      if (message !== undefined) return { kind: 'refused', message };
      sendLine(socket, welcome);
      served.leave(dismissal);
      return undefined;
    }

    const visit = visitSchema.safeParse(firstLine).data;
    // MCP describes itself, but a view takes results and topics as its own version defines them.
    if (!visit || visit.protocol !== PROTOCOLS[visit.speak] || (visit.speak === 'calls' && visit.version !== version))
      return { kind: 'refused', message: mismatch(host, versionSchema.safeParse(firstLine).data?.version) };
    const visitor = served.visitorWith(visit.token, visit.speak);
    if (!visitor) return { kind: 'refused', message: 'This command runs as an agent that Cadre no longer knows.' };

    sendLine(socket, welcome);
    const { client, agent } = visitor;
    if (visit.speak === 'calls') {
      const announceMove = serveCalls(socket, client);
      if (!agent) this.people.set(socket, announceMove);
    } else {
      socket.allowHalfOpen = true;
      host.serveMcp(socket, client, agent).catch((error: unknown) => {
        host.log(`An MCP connection failed: ${messageOf(error)}`);
        socket.destroy();
      });
    }
    return undefined;
  }
}

/** An editor makes way for a successor, and a server stops when it is told to. */
function whyItStays({ kind, name }: Host, { successor }: Dismissal): string | undefined {
  if (kind === undefined) return `This folder is held by ${name}, until its work is done.`;
  if (kind !== 'editor') return successor === undefined ? undefined : `This folder is already held by ${name}.`;
  return successor === undefined ? `No background controller runs. This folder is held by ${name}.` : undefined;
}

function mismatch({ kind, name }: Host, theirs = 'another version'): string {
  const remedy = kind === 'serve' || kind === 'background' ? HOW_TO_STOP : 'Reload or close that';
  const holder = theirs === version ? 'another build of it' : `Cadre ${version}`;
  return `This is Cadre ${theirs}, but ${holder} holds this folder, in ${name}. ${remedy}, or use the same version.`;
}
