// The first program in a sandbox. It starts all others there, and reads and writes files with their rights.
import { once } from 'node:events';
import fs from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import { ResponseError } from 'vscode-jsonrpc/node';
import type { Launch } from '../../system/child';
import { localDisk } from '../../system/disk';
import { codeOf, messageOf } from '../../system/errors';
import { connectStreams } from '../../system/guard/start-child';
import { newTag } from '../../system/guard/tags';
import { rpcOver } from '../../system/rpc';
import { join } from '../join';
import { OUTPUT, type Relay, type Requests } from '../protocol';
import { Programs } from './programs';

const LOOPBACK = 'localhost,127.0.0.1,::1';
const OF_THIS_PROCESS = /^(?:PATH|PWD|SHLVL|_|ELECTRON_RUN_AS_NODE|MALLOC_ARENA_MAX)$/;

const [address = ''] = process.argv.slice(2);
// An agent's `pkill node` must not end the whole sandbox.
process.title = 'cadre-sandbox';

const { rpc, closed } = rpcOver(net.connect(address), Infinity);
const programs = new Programs();
let streams = '';

/** Adds the variables that lead to the proxy. A private network is reached through it too, since there is no other way. */
function proxied(launch: Launch): Launch {
  const given = Object.entries(process.env).flatMap(([name, value = '']) =>
    OF_THIS_PROCESS.test(name) ? [] : [[name, value] as const],
  );
  return { ...launch, env: { ...Object.fromEntries(given), NO_PROXY: LOOPBACK, no_proxy: LOOPBACK, ...launch.env } };
}

async function listen({ port, address: socketPath }: Relay): Promise<void> {
  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    const outside = net.connect({ path: socketPath, allowHalfOpen: true });
    join(socket, outside, outside);
  });
  // It cannot bind a port below 1024, which then stays reachable through the proxy alone.
  await Promise.allSettled([once(server.listen(port), 'listening')]);
}

/** Another sandbox may be making the same link in a folder that they share. */
async function makeLink(link: string, target: string): Promise<void> {
  if ((await fs.readlink(link).catch(() => undefined)) === target) return;
  const fresh = `${link}.${newTag()}`;
  await fs.mkdir(path.dirname(link), { recursive: true });
  await fs.symlink(target, fresh);
  await fs.rename(fresh, link);
}

const handlers: { [Name in keyof Requests]: (request: Requests[Name]) => unknown } = {
  async prepare(preparation) {
    ({ streams } = preparation);
    const links = Object.entries(preparation.links).map(([link, target]) => makeLink(link, target));
    await Promise.all([...links, ...preparation.outward.map(listen)]);
  },
  spawn: ({ tag, launch }) => programs.spawn(tag, proxied(launch), streams),
  spawnInTerminal: ({ tag, launch, size }) =>
    programs.spawnInTerminal(tag, proxied(launch), size, (data) => void rpc.sendNotification(OUTPUT, { tag, data })),
  exited: ({ tag }) => programs.get(tag)?.exited,
  members: ({ tag }) => programs.get(tag)?.members?.() ?? [],
  isAtWork: ({ tag }) => programs.get(tag)?.isAtWork?.() ?? false,
  type: ({ tag, input }) => programs.get(tag)?.write?.(input),
  resize: ({ tag, size }) => programs.get(tag)?.resize?.(size),
  release: ({ tag }) => programs.forget(tag, 'release'),
  end: ({ tag }) => programs.forget(tag, 'end'),
  async connect({ tag, port }) {
    const server = net.connect({ port, host: 'localhost', allowHalfOpen: true });
    await once(server, 'connect');
    const { stdin, stdout, stderr } = await connectStreams(streams, tag);
    stderr.destroy();
    join(server, stdin, stdout);
  },
  read: async ({ file }) => (await localDisk.read(file)).toString('base64'),
  write: ({ file, base64 }) => localDisk.write(file, Buffer.from(base64, 'base64')),
  stat: ({ file }) => localDisk.stat(file),
  list: ({ file }) => localDisk.list(file),
  remove: ({ file }) => localDisk.remove(file),
};

rpc.onRequest(async (name, request) => {
  try {
    return await handlers[name as keyof Requests](request as never);
  } catch (error) {
    throw new ResponseError(0, messageOf(error), codeOf(error));
  }
});
void closed.then(() => process.exit());
