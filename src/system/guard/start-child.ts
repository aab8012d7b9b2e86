import spawn from 'cross-spawn';
import type { ChildProcess } from 'node:child_process';
import net from 'node:net';
import { pipeline } from 'node:stream';
import type { Launch } from '../child';
import { greeting, type StreamName } from './protocol';
import { withTag } from './tags';

export type Sockets = Record<StreamName, net.Socket>;

/** Opens a child's three streams to the client. */
export async function connectStreams(address: string, tag: string): Promise<Sockets> {
  const connect = (stream: StreamName): Promise<net.Socket> =>
    new Promise((resolve, reject) => {
      const socket = net.connect(address).on('error', reject);
      socket.write(greeting(tag, stream), (error) => (error ? reject(error) : resolve(socket)));
    });
  const [stdin, stdout, stderr] = await Promise.all([connect('stdin'), connect('stdout'), connect('stderr')]);
  return { stdin, stdout, stderr };
}

/** Starts a child in a session of its own, and gives the sockets over to it. With none, it gets pipes to this process. */
export function startChild(launch: Launch, tag: string, sockets?: Sockets): ChildProcess {
  const { command, args, cwd, env, verbatim } = launch;
  const options = {
    cwd,
    env: withTag(env, tag),
    windowsHide: true,
    windowsVerbatimArguments: verbatim,
    detached: process.platform !== 'win32',
  };
  if (!sockets) return spawn(command, args, { ...options, stdio: [launch.stdin ? 'pipe' : 'ignore', 'pipe', 'pipe'] });
  const { stdin, stdout, stderr } = sockets;
  if (process.platform === 'win32') return relay(spawn(command, args, options), sockets);
  try {
    return spawn(command, args, { ...options, stdio: [stdin, stdout, stderr] });
  } finally {
    for (const socket of [stdin, stdout, stderr]) socket.destroy();
  }
}

/** Many Windows programs cannot use the overlapped pipes that Node connects, so there the guard copies the bytes. */
function relay(child: ChildProcess, sockets: Sockets): ChildProcess {
  // A broken pipe closes both of its ends, which is how the child and the client learn of it.
  const closed = (): void => undefined;
  if (child.stdin) pipeline(sockets.stdin, child.stdin, closed);
  if (child.stdout) pipeline(child.stdout, sockets.stdout, closed);
  if (child.stderr) pipeline(child.stderr, sockets.stderr, closed);
  return child;
}
