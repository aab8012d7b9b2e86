import type net from 'node:net';
import type { Identity } from '../controller/identity';
import { knock, type Admitted, type Visit } from '../controller/socket/handshake';
import { Refusal } from '../operations/refusal';

/**
 * A command that an agent runs only attaches to a controller. It never starts one, or falls back to a person's rights.
 */
export async function knockAs({ socket, token }: Identity, speak: Visit['speak']): Promise<Admitted> {
  const answer = socket === '' ? undefined : await knock(socket, { speak, token });
  if (answer?.kind === 'welcome') return answer;
  throw new Refusal(answer?.kind === 'refused' ? answer.message : 'The Cadre that started this agent has ended.');
}

/** Joins standard input and output to the socket until the host hangs up. */
export function relay(socket: net.Socket): Promise<void> {
  process.stdin.pipe(socket).pipe(process.stdout, { end: false });
  process.stdout.on('error', () => socket.destroy());
  return new Promise((resolve) => socket.once('close', () => process.stdout.write('', () => resolve())));
}
