import { Duplex } from 'node:stream';
import { hostOrAttach } from '../controller/connect';
import { identityIn } from '../controller/identity';
import { Refusal } from '../operations/refusal';
import { tell } from './output';
import { showProgress } from './progress';
import { knockAs, relay } from './relay';
import { EXIT, folderOf, hostFor, interruption, withController, type Flags } from './session';

export function serve(flags: Flags): Promise<number> {
  const interrupted = interruption();
  return withController(flags, { command: 'serve', attended: true }, async (client, connection) => {
    if (!connection.controller) throw new Refusal(`${connection.host} already holds this folder.`);
    const progress = showProgress(client, { mentionRequests: true });
    tell(`Serving ${folderOf(flags)}. Press Ctrl-C to stop.`);
    await interrupted;
    progress.dispose();
    return EXIT.success;
  });
}

export async function mcpServer(flags: Flags): Promise<number> {
  const identity = identityIn(process.env);
  const host = hostFor(flags, { command: 'mcp-server' });
  const reached = identity ? await knockAs(identity, 'mcp') : await hostOrAttach(folderOf(flags), host, 'mcp');
  if ('socket' in reached) {
    await relay(reached.socket);
    return EXIT.success;
  }
  try {
    const { controller } = reached;
    for (const { message } of controller.problems) tell(`Warning: ${message}`);
    const stdio = Duplex.from({ readable: process.stdin, writable: process.stdout });
    stdio.on('error', (error) => tell(`The MCP client is gone: ${error.message}`));
    await Promise.race([
      host.serveMcp(stdio, controller.clientFor({ kind: 'outsider' }), () => undefined),
      interruption(),
    ]);
    return EXIT.success;
  } finally {
    await reached.close();
  }
}
