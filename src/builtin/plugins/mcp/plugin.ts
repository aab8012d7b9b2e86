import { mergeMcp, type McpOptions, type McpServerDefinition } from '../../../config/mcp';
import { AgentPlugin } from '../../plugin';
import type { Tool } from '../../tool';
import { LinkReader } from './link-reader';
import { environmentSection, MCP_ENVIRONMENT } from './prompt';
import { Servers } from './servers';
import { Services } from './services';

export { MCP_ENVIRONMENT };

export interface McpPluginOptions extends McpOptions {
  /** `servers`, as a list. */
  mcpServers?: readonly (McpServerDefinition & { name: string })[];
}

/** Searching, reading links, and the tools of MCP servers. */
export class McpPlugin extends AgentPlugin {
  readonly name = 'mcp';
  override environmentSection = MCP_ENVIRONMENT;
  override usageExamples = [{ name: 'LinkReader', arguments: { url: 'https://example.com/docs' } }];
  private readonly options: McpOptions;
  private parts: { servers: Servers; services: Services; reader: LinkReader } | undefined;

  constructor({ mcpServers = [], ...options }: McpPluginOptions = {}) {
    super();
    const servers = Object.fromEntries(mcpServers.map(({ name, ...definition }) => [name, definition]));
    this.options = mergeMcp({ servers }, options);
  }

  /** Servers start in the background. */
  override initialize(): void {
    const { agent, options } = this;
    const servers = new Servers(agent, options);
    const searchServer = servers.all.find(({ name }) => name === options.search?.server);
    if (options.search && !searchServer) {
      agent.warn(`mcp.search names "${options.search.server}", which is not an enabled server of mcp.servers.`);
    }
    const services = new Services(agent.workplace, options, searchServer);
    this.parts = { servers, services, reader: new LinkReader(agent.workplace, options, services.linkReader) };
    this.describe();
  }

  override async onAgentLoopStart(_id: string, signal: AbortSignal): Promise<void> {
    await this.parts?.servers.refresh(signal);
  }

  override onEachAgentLoopStart(): void {
    this.describe();
  }

  override getTools(): Tool[] {
    if (!this.parts) return [];
    const { servers, services, reader } = this.parts;
    return [services.search, reader.tool, ...servers.tools].filter((tool) => tool !== undefined);
  }

  override async dispose(): Promise<void> {
    const { parts } = this;
    this.parts = undefined;
    await Promise.all([parts?.servers.close(), parts?.services.close()]);
  }

  private describe(): void {
    const { parts } = this;
    if (parts) this.environmentSection = environmentSection(parts.services.search !== undefined, parts.servers.all);
  }
}

export function mcpPluginBuilder(options?: McpPluginOptions): McpPlugin {
  return new McpPlugin(options);
}
