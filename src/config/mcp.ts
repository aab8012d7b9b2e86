import { z } from 'zod';
import { seconds } from './code';

const texts = z.record(z.string(), z.string());

/** The keys that MCP servers have in other tools' files too. */
export const serverKeys = {
  type: z
    .enum(['stdio', 'http', 'streamable-http', 'streamableHttp', 'sse'])
    .optional()
    .describe('Default: `stdio` with a `command`; with a `url`, `http` and then `sse`.'),
  command: z.string().min(1).optional().describe('The program to start. No shell is involved.'),
  args: z.array(z.string()).optional(),
  env: texts.optional().describe("Added to the user's environment."),
  envFile: z.string().optional().describe('A file of `NAME=value` lines, added before `env`.'),
  cwd: z.string().optional().describe('Relative to the workspace folder.'),
  url: z.string().min(1).optional(),
  headers: texts.optional(),
  oauth: z
    .object({
      clientId: z.string().optional(),
      clientSecret: z.string().optional(),
      callbackPort: z.int().min(1).max(65_535).optional(),
      scope: z.string().optional(),
    })
    .optional()
    .describe('For signing in where clients cannot register by themselves: the app that you have registered.'),
  description: z.string().optional().describe('What it is for. The model reads this.'),
  enable: z.boolean().optional().describe('Default: true.'),
};

export const mcpServer = z.strictObject({
  ...serverKeys,
  timeout: seconds.optional().describe('Seconds that it may take to start, or stay silent in a call. Default: 60.'),
});
/** `isLiteral`: it comes from another program, which has filled in its variables already. */
export type McpServerDefinition = z.infer<typeof mcpServer> & { isLiteral?: boolean };

const linkReader = z.strictObject({
  maxBytes: z.int().min(1).optional().describe('The largest download. Default: 20000000.'),
  timeoutSeconds: seconds.optional().describe('How long downloading may take, and converting again. Default: 30.'),
  maxCharacters: z.int().min(200).optional().describe('How much the model reads at once. Default: 30000.'),
});

/** The settings `mcp.*`, and the MCP plugin's options. */
export const mcpSettings = z.strictObject({
  servers: z
    .record(z.string(), mcpServer)
    .optional()
    .describe('MCP servers by name, each with a `command` or a `url`. `${NAME}` in a value is that variable.'),
  folderServers: z
    .boolean()
    .optional()
    .describe("Offer the servers of a trusted folder's `.mcp.json` and `.vscode/mcp.json`. Default: true."),
  share: z.array(z.string()).optional().describe('The servers, by name, that ACP agents such as Claude Code get too.'),
  waitSeconds: z
    .number()
    .min(0)
    .max(600)
    .optional()
    .describe('How long the first request waits for servers to start. Slower ones join later. Default: 10.'),
  search: z
    .strictObject({ server: z.string(), tool: z.string(), argument: z.string().optional() })
    .optional()
    .describe('`Search` through one of `mcp.servers`: its `server`, `tool`, and the `argument` for the query.'),
  googleMcpUrl: z.string().optional().describe('`Search` through an MCP server that has the tool `google_search`.'),
  googleApiKey: z.string().optional().describe('The Serper key for `mcp.googleMcpUrl`, such as `${SERPER_API_KEY}`.'),
  tavilyApiKey: z.string().optional().describe('`Search` through Tavily with this key, such as `${TAVILY_API_KEY}`.'),
  tavilyMcpUrl: z.string().optional().describe("The MCP server that `mcp.tavilyApiKey` is for. Default: Tavily's own."),
  linkReaderMcpUrl: z
    .string()
    .optional()
    .describe('An MCP server whose tool `text_browser_view` reads links. Default: Cadre reads them itself.'),
  linkReaderApiKey: z.string().optional().describe('The key for `mcp.linkReaderMcpUrl`.'),
  linkReader: linkReader.optional().describe('Limits of `LinkReader`: `maxBytes`, `timeoutSeconds`, `maxCharacters`.'),
  privateHosts: z
    .array(z.string())
    .optional()
    .describe('Private hosts that `LinkReader` treats as public ones, such as `localhost:3000` or `wiki.internal`.'),
});
export type McpOptions = z.infer<typeof mcpSettings>;
export const DEFAULT_MCP: McpOptions = {};

/** With the servers that an editor has passed to `cadre acp`, which every kind of agent gets. */
export function withEditorServers(options: McpOptions, given: McpOptions['servers']): McpOptions {
  if (!given) return options;
  const servers = Object.entries(given).map(([name, server]) => [name, { ...server, isLiteral: true }] as const);
  const share = [...(options.share ?? []), ...Object.keys(given)];
  return mergeMcp(options, { servers: Object.fromEntries(servers), share });
}

/** Servers add up. */
export function mergeMcp(base: McpOptions, over: McpOptions = {}): McpOptions {
  return { ...base, ...over, ...(base.servers && { servers: { ...base.servers, ...over.servers } }) };
}
