import { createHash } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import { codeOf } from '../../../../system/errors';
import { oneLine } from '../../../../system/excerpt';
import { readAtMost } from '../../read-at-most';

/** Node 20 pads an abstract name to this length and later versions do not, so it is given at full length. */
const ADDRESS_LENGTH = 108;
const ANSWER_MS = 2000;
const UNKNOWN = 'another program';

export interface DesktopLock {
  release(): Promise<void>;
}

/**
 * The lock is an abstract Unix socket. Only one process on the machine can bind it, whatever its folder or `CADRE_HOME`,
 * and the kernel frees it when that process ends. It says who holds it, and reads nothing.
 */
function addressOf(display: string): string {
  const server = display.replace(/^unix:/, ':').replace(/\.\d+$/, '');
  return `\0cadre-desktop-${createHash('sha256').update(server).digest('hex')}`.padEnd(ADDRESS_LENGTH, '-');
}

/** Throws if somebody has it. There is no queue. */
export async function lockDesktop(display: string, holder: string): Promise<DesktopLock> {
  const server = net.createServer((socket) =>
    socket.on('error', () => socket.destroy()).end(holder, () => socket.destroy()),
  );
  try {
    await once(server.listen({ path: addressOf(display), exclusive: true }).unref(), 'listening');
  } catch (cause) {
    if (codeOf(cause) !== 'EADDRINUSE') throw cause;
    throw new Error(heldBy((await holderOf(display)) ?? UNKNOWN), { cause });
  }
  return { release: () => new Promise((resolve) => server.close(() => resolve())) };
}

export async function holderOf(display: string): Promise<string | undefined> {
  const socket = net.connect(addressOf(display));
  socket.setTimeout(ANSWER_MS, () => socket.destroy());
  try {
    return oneLine((await readAtMost(socket, 10_000, 'That is no name.')).toString(), 300) || UNKNOWN;
  } catch (error) {
    return codeOf(error) === 'ECONNREFUSED' ? undefined : UNKNOWN;
  }
}

export async function requireFree(display: string): Promise<void> {
  const holder = await holderOf(display);
  if (holder) throw new Error(heldBy(holder));
}

function heldBy(holder: string): string {
  return `The desktop is held by ${holder}. Try again later.`;
}
