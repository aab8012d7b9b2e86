import type { Tool as McpTool } from '@modelcontextprotocol/sdk/types.js';
import type { McpServerDefinition } from '../../../config/mcp';
import { unlessAborted } from '../../../system/abort';
import { messageOf } from '../../../system/errors';
import { redact } from '../../../system/redact';
import type { ToolContext, ToolResult } from '../../tool';
import { inside, type Workplace } from '../../workplace';
import { endpointOf } from './endpoint';
import type { Session } from './mcp-session.lazy';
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
      this.session = await Session.open({
        endpoint,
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

  private failure(what: string, cause: unknown): Error {
    return new Error(`The MCP server "${this.name}" ${what}: ${redact(messageOf(cause))}`, { cause });
  }
}
