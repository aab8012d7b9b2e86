import { Duplex } from 'node:stream';
import { hostOrAttach } from '../controller/connect';
import { identityIn } from '../controller/identity';
import { tell } from './output';
import { relay } from './relay';
import { EXIT, folderOf, hostFor, interruption, knockAsAgent, type Flags } from './session';

export async function mcpServer(flags: Flags): Promise<number> {
  const identity = identityIn(process.env);
  const host = hostFor(flags, { command: 'mcp-server' });
  const reached = identity
    ? await knockAsAgent(identity, 'mcp', flags)
    : await hostOrAttach(folderOf(flags), host, 'mcp');
  if ('socket' in reached) {
    await relay(reached.socket);
    return EXIT.success;
  }
  try {
    const { controller } = reached;
    for (const { message } of controller.problems) tell(`Warning: ${message}`);
    const stdio = Duplex.from({ readable: process.stdin, writable: process.stdout });
    stdio.on('error', (error) => tell(`The MCP client is gone: ${error.message}`));
    await Promise.race([host.serveMcp(stdio, controller.clientFor({ kind: 'outsider' })), interruption()]);
    return EXIT.success;
  } finally {
    await reached.close();
  }
}
