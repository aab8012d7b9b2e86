import { InvalidGrantError, InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { createOAuthMetadata, mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import { serveHttp } from './plugin-rig';

/**
 * An MCP server with the tool `whoami`, behind the MCP SDK's own authorization server, which checks clients, redirects and
 * PKCE. Its user agrees at once. A refresh token is good once, and every token starts with "tok-".
 */
export async function serveWithOAuth({ registers = true, pageHost = '127.0.0.1' } = {}) {
  const app = createMcpExpressApp();
  const server = await serveHttp(app);
  const url = `${server.url}/mcp`;
  const state = { access: new Set<string>(), refresh: new Set<string>(), renewals: 0, agrees: true };
  const clients = new Map<string, object>();
  const challenges = new Map<string, string>();
  const issue = () => {
    const [access_token, refresh_token] = [`tok-${randomUUID()}`, `tok-${randomUUID()}`];
    state.access.add(access_token);
    state.refresh.add(refresh_token);
    return { access_token, refresh_token, token_type: 'Bearer', expires_in: 3600 };
  };
  const provider = {
    clientsStore: {
      getClient: (id: string) => clients.get(id),
      ...(registers && { registerClient: (client) => (clients.set(client.client_id, client), client) }),
    },
    async authorize(_client, { redirectUri, state: echo, codeChallenge, resource }, response) {
      const code = randomUUID();
      challenges.set(code, codeChallenge);
      const answer = state.agrees && resource?.href === url ? { code } : { error: 'access_denied' };
      response.redirect(`${redirectUri}?${new URLSearchParams({ ...answer, state: echo })}`);
    },
    challengeForAuthorizationCode: async (_client, code: string) => challenges.get(code),
    exchangeAuthorizationCode: async () => issue(),
    async exchangeRefreshToken(_client, token: string) {
      if (!state.refresh.delete(token)) throw new InvalidGrantError('That refresh token is used up.');
      state.renewals++;
      return issue();
    },
    async verifyAccessToken(token: string) {
      if (!state.access.has(token)) throw new InvalidTokenError('That token is not valid.');
      return { token, clientId: '', scopes: [], expiresAt: Date.now() / 1000 + 60 };
    },
  };
  const options = { provider, issuerUrl: new URL(server.url), resourceServerUrl: new URL(url) };
  const authorization_endpoint = `${server.url.replace('127.0.0.1', pageHost)}/authorize`;
  app.get('/.well-known/oauth-authorization-server', (_request, response) =>
    response.json({ ...createOAuthMetadata(options), authorization_endpoint }),
  );
  app.use(mcpAuthRouter(options));
  const resourceMetadataUrl = `${server.url}/.well-known/oauth-protected-resource/mcp`;
  app.all('/mcp', requireBearerAuth({ verifier: provider, resourceMetadataUrl }), async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const mcp = new McpServer({ name: 'guarded', version: '1' });
    mcp.registerTool('whoami', {}, () => ({ content: [{ type: 'text', text: 'You are signed in.' }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined, enableJsonResponse: true });
    await mcp.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  return { url, state, clients };
}
