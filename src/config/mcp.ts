import { z } from 'zod';
import { seconds } from './code';

const texts = z.record(z.string(), z.string());

/** The keys that MCP servers have in other tools' files too. */
export const serverKeys = {
  type: z
    .enum(['stdio', 'http', 'streamable-http', 'streamableHttp', 'sse'])
    .optional()
    .describe(
      'How Cadre talks to the server. By default a `command` uses `stdio`, and a `url` is tried as `http` and then as `sse`.',
    ),
  command: z.string().min(1).optional().describe('The program to start. No shell is involved.'),
  args: z.array(z.string()).optional().describe("The program's arguments."),
  env: texts.optional().describe('Variables that are added to your environment.'),
  envFile: z.string().optional().describe('A file of `NAME=value` lines, added before `env`.'),
  cwd: z.string().optional().describe('The folder in which the program starts, relative to the workspace folder.'),
  url: z.string().min(1).optional().describe('The address of a server that speaks HTTP.'),
  headers: texts.optional().describe('The headers of each request to that address.'),
  oauth: z
    .object({
      clientId: z.string().optional(),
      clientSecret: z.string().optional(),
      callbackPort: z.int().min(1).max(65_535).optional(),
      scope: z.string().optional(),
    })
    .optional()
    .describe(
      'Your own OAuth app, for a server where Cadre cannot register itself: `clientId`, `clientSecret`, `callbackPort` and `scope`.',
    ),
  description: z.string().optional().describe('What the server is for. The model reads this.'),
  enable: z.boolean().optional().describe('Set this to false to turn the server off.'),
};

export const mcpServer = z.strictObject({
  ...serverKeys,
  timeout: seconds
    .optional()
    .describe('How many seconds the server may take to start, or stay silent in a call. Default: 60.'),
});
/** `isLiteral`: it comes from another program, which has filled in its variables already. */
export type McpServerDefinition = z.infer<typeof mcpServer> & { isLiteral?: boolean };

const linkReader = z.strictObject({
  maxBytes: z
    .int()
    .min(1)
    .optional()
    .describe('The largest download in bytes, after decompression. Default: 20000000.'),
  timeoutSeconds: seconds
    .optional()
    .describe('How many seconds the download may take. The conversion to text may take as long again. Default: 30.'),
  maxCharacters: z
    .int()
    .min(200)
    .optional()
    .describe('How many characters the model reads at once. It can ask for the rest. Default: 30000.'),
});

/** The settings `mcp.*`, and the MCP plugin's options. */
export const mcpSettings = z.strictObject({
  servers: z
    .record(z.string(), mcpServer)
    .optional()
    .describe(
      'MCP servers by name, each with a `command` or a `url`. Cadre replaces `${NAME}` in a value with that environment variable.',
    ),
  folderServers: z
    .boolean()
    .optional()
    .describe("Offer the servers of a trusted folder's `.mcp.json` and `.vscode/mcp.json`. Default: true."),
  share: z
    .array(z.string())
    .optional()
    .describe('The names of the servers that ACP agents such as Claude Code get too.'),
  waitSeconds: z
    .number()
    .min(0)
    .max(600)
    .optional()
    .describe('How many seconds the first request waits for servers to start. Slower ones join later. Default: 10.'),
  search: z
    .strictObject({ server: z.string(), tool: z.string(), argument: z.string().optional() })
    .optional()
    .describe(
      'Gives the built-in agent a `Search` tool through one of `mcp.servers`. Name the `server`, its `tool`, and the `argument` that takes the query.',
    ),
  googleMcpUrl: z
    .string()
    .optional()
    .describe(
      'Gives the built-in agent a `Search` tool through the MCP server at this address, which must have the tool `google_search`.',
    ),
  googleApiKey: z.string().optional().describe('The Serper key for `mcp.googleMcpUrl`, such as `${SERPER_API_KEY}`.'),
  tavilyApiKey: z
    .string()
    .optional()
    .describe('Gives the built-in agent a `Search` tool through Tavily with this key, such as `${TAVILY_API_KEY}`.'),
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
