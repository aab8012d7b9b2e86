import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  agent,
  PROTOCOL_VERSION,
  RequestError,
  type AgentConnection,
  type ContentBlock,
  type LoadSessionRequest,
  type NewSessionRequest,
  type PromptRequest,
  type PromptResponse,
  type Stream,
} from '@agentclientprotocol/sdk';
import { version } from '../../../package.json';
import type { Attachment } from '../../chat/mail';
import type { McpServerDefinition } from '../../config/mcp';
import type { AcpSession } from '../../controller/acp-sessions';
import type { Client } from '../../controller/client';
import { Refusal } from '../../operations/refusal';
import { messageOf } from '../../system/errors';
import { fenced } from '../../system/excerpt';
import { redact } from '../../system/redact';
import { promptAgent, replayAgent } from './agent-session';
import { threadOf, type Channel, type Prompt } from './channel';
import { definitionsOf } from './editor-servers';
import { promptTeam, replayTeam } from './team-session';

const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
const NOT_FOUND = -32002;

export interface AcpOptions {
  /** The controller of a session's working directory. */
  open(cwd: string): Client;
  /** What a new session talks to. */
  describe(id: string, cadre: Client, cwd: string): Promise<AcpSession>;
  log: (message: string) => void;
}

/** Cadre as an ACP agent. It is a client of each session's controller, and keeps nothing of its own. */
export class AcpServer {
  private readonly connection: AgentConnection;
  private readonly sessions = new Map<string, { cadre: Client; servers: Record<string, McpServerDefinition> }>();
  private canAsk: Channel['canAsk'];
  private readonly prompts = new Map<string, AbortController>();

  constructor(
    stream: Stream,
    private readonly options: AcpOptions,
  ) {
    this.connection = agent({ name: 'cadre' })
      .onRequest('initialize', ({ params }) => {
        this.canAsk = params.clientCapabilities?.elicitation;
        return {
          protocolVersion: PROTOCOL_VERSION,
          agentInfo: { name: 'cadre', title: 'Cadre', version },
          agentCapabilities: {
            loadSession: true,
            promptCapabilities: { embeddedContext: true },
            mcpCapabilities: { http: true, sse: true },
          },
          authMethods: [],
        };
      })
      .onRequest('session/new', ({ params }) => worded(this.create(params)))
      .onRequest('session/load', ({ params }) => worded(this.load(params)))
      .onRequest('session/prompt', ({ params, signal }) => worded(this.prompt(params, signal)))
      .onNotification('session/cancel', ({ params }) => this.prompts.get(params.sessionId)?.abort())
      .connect(stream);
  }

  get closed(): Promise<void> {
    return this.connection.closed;
  }

  private async create({ cwd, mcpServers }: NewSessionRequest): Promise<{ sessionId: string }> {
    const cadre = this.open(cwd);
    const session = await this.options.describe(randomUUID(), cadre, cwd);
    await cadre.call('save_acp_session', { session });
    this.sessions.set(session.id, { cadre, servers: definitionsOf(mcpServers) });
    return { sessionId: session.id };
  }

  private async load({ sessionId: id, cwd, mcpServers }: LoadSessionRequest): Promise<object> {
    const cadre = this.open(cwd);
    await this.within(id, cadre, (channel, session) =>
      session.kind === 'team' ? replayTeam(channel, session) : replayAgent(channel, session),
    );
    this.sessions.set(id, { cadre, servers: definitionsOf(mcpServers) });
    return {};
  }

  private async prompt({ sessionId, prompt: blocks }: PromptRequest, request: AbortSignal): Promise<PromptResponse> {
    const { cadre, servers = {} } = this.sessions.get(sessionId) ?? {};
    if (!cadre) throw new RequestError(NOT_FOUND, `The session ${sessionId} is not open. Load it, or start a new one.`);
    if (this.prompts.has(sessionId)) throw new Refusal('This session is still on its last prompt. Cancel that first.');
    const cancel = new AbortController();
    const prompt = { ...readPrompt(blocks), signal: cancel.signal };
    // An editor that merely closes leaves the work going, where another process holds the folder.
    request.addEventListener('abort', () => setImmediate(() => this.connection.signal.aborted || cancel.abort()));
    this.prompts.set(sessionId, cancel);
    try {
      // With each prompt, because the folder may have a new host, and they are not stored.
      await cadre.call('lend_mcp_servers', { thread: threadOf({ id: sessionId }), servers });
      const stopReason = await this.within(sessionId, cadre, (channel, session) =>
        session.kind === 'team' ? promptTeam(channel, session, prompt) : promptAgent(channel, session, prompt),
      );
      return { stopReason: cancel.signal.aborted ? 'cancelled' : stopReason };
    } catch (error) {
      if (cancel.signal.aborted) return { stopReason: 'cancelled' };
      throw error;
    } finally {
      this.prompts.delete(sessionId);
    }
  }

  private open(cwd: string): Client {
    if (!path.isAbsolute(cwd)) throw new Refusal(`The working directory "${cwd}" must be an absolute path.`);
    return this.options.open(cwd);
  }

  private async within<T>(id: string, cadre: Client, serve: (channel: Channel, session: AcpSession) => Promise<T>) {
    const { session } = await cadre.call('get_acp_session', { id });
    if (!session) throw new RequestError(NOT_FOUND, `This folder has no session ${id}.`);
    const { client: editor, signal: gone } = this.connection;
    let sent: Promise<unknown> = Promise.resolve();
    // A notification fails only when the editor has gone, which `closed` tells.
    const update: Channel['update'] = (update) =>
      void (sent = Promise.allSettled([editor.notify('session/update', { sessionId: id, update })]));
    try {
      return await serve({ id, cadre, editor, canAsk: this.canAsk, gone, update, log: this.options.log }, session);
    } finally {
      await sent;
    }
  }
}

/** The SDK would answer any other error with the bare words "Internal error". */
function worded<T>(work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    if (error instanceof RequestError) throw error;
    if (error instanceof Refusal) throw new RequestError(INVALID_PARAMS, error.message);
    throw new RequestError(INTERNAL_ERROR, redact(messageOf(error)));
  });
}

function readPrompt(blocks: ContentBlock[]): Omit<Prompt, 'signal'> {
  const attachments: Attachment[] = [];
  /** Gives the words that stand for it in the text. */
  const attach = (uri: string, text?: string): string => {
    if (!/^file:\/\/\//.test(uri)) return text === undefined ? uri : `\n${uri}:\n${fenced(text)}\n`;
    attachments.push({ path: fileURLToPath(uri), text });
    return fileURLToPath(uri);
  };
  const parts = blocks.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return attach(block.uri);
    if (block.type === 'resource')
      return attach(block.resource.uri, 'text' in block.resource ? block.resource.text : undefined);
    throw new Refusal(`Cadre takes text and files, but no ${block.type}. Save it, and mention the file.`);
  });
  const text = parts.reduce((all, part) => (/\S$/.test(all) && /^\S/.test(part) ? `${all} ${part}` : all + part), '');
  if (text.trim() === '') throw new Refusal('The prompt is empty.');
  return { text, attachments };
}
