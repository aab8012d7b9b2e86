import net from 'node:net';
import { join } from '../../sandbox/join';
import { isRecord, sendLine } from '../../system/json';
import { readFirstLine, type Reply } from './handshake';

/** Passes a connection from a sandbox on to the controller, if it is the agent's own. Without a token it would be a person's. */
export async function relayFromSandbox(socket: net.Socket, address: string, token: string): Promise<void> {
  const greeting = await readFirstLine(socket);
  if (!isRecord(greeting) || greeting.token !== token || (greeting.speak !== 'mcp' && greeting.speak !== 'calls')) {
    const reply: Reply = { kind: 'refused', message: 'From a sandbox, only its own agent may call Cadre.' };
    sendLine(socket, reply);
    socket.end().resume();
    return;
  }
  const controller = net.connect({ path: address, allowHalfOpen: true });
  sendLine(controller, greeting);
  join(socket, controller, controller);
}
