import { randomInt } from 'node:crypto';
import net from 'node:net';

/** Below the ports that systems hand to outgoing connections, and above those that dev servers choose by default. */
const [LOWEST, HIGHEST] = [20_000, 30_000];
const TRIES = 100;

/** A port that is not `taken`, and that nothing listens on now. */
export async function freePort(taken: (port: number) => boolean): Promise<number> {
  for (let tries = 0; tries < TRIES; tries++) {
    const port = randomInt(LOWEST, HIGHEST);
    if ((await canBind(port)) && !taken(port)) return port;
  }
  throw new Error(`No port from ${LOWEST} to ${HIGHEST} is free.`);
}

function canBind(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = net.createServer((socket) => socket.destroy());
    // Where there is no loopback at all, no port is taken.
    server.on('error', (error: NodeJS.ErrnoException) => resolve(error.code !== 'EADDRINUSE'));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
