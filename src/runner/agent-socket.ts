import { randomBytes } from 'node:crypto';
import type { RawClient } from '../controller/client';
import type { Host, McpAgent } from '../controller/host';
import { SocketServer, type Visitor } from '../controller/socket/server';
import { Refusal } from '../operations/refusal';
import type { Disposable } from '../system/disposable';

/** The socket at which a runner's agents reach Cadre's tools, as others do at a controller's. */
export class AgentSocket {
  private readonly agents = new Map<string, Visitor>();

  static async listen(host: Host): Promise<AgentSocket> {
    return new AgentSocket(await SocketServer.listen(host), host);
  }

  private constructor(
    private readonly server: SocketServer,
    { home }: Host,
  ) {
    server.served = { folder: home, visitorWith: (token) => this.agents.get(token ?? ''), leave: () => undefined };
  }

  get address(): string {
    return this.server.address;
  }

  admit(call: RawClient['call'], agent: McpAgent): Disposable & { token: string } {
    const token = randomBytes(24).toString('hex');
    const subscribe = (): never => {
      throw new Refusal('Only a person may watch the agents or answer their requests.');
    };
    this.agents.set(token, { client: { call, subscribe }, agent });
    return { token, dispose: () => void this.agents.delete(token) };
  }

  close(): Promise<void> {
    return this.server.close();
  }
}
