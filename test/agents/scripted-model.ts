import { LLMock, type ChatCompletionRequest, type ChatMessage, type FixtureResponse } from '@copilotkit/aimock';
import { once } from 'node:events';
import http from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { codexEvents, plainRequest } from './codex-wire';
import type { Seen, Step } from './steps';
import { callsFor, vendorOffering } from './vendor-tools';

export * from './steps';

/** What an agent hears once its script has run out. */
const OUT_OF_SCRIPT = 'The script has ended.';

/** Where a briefing quotes the goal, or the work of others, whose markers are not the agent's own. */
const QUOTED =
  /The user has asked for this\..*(?:\n\n```\n[^]*?\n```)+|(?:Others have these parts|## Recent goals|## The goal of this).*\n(?:\n- .*)+/g;

/** Every answer reports these tokens. */
export const TOKENS = { input: 1000, output: 50 };

const usage = {
  ...{ prompt_tokens: TOKENS.input, input_tokens: TOKENS.input, promptTokenCount: TOKENS.input },
  ...{ completion_tokens: TOKENS.output, output_tokens: TOKENS.output, candidatesTokenCount: TOKENS.output },
};

/** The model's part in one agent's conversation. */
export class Script {
  /** Every request so far. */
  readonly seen: Seen[] = [];
  private failing: { conversation: string; response: FixtureResponse } | undefined;

  constructor(
    readonly marker: string,
    /** The steps still to come. */
    readonly steps: Step[],
  ) {}

  add(...steps: Step[]): void {
    this.steps.push(...steps);
  }

  async answer(seen: Seen): Promise<FixtureResponse> {
    this.seen.push(seen);
    if (this.failing?.conversation === seen.conversation) return this.failing.response;
    let reasoning: string | undefined;
    for (let step = this.steps.shift(); step; step = this.steps.shift()) {
      if (typeof step === 'function') this.steps.unshift(...[await step(seen)].flat());
      else if (step.kind === 'think') reasoning = step.text;
      else if (step.kind === 'say') return { content: step.text, reasoning, usage };
      else if (step.kind === 'call') {
        return { toolCalls: [{ name: step.name, arguments: JSON.stringify(step.input) }], reasoning, usage };
      } else if (step.kind === 'error') {
        const response = { status: step.status, error: { message: step.message, type: 'invalid_request_error' } };
        this.failing = { conversation: seen.conversation, response };
        return response;
      } else if (step.kind !== 'wait') this.steps.unshift(...callsFor(step, seen));
      else if (!step.ready(seen)) this.steps.unshift({ kind: 'say', text: step.meanwhile }, step);
    }
    return { content: OUT_OF_SCRIPT, usage };
  }
}

/** One loopback server that plays the model for Claude Code, Codex, Gemini and OpenCode. */
export class ScriptedModel {
  /** Requests that matched no script, and errors that steps threw. */
  readonly problems: string[] = [];
  /** Each `Authorization` header that it was sent. */
  readonly authorizations = new Set<string | undefined>();
  url = '';
  private readonly scripts: Script[] = [];
  private readonly mock = new LLMock({ port: 0, host: '127.0.0.1', logLevel: 'silent', journalMaxEntries: 1 });
  private readonly server = http.createServer((request, response) => {
    this.relay(request, response).catch((error: unknown) => response.writeHead(502).end(String(error)));
  });

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    model.mock.addFixture({ match: { predicate: () => true }, response: (request) => model.answer(request) });
    await model.mock.start();
    await once(model.server.listen(0, '127.0.0.1'), 'listening');
    const address = model.server.address();
    if (!address || typeof address === 'string') throw new Error('The scripted model has no port.');
    model.url = `http://127.0.0.1:${address.port}`;
    return model;
  }

  /**
   * Scripts the agent whose system prompt or messages hold `marker`. The marker that comes first wins, so an agent
   * keeps its script when it spawns a worker with another, or reads a report that quotes one.
   */
  script(marker: string, steps: Step[]): Script {
    const script = new Script(marker, [...steps]);
    this.scripts.unshift(script);
    return script;
  }

  async stop(): Promise<void> {
    this.server.closeAllConnections();
    this.server.close();
    await this.mock.stop();
  }

  private async answer({ messages, model, tools: offered = [] }: ChatCompletionRequest): Promise<FixtureResponse> {
    const tools = offered.map((tool) => tool.function.name);
    const vendor = vendorOffering(tools);
    if (!vendor) return { content: 'Scripted' };
    const dialogue = messages.filter(({ role }) => role !== 'system');
    const seen: Seen = {
      vendor,
      model,
      tools,
      system: textOf(messages.filter(({ role }) => role === 'system')),
      latest: textOf(dialogue.slice(dialogue.findLastIndex(({ role }) => role === 'assistant') + 1)),
      conversation: textOf(dialogue),
    };
    const told = textOf(messages.filter(({ role }) => role === 'system' || role === 'user')).replace(QUOTED, '');
    const [script] = this.scripts
      .filter(({ marker }) => told.includes(marker))
      .sort((a, b) => told.indexOf(a.marker) - told.indexOf(b.marker));
    try {
      if (!script) throw new Error(`No script for ${vendor}, which was last told: ${seen.latest.slice(-500)}`);
      return await script.answer(seen);
    } catch (error) {
      this.problems.push(String(error));
      return { content: String(error), usage };
    }
  }

  private async relay(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const isCodex = request.method === 'POST' && request.url === '/v1/responses';
    this.authorizations.add(request.headers.authorization);
    const body = await readText(request);
    const abandoned = new AbortController();
    response.on('close', () => abandoned.abort());
    const answer = await fetch(`${this.mock.url}${request.url}`, {
      method: request.method,
      headers: { 'content-type': 'application/json' },
      body: isCodex ? plainRequest(body) : body || undefined,
      signal: abandoned.signal,
    });
    const text = await answer.text();
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') ?? 'text/plain' });
    response.end(isCodex ? codexEvents(text) : text);
  }
}

function textOf(messages: ChatMessage[]): string {
  return messages
    .map(({ content }) => (Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '')))
    .join('\n');
}
