import { auth, extractWWWAuthenticateParams, type OAuthClientProvider } from '@modelcontextprotocol/sdk/client/auth.js';
import type { OAuthClientInformationMixed, OAuthTokens } from '@modelcontextprotocol/sdk/shared/auth.js';
import type { McpServerDefinition } from '../../../../config/mcp';
import type { SignIn } from './account';

const ANSWER_MS = 30_000;

const timed = (input: string | URL, init?: RequestInit): Promise<Response> =>
  fetch(input, { ...init, signal: AbortSignal.timeout(ANSWER_MS) });

/** Holds what the SDK's flow produces, in memory. */
class Flow implements OAuthClientProvider {
  page: URL | undefined;
  issued: OAuthTokens | undefined;
  private verifier = '';

  constructor(
    readonly redirectUrl: string,
    public client: OAuthClientInformationMixed | undefined,
    private readonly given: { state?: string; tokens?: OAuthTokens },
  ) {}

  get clientMetadata() {
    return {
      client_name: 'Cadre',
      redirect_uris: [this.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    };
  }

  state = () => this.given.state ?? '';
  clientInformation = () => this.client;
  saveClientInformation = (client: OAuthClientInformationMixed) => void (this.client = client);
  tokens = () => this.given.tokens;
  saveTokens = (tokens: OAuthTokens) => void (this.issued = tokens);
  redirectToAuthorization = (page: URL) => void (this.page = page);
  saveCodeVerifier = (verifier: string) => void (this.verifier = verifier);
  codeVerifier = () => this.verifier;

  result(resourceMetadataUrl: URL | undefined): SignIn | undefined {
    const { client, issued: tokens, redirectUrl } = this;
    return (
      client &&
      tokens && { client, tokens, redirectUrl, resourceMetadataUrl: resourceMetadataUrl?.href, at: Date.now() }
    );
  }
}

interface Wish extends NonNullable<McpServerDefinition['oauth']> {
  redirectUrl: string;
  state: string;
}

/** Finds the server's authorization server, and gives the page on which the user signs in and what takes its code. */
export async function authorize(
  serverUrl: string,
  { redirectUrl, state, clientId, clientSecret, scope }: Wish,
): Promise<{ page: URL; exchange(code: string): Promise<SignIn> }> {
  const challenge = await challengeOf(serverUrl);
  const { resourceMetadataUrl } = challenge;
  const client = clientId === undefined ? undefined : { client_id: clientId, client_secret: clientSecret };
  const flow = new Flow(redirectUrl, client, { state });
  const options = { serverUrl, resourceMetadataUrl, scope: scope ?? challenge.scope, fetchFn: timed };
  await auth(flow, options);
  if (!flow.page || !/^https?:$/.test(flow.page.protocol)) throw new Error('It names no web page to sign in on.');
  return {
    page: flow.page,
    async exchange(authorizationCode) {
      await auth(flow, { ...options, authorizationCode });
      const result = flow.result(resourceMetadataUrl);
      if (!result) throw new Error('It gave no token.');
      return result;
    },
  };
}

/** Absent if the server will not renew it now. */
export async function refresh(serverUrl: string, stale: SignIn): Promise<SignIn | undefined> {
  const flow = new Flow(stale.redirectUrl, stale.client, { tokens: stale.tokens });
  const resourceMetadataUrl = stale.resourceMetadataUrl === undefined ? undefined : new URL(stale.resourceMetadataUrl);
  // The request that needed the token goes on to fail, and says what to do.
  await Promise.allSettled([auth(flow, { serverUrl, resourceMetadataUrl, fetchFn: timed })]);
  return flow.result(resourceMetadataUrl);
}

/** A server says where its metadata is, and which scopes it wants, when it refuses a request that has no token. */
async function challengeOf(serverUrl: string): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const ping = { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }) };
  // A server that speaks SSE takes only GET at this address.
  for (const request of [ping, { method: 'GET' }]) {
    const response = await timed(serverUrl, { ...request, headers });
    await response.body?.cancel();
    if (response.status === 401) return extractWWWAuthenticateParams(response);
  }
  return {};
}
