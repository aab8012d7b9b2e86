import { z } from 'zod';
import type { McpOptions } from '../../../config/mcp';
import { messageOf } from '../../../system/errors';
import { oneLine } from '../../../system/excerpt';
import { defineTool, type Tool, type ToolContext, type ToolResult } from '../../tool';
import type { Workplace } from '../../workplace';
import { requirePermission } from '../consent';
import { MAX_OUTPUT } from './result';
import { Server } from './server';

const TAVILY_URL = 'https://mcp.tavily.com/mcp';

type Searcher = (query: string, context: ToolContext) => Promise<ToolResult>;

/** The servers behind `Search` and `LinkReader`. Each is connected at its first use, and its own tools are not shown. */
export class Services {
  readonly linkReader: Server | undefined;
  private readonly own: Server[] = [];
  private readonly searchers: Searcher[] = [];

  constructor(
    private readonly workplace: Workplace,
    options: McpOptions,
    /** The server that `options.search` names. */
    named: Server | undefined,
  ) {
    const { search, googleMcpUrl, googleApiKey, tavilyApiKey, tavilyMcpUrl, linkReaderMcpUrl, linkReaderApiKey } =
      options;
    if (search && named) {
      this.searchers.push((query, context) =>
        named.call(search.tool, { [search.argument ?? 'query']: query }, context),
      );
    }
    if (googleMcpUrl) {
      const google = this.add('Google', googleMcpUrl, 'x-serper-api-key', googleApiKey);
      this.searchers.push((q, context) => google.call('google_search', { q }, context));
    }
    if (tavilyApiKey) {
      const tavily = this.add('Tavily', tavilyMcpUrl || TAVILY_URL, 'authorization', `Bearer ${tavilyApiKey}`);
      this.searchers.push((query, context) => tavily.call('tavily_search', { query }, context));
    }
    if (linkReaderMcpUrl)
      this.linkReader = this.add('LinkReader', linkReaderMcpUrl, 'x-text-browser-ak', linkReaderApiKey);
  }

  /** Absent when no service is set up. */
  get search(): Tool | undefined {
    if (this.searchers.length === 0) return undefined;
    const titleOf = (query: string): string => `Search the web for "${oneLine(query, 200)}"`;
    return defineTool({
      name: 'Search',
      description: 'Search the web. Gives titles, addresses and excerpts.',
      parameters: z.object({ query: z.string().trim().min(1).describe('A few specific words.') }),
      maxOutput: MAX_OUTPUT,
      card: ({ query }) => ({ title: titleOf(query), kind: 'search' }),
      execute: async ({ query }, context) => {
        const question = {
          title: 'Search the web',
          action: { kind: 'tool', name: 'Search' },
          detail: query,
          toolKind: 'search',
        } as const;
        await requirePermission(this.workplace, question, context.signal);
        return this.firstAnswer(query, context);
      },
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.own.map((server) => server.close()));
  }

  private add(name: string, url: string, header: string, key: string | undefined): Server {
    // It takes a key, and has no name under which the user could sign in.
    const workplace = { ...this.workplace, secrets: undefined };
    const server = new Server(name, { url, headers: key ? { [header]: key } : {} }, workplace);
    this.own.push(server);
    return server;
  }

  private async firstAnswer(query: string, context: ToolContext): Promise<ToolResult> {
    const failures: string[] = [];
    for (const searcher of this.searchers) {
      const result = await searcher(query, context).catch((error: unknown) => ({
        text: messageOf(error),
        isError: true,
      }));
      context.signal.throwIfAborted();
      if (!result.isError) return result;
      failures.push(result.text);
    }
    return { text: failures.join('\n'), isError: true };
  }
}
