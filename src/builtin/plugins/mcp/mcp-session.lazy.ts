import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SseError, SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CallToolResultSchema,
  ListRootsRequestSchema,
  ListToolsResultSchema,
  McpError,
  ToolListChangedNotificationSchema,
  type CallToolResult,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { version } from '../../../../package.json';
import { onAbort, settlesWithin } from '../../../system/abort';
import { codeOf, messageOf } from '../../../system/errors';
import { oneLine } from '../../../system/excerpt';
import { networkFailureOf } from '../../../system/network-failure';
import type { Workplace } from '../../workplace';
import { ChildTransport } from './child-transport';
import type { Endpoint } from './endpoint';

const MOST_PAGES = 100;
const GOODBYE_MS = 1000;
const REQUEST_TIMEOUT = -32001;

export interface SessionOptions {
  endpoint: Endpoint;
  workplace: Workplace;
  seconds: number;
  /** Aborts the start. */
  signal: AbortSignal;
  onTools(tools: Tool[]): void;
}

/** One connection to one server. Once it has closed, it stays closed. */
export class Session {
  private readonly client = new Client({ name: 'cadre', version }, { capabilities: { roots: {} } });
  private closed = false;
  private checking: Promise<void> | undefined;
  private listing: Promise<unknown> = Promise.resolve();

  static async open(options: SessionOptions): Promise<Session> {
    const { endpoint, workplace } = options;
    if (endpoint.kind === 'stdio') {
      const { command, args, cwd, env } = endpoint;
      const child = await workplace
        .spawn({ command, args, cwd, env: { ...workplace.env, ...env } })
        .catch((cause: unknown) => {
          if (codeOf(cause) !== 'ENOENT') throw cause;
          throw new Error(`Its command "${command}" was not found, or its folder ${cwd} does not exist.`, { cause });
        });
      return new Session(new ChildTransport(child), options).start();
    }
    const [url, settings] = [new URL(endpoint.url), { requestInit: { headers: endpoint.headers } }];
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- many servers still speak nothing else.
    const overSse = (): Promise<Session> => new Session(new SSEClientTransport(url, settings), options).start();
    if (endpoint.kind === 'sse') return overSse();
    return new Session(new StreamableHTTPClientTransport(url, settings), options).start().catch((error: unknown) => {
      if (endpoint.kind === 'http' || !(error instanceof Error) || !hasStatus(error.cause, 400, 404, 405)) throw error;
      return overSse();
    });
  }

  private constructor(
    private readonly transport: Transport,
    private readonly options: SessionOptions,
  ) {
    const { client } = this;
    const { cwd } = options.workplace;
    client.onclose = () => (this.closed = true);
    client.setRequestHandler(ListRootsRequestSchema, () => ({
      roots: [{ uri: pathToFileURL(cwd).href, name: path.basename(cwd) }],
    }));
    client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.list());
  }

  get instructions(): string | undefined {
    return this.client.getInstructions();
  }

  async isOpen(): Promise<boolean> {
    await this.checking;
    return !this.closed;
  }

  /** Undefined if the server no longer knows this session, and so has done nothing. */
  async call(
    name: string,
    input: Record<string, unknown>,
    { signal, onProgress }: { signal: AbortSignal; onProgress: () => void },
  ): Promise<CallToolResult | undefined> {
    // The SDK never stops listening to a signal, and would cancel calls that are long over.
    const own = new AbortController();
    const stopListening = onAbort(signal, () => own.abort(signal.reason));
    const limits = { signal: own.signal, timeout: this.ms, resetTimeoutOnProgress: true, onprogress: onProgress };
    try {
      const request = { method: 'tools/call', params: { name, arguments: input } };
      const result = await this.client.request(request, CallToolResultSchema, limits);
      // A call that changed the tools is followed by a request that should have them.
      await this.listing;
      return result;
    } catch (cause) {
      signal.throwIfAborted();
      if (!this.transport.sessionId || !hasStatus(cause, 404)) throw new Error(this.explain(cause), { cause });
      await this.close();
      return undefined;
    } finally {
      stopListening();
    }
  }

  async close(): Promise<void> {
    const { transport } = this;
    this.client.onerror = undefined;
    if (!this.closed && transport instanceof StreamableHTTPClientTransport)
      await settlesWithin(transport.terminateSession(), GOODBYE_MS);
    this.closed = true;
    await transport.close();
  }

  private get ms(): number {
    return this.options.seconds * 1000;
  }

  private async start(): Promise<this> {
    const { signal } = this.options;
    const starting = this.client.connect(this.transport, { timeout: this.ms }).then(() => this.list());
    try {
      // The SDK puts no limit on the wait for an SSE server's first event.
      if (!(await settlesWithin(starting, this.ms, signal))) throw new McpError(REQUEST_TIMEOUT, 'No answer');
      await starting;
    } catch (cause) {
      const message = this.explain(cause);
      await this.close();
      throw new Error(message, { cause });
    }
    this.client.onerror = (error) => this.check(error);
    return this;
  }

  /** Over HTTP, an error may mean that the server has gone, or only that it has no stream of events. */
  private check(error: Error): void {
    if (this.transport instanceof ChildTransport || this.closed) return;
    // The SDK would open another stream, and with it a session that was never initialised.
    const answers = error instanceof SseError ? Promise.resolve(false) : this.checking ? undefined : this.answersPing();
    if (!answers) return;
    this.checking = answers.then(async (alive) => {
      if (!alive) await this.transport.close();
      this.checking = undefined;
    });
  }

  private answersPing(): Promise<boolean> {
    return this.client.ping({ timeout: this.ms }).then(
      () => true,
      (error: unknown) => error instanceof McpError && error.code !== REQUEST_TIMEOUT,
    );
  }

  /** One listing at a time, so that an older one cannot overwrite a newer. */
  private list(): Promise<void> {
    const listed = this.listing.then(async () => this.options.onTools(await this.allPages()));
    this.listing = Promise.allSettled([listed]);
    return listed;
  }

  /** Not `listTools`, which fails as a whole on one output schema that it cannot compile. */
  private async allPages(): Promise<Tool[]> {
    if (!this.client.getServerCapabilities()?.tools) return [];
    const tools: Tool[] = [];
    let cursor: string | undefined;
    for (let pages = 0; pages < MOST_PAGES; pages++) {
      const request = { method: 'tools/list', params: { cursor } };
      const page = await this.client.request(request, ListToolsResultSchema, { timeout: this.ms });
      tools.push(...page.tools);
      cursor = page.nextCursor;
      if (!cursor) return tools;
    }
    throw new Error(`Its list of tools has not ended after ${MOST_PAGES} pages.`);
  }

  private explain(error: unknown): string {
    if (this.transport instanceof ChildTransport && this.transport.failure) return this.transport.failure;
    if (error instanceof McpError && error.code === REQUEST_TIMEOUT)
      return `It did not answer in ${this.options.seconds} seconds. Its "timeout" sets that.`;
    if (hasStatus(error, 401, 403)) return 'It refused the credentials. Give it a valid key in its "headers".';
    const unreachable = error instanceof McpError ? undefined : networkFailureOf(error);
    if (unreachable) return `It could not be reached, because ${unreachable}.`;
    const cause = error instanceof Error && error.cause ? ` (${codeOf(error.cause) ?? messageOf(error.cause)})` : '';
    return oneLine(messageOf(error) + cause, 2000);
  }
}

function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return (error instanceof StreamableHTTPError || error instanceof SseError) && statuses.includes(error.code ?? 0);
}
