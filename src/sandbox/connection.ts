import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import readline from 'node:readline';
import { ResponseError, type MessageConnection } from 'vscode-jsonrpc/node';
import { z } from 'zod';
import { Refusal } from '../operations/refusal';
import type { Child, Environment, Processes } from '../system/child';
import { SMALL, SMALL_FLAGS } from '../system/guard/link';
import { installationRoot } from '../system/installation';
import { sendLine } from '../system/json';
import { MAX_MESSAGE_BYTES } from '../system/json-lines';
import { LogTail } from '../system/log-tail';
import { proxiesIn } from '../system/network';
import { rpcOver } from '../system/rpc';
import { quoteCommand } from '../system/shell-line';
import { OUTPUT, type HostOrder, type HostQuestion, type Requests } from './protocol';

/** The guard's options, without the one that makes Node.js print a warning. */
const FLAGS = SMALL_FLAGS.filter((flag) => flag !== '--jitless');
const output = z.object({ tag: z.string(), data: z.string() });

export interface Start extends Omit<HostOrder, 'proxies' | 'command'> {
  /** The folder of the sockets that are reachable from inside. */
  sockets: string;
  /** The user's own, with nothing in it that leads to an agent's files. */
  env: Environment;
  allows: (host: string, port: number) => Promise<boolean>;
  onOutput: (tag: string, data: string) => void;
}

/** The controller's connection to the two processes of one sandbox. */
export class Connection {
  isLost = false;

  private constructor(
    private readonly host: Child,
    private readonly rpc: MessageConnection,
  ) {}

  static async start(processes: Processes, start: Start): Promise<Connection> {
    const address = path.join(start.sockets, 'control');
    const server = net.createServer().listen(address);
    try {
      await once(server, 'listening');
      // Nothing of an agent's runs before the first connection, and the socket is gone after it.
      const arrival = once(server, 'connection') as Promise<[net.Socket]>;
      const { host, log } = await startHost(processes, start, address);
      const [socket] = await Promise.race([arrival, host.exited.then(() => [undefined])]);
      if (!socket) {
        await host.end();
        throw new Refusal(`The sandbox did not start. Run "cadre doctor". ${log.shown()}`.trim());
      }
      const { rpc, closed } = rpcOver(
        socket.on('error', () => socket.destroy()),
        MAX_MESSAGE_BYTES,
      );
      const connection = new Connection(host, rpc);
      rpc.onNotification(OUTPUT, (message: unknown) => {
        const { data } = output.safeParse(message);
        if (data) start.onOutput(data.tag, data.data);
      });
      void closed.then(() => connection.end());
      return connection;
    } finally {
      server.close();
    }
  }

  /** A failure has the system's error `code`, as it would outside. */
  async request<Name extends keyof Requests, T>(name: Name, request: Requests[Name], answer: z.ZodType<T>): Promise<T> {
    try {
      return answer.parse((await this.rpc.sendRequest(name, request)) ?? undefined);
    } catch (cause) {
      if (this.isLost) throw new Error('The sandbox has ended.', { cause });
      if (!(cause instanceof ResponseError)) throw cause;
      const code: unknown = cause.data;
      const why = code === 'EROFS' ? ' The sandbox lets you write only to your worktree and to $TMPDIR.' : '';
      throw Object.assign(new Error(cause.message + why), { code });
    }
  }

  /** Ends all that runs inside. The host is Cadre's own child, so no pid from inside is ever signalled. */
  async end(): Promise<void> {
    this.isLost = true;
    await this.host.end();
    this.rpc.dispose();
  }
}

async function startHost(processes: Processes, start: Start, address: string): Promise<{ host: Child; log: LogTail }> {
  const { folder, temporary, mounts, sockets, env } = start;
  const proxies = proxiesIn(env);
  const script = (name: string): string => path.join(installationRoot(), 'dist', name);
  const asNode = { ...SMALL, ELECTRON_RUN_AS_NODE: '1' };
  // The library protects certain names in its working folder and its home, and would put empty files there.
  const empty = path.join(folder, 'empty');
  await fs.mkdir(empty);
  const host = await processes.spawn({
    command: process.execPath,
    args: [...FLAGS, script('sandbox-host.js')],
    cwd: empty,
    env: {
      ...asNode,
      PATH: env.PATH ?? '',
      HOME: empty,
      TMPDIR: sockets,
      CADRE_JAVA_AGENT: script('sandbox-proxy.jar'),
      // For a proxy that is itself reached over TLS.
      NODE_EXTRA_CA_CERTS: env.NODE_EXTRA_CA_CERTS || (env.SSL_CERT_FILE ?? ''),
      NODE_USE_SYSTEM_CA: '1',
    },
  });
  const variables = Object.entries(asNode).map(([name, value]) => `${name}=${value}`);
  const command = quoteCommand(['env', ...variables, process.execPath, ...FLAGS, script('sandbox-inner.js'), address]);
  const order: HostOrder = { folder, temporary, mounts, proxies, command: `cd / && ${command}` };
  sendLine(
    host.stdin.on('error', () => undefined),
    order,
  );
  const log = new LogTail();
  host.stderr.setEncoding('utf8').on('data', (text: string) => log.add(text));
  readline.createInterface({ input: host.stdout }).on('line', (line) => {
    const { id, host: name, port } = JSON.parse(line) as HostQuestion;
    void start.allows(name, port).then((isAllowed) => sendLine(host.stdin, { id, isAllowed }));
  });
  return { host, log };
}
