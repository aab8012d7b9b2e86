import { z } from 'zod';
import type { McpOptions, McpServerDefinition } from '../../../config/mcp';
import { settlesWithin, unlessAborted } from '../../../system/abort';
import { messageOf } from '../../../system/errors';
import { oneLine } from '../../../system/excerpt';
import type { PluginAgent } from '../../plugin';
import { defineTool, type Tool } from '../../tool';
import { requirePermission } from '../consent';
import { folderServers, type FolderServer } from './folder-servers';
import { Server } from './server';
import { toolsOf } from './server-tools';

const WAIT_SECONDS = 10;

/** The servers whose tools one agent has: the user's own, and those of the folder that a person has allowed. */
export class Servers {
  private readonly running = new Map<string, Server>();
  /** For each running server of the folder, the consent that it runs under. */
  private readonly consents = new Map<string, string>();
  private offers: FolderServer[] = [];
  private firstStarts: Promise<unknown>[] = [];
  private closed = false;

  constructor(
    private readonly agent: PluginAgent,
    private readonly options: McpOptions,
  ) {
    for (const [name, definition] of Object.entries(options.servers ?? {})) {
      if (definition.enable !== false) this.firstStarts.push(this.start(this.add(name, definition)));
    }
  }

  get all(): Server[] {
    return [...this.running.values()];
  }

  get tools(): Tool[] {
    const offered = this.offers.filter(({ name }) => !this.running.get(name)?.started);
    const tools = this.all.flatMap((server) => toolsOf(server, this.agent.workplace));
    return offered.length > 0 ? [...tools, this.connectTool(offered)] : tools;
  }

  /** Before each prompt. Only a server's first start is waited for, so one that hangs delays one prompt at most. */
  async refresh(signal: AbortSignal): Promise<void> {
    const { workplace } = this.agent;
    this.offers = await folderServers(workplace, this.options, (message) => this.agent.warn(message));
    for (const [name, consent] of this.consents) {
      if (this.offers.some((offer) => offer.consent === consent)) continue;
      await this.running.get(name)?.close();
      this.running.delete(name);
      this.consents.delete(name);
    }
    for (const server of this.all.filter(({ started }) => !started)) {
      // One that only wanted a sign-in answers at once, and the user may have given that just now.
      if (server.needsSignIn) this.firstStarts.push(this.start(server));
      else void this.start(server);
    }

    const granted = workplace.workspace?.grants().flatMap((grant) => (grant.kind === 'tool' ? grant.name : [])) ?? [];
    for (const offer of this.offers) {
      if (this.running.has(offer.name) || !granted.includes(offer.consent)) continue;
      // This asks nobody, but an agent under `reject` is still refused.
      const { allowed } = await workplace.askPermission({ ...offer.question, losesReason: true }, signal);
      if (allowed) this.firstStarts.push(this.start(this.admit(offer)));
    }
    const ms = (this.options.waitSeconds ?? WAIT_SECONDS) * 1000;
    await settlesWithin(Promise.all(this.firstStarts.splice(0)), ms, signal);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.all.map((server) => server.close()));
  }

  private add(name: string, definition: McpServerDefinition): Server {
    if (this.closed) throw new Error('The agent has ended.');
    const server = new Server(name, definition, this.agent.workplace);
    this.running.set(name, server);
    return server;
  }

  private admit({ name, definition, consent }: FolderServer): Server {
    this.consents.set(name, consent);
    return this.add(name, definition);
  }

  private async start(server: Server): Promise<void> {
    try {
      await server.connect();
    } catch (error) {
      if (!this.closed) this.agent.warn(messageOf(error));
    }
  }

  private connectTool(offered: FolderServer[]): Tool {
    const list = offered.map(({ name, definition: { description } }) =>
      description ? `${name} (${oneLine(description, 200)})` : name,
    );
    return defineTool({
      name: 'connect_mcp_server',
      description: `Start one of this repository's MCP servers to get its tools. The user is asked. Servers: ${list.join(', ')}.`,
      parameters: z.object({ name: z.string() }),
      card: ({ name }) => ({ title: `Connect to the MCP server "${name}"` }),
      execute: async ({ name }, { signal }) => {
        const { workplace } = this.agent;
        const offer = offered.find((each) => each.name === name);
        if (!offer) throw new Error(`There is no such server. Servers: ${list.join(', ')}.`);
        if (!this.running.has(name)) await requirePermission(workplace, offer.question, signal);
        const server = this.running.get(name) ?? this.admit(offer);
        await unlessAborted(server.connect(), signal);
        signal.throwIfAborted();
        return `Connected. New tools: ${
          toolsOf(server, workplace)
            .map((tool) => tool.name)
            .join(', ') || 'none'
        }.`;
      },
    });
  }
}
