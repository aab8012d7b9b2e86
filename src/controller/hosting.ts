import { stateDirOf } from '../store/layout';
import { Deferred } from '../system/deferred';
import { messageOf } from '../system/errors';
import { Controller } from './controller';
import type { Host } from './host';
import { latestClaim, succeed } from './ownership';
import type { Dismissal, Visit } from './socket/handshake';
import type { SocketServer, Visitor } from './socket/server';

/** This process's hold on a folder. */
export interface Hosted {
  kind: 'hosted';
  controller: Controller;
  /** Resolves once it has let go because another process asked it to. */
  left: Promise<void>;
  isMoving: () => boolean;
  close: () => Promise<void>;
}

/** Opens the controller of a folder that `server` has just been given. */
export async function startHosting(folder: string, host: Host, server: SocketServer): Promise<Hosted> {
  const stateDir = stateDirOf(host.home, folder);
  const controller = await Controller.open(folder, host, server.address);
  const bridge = await host.bridge?.(controller.clientFor({ kind: 'person' }), folder);
  const left = new Deferred();
  let moving = false;
  let closed: Promise<void> | undefined;

  // The socket goes last: until then the folder is ours, and no successor can write the journal.
  async function stopHosting({ resume, successor }: Partial<Dismissal> = {}): Promise<void> {
    server.served = undefined;
    moving = resume === true;
    try {
      if (moving) server.announceMove();
      // The controller must close even if one of these fails, as a write does on a full disk.
      await Promise.allSettled([bridge?.close(), resume !== undefined && controller.handover.announce(resume)]);
      await controller.close();
      // Because this process names its successor, a window that is also waiting cannot take the folder first.
      if (successor !== undefined)
        await succeed(stateDir, { generation: (await latestClaim(stateDir)).generation }, successor);
    } finally {
      await server.close();
    }
  }

  function leave(dismissal: Dismissal): void {
    (closed ??= stopHosting(dismissal))
      .catch((error: unknown) => host.log(messageOf(error)))
      .finally(() => left.resolve());
  }

  if (host.runsAgents) server.served = { folder, leave, visitorWith: (...visit) => visitorOf(controller, ...visit) };
  return {
    kind: 'hosted',
    controller,
    left: left.promise,
    isMoving: () => moving,
    close: () => (closed ??= stopHosting()),
  };
}

function visitorOf(controller: Controller, token: string | undefined, speak: Visit['speak']): Visitor | undefined {
  if (token === undefined) return { client: controller.clientFor({ kind: speak === 'mcp' ? 'outsider' : 'person' }) };
  const member = controller.org.memberWithToken(token);
  return (
    member && {
      client: controller.clientFor({ kind: 'agent', key: member.agent.key }),
      agent: {
        tools: () => controller.toolsOf(member.agent.key),
        onListed: () => member.session.mcpConnected(),
      },
    }
  );
}
