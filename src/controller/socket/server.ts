import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import type { Caller } from '../../operations/operation';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../store/layout';
import { messageOf } from '../../system/errors';
import type { Controller } from '../controller';
import type { Host } from '../host';
import { serveCalls } from './calls';
import { PROTOCOL, readFirstLine, sendLine, type Reply } from './handshake';

/** macOS has the shortest limit on a socket's path. */
const PATH_LIMIT = 103;

const greetingSchema = z.object({
  protocol: z.literal(PROTOCOL),
  speak: z.enum(['mcp', 'calls']),
  token: z.string().optional(),
});

/** The private socket. That it answers is also how others know that the folder's owner is alive. */
export class SocketServer {
  /** While absent, visitors are told to try again. */
  controller: Controller | undefined;
  private readonly sockets = new Set<net.Socket>();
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

  async close(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    for (const socket of this.sockets) socket.destroy();
    await closed;
    if (this.ownFolder) await fs.rm(this.ownFolder, { recursive: true, force: true });
  }

  private async admit(socket: net.Socket): Promise<void> {
    this.sockets.add(socket);
    // A visitor that vanishes is no fault of the host's, and 'close' follows.
    socket.on('error', () => socket.destroy()).on('close', () => this.sockets.delete(socket));
    const reply = this.receive(socket, await readFirstLine(socket));
    if (reply) {
      sendLine(socket, reply);
      socket.end().resume();
    }
  }

  /** Welcomes and serves the visitor, or returns why not. */
  private receive(socket: net.Socket, firstLine: unknown): Reply | undefined {
    const { controller, host } = this;
    const greeting = greetingSchema.safeParse(firstLine).data;
    if (!greeting) {
      const message = `Another version of Cadre holds this folder, in ${host.name}. Close it, or use the same version.`;
      return { kind: 'refused', message };
    }
    if (!controller) return { kind: 'busy' };
    const member = greeting.token === undefined ? undefined : controller.org.memberWithToken(greeting.token);
    if (greeting.token !== undefined && !member) {
      return { kind: 'refused', message: 'This command runs as an agent that Cadre no longer knows.' };
    }

    sendLine(socket, { kind: 'welcome', host: host.name } satisfies Reply);
    const stranger: Caller = { kind: greeting.speak === 'mcp' ? 'outsider' : 'person' };
    const client = controller.clientFor(member ? { kind: 'agent', key: member.agent.key } : stranger);
    if (greeting.speak === 'calls') {
      serveCalls(socket, client);
    } else {
      socket.allowHalfOpen = true;
      host
        .serveMcp(socket, client, () => member?.line.mcpConnected())
        .catch((error: unknown) => {
          host.log(`An MCP connection failed: ${messageOf(error)}`);
          socket.destroy();
        });
    }
    return undefined;
  }
}
