import type { Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import type { McpServerDefinition } from '../../../config/mcp';
import { unlessAborted } from '../../../system/abort';
import { messageOf } from '../../../system/errors';
import { redact } from '../../../system/redact';
import { quoteCommand } from '../../../system/shell-line';
import type { ToolContext, ToolResult } from '../../tool';
import { inside, type Workplace } from '../../workplace';
import { endpointOf } from './endpoint';
import type { Session } from './mcp-session.lazy';
import { accountFor, type Account } from './oauth/account';
import { resultOf } from './result';
import { surroundingsOf } from './variables';

const DEFAULT_SECONDS = 60;

/** One MCP server, which is connected again whenever it is needed and the last connection has gone. */
export class Server {
  /** As last listed. They stay while it is down, since a call brings it back. */
  tools: readonly McpTool[] = [];
  instructions: string | undefined;
  /** Whether it has ever answered. */
  started = false;
  /** It has turned its last request away, and a sign-in would help. */
  needsSignIn = false;
  private session: Session | undefined;
  private connecting: Promise<Session> | undefined;
  private readonly lifetime = new AbortController();

  constructor(
    readonly name: string,
    readonly definition: McpServerDefinition,
    private readonly workplace: Workplace,
  ) {}

  connect(): Promise<Session> {
    return (this.connecting ??= this.currentSession().finally(() => (this.connecting = undefined)));
  }

  /** A call that may have reached the server is never repeated. */
  async call(tool: string, input: Record<string, unknown>, context: ToolContext): Promise<ToolResult> {
    const { signal } = context;
    for (let attempt = 0; attempt < 2; attempt++) {
      const session = await unlessAborted(this.connect(), signal);
      signal.throwIfAborted();
      const result = await session
        ?.call(tool, input, { signal, onProgress: () => context.output('') })
        .catch((cause: unknown) => {
          throw this.failure('failed', cause);
        });
      if (result) return resultOf(result);
    }
    throw this.failure('failed', 'It forgets each session at once.');
  }

  async close(): Promise<void> {
    this.lifetime.abort();
    await Promise.allSettled([this.connecting]);
    await this.session?.close();
  }

  private async currentSession(): Promise<Session> {
    if (this.session && (await this.session.isOpen())) return this.session;
    const { definition, workplace } = this;
    const { signal } = this.lifetime;
    try {
      await this.session?.close();
      const endpoint = endpointOf(definition, surroundingsOf(workplace));
      const { Session } = await import('./mcp-session.lazy');
      signal.throwIfAborted();
      const seconds = definition.timeout ?? DEFAULT_SECONDS;
      const account = endpoint.kind === 'stdio' ? undefined : accountFor(endpoint, workplace.secrets);
      this.needsSignIn = false;
      this.session = await Session.open({
        endpoint,
        fetch: account && ((input, init) => this.request(account, input, init)),
        workplace: inside(workplace),
        seconds,
        signal,
        onTools: (tools) => (this.tools = tools),
      });
    } catch (cause) {
      throw this.failure('could not start', cause);
    }
    this.started = true;
    this.instructions = this.session.instructions;
    return this.session;
  }

  private async request(account: Account, input: string | URL, init?: RequestInit): Promise<Response> {
    const response = await account.fetch(input, init);
    const challenge = response.headers.get('www-authenticate') ?? '';
    // A server that takes a key in a header of its own sends no challenge.
    const wantsToken = /bearer/i.test(challenge) || Object.keys(this.definition.headers ?? {}).length === 0;
    this.needsSignIn = response.status === 401 ? wantsToken : challenge.includes('insufficient_scope');
    return response;
  }

  private failure(what: string, cause: unknown): Error {
    if (this.needsSignIn) return new Error(signInAdvice(this.name), { cause });
    return new Error(`The MCP server "${this.name}" ${what}: ${redact(messageOf(cause))}`, { cause });
  }
}

function signInAdvice(name: string): string {
  const command = quoteCommand(['cadre', 'mcp', 'login', name]);
  return `The MCP server "${name}" needs you to sign in. Run "Cadre: Sign In to MCP Server" in VS Code, or: ${command}`;
}
