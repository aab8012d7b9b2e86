import {
  PROTOCOL_VERSION,
  RequestError,
  type AuthMethod,
  type ClientApp,
  type ClientConnection,
  type ClientContext,
  type InitializeResponse,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { onAbort } from '../../system/abort';
import { afterAwake } from '../../system/clock';
import type { Child } from '../../system/child';
import { codeOf, messageOf } from '../../system/errors';
import { networkFailureIn } from '../../system/network-failure';
import { redact } from '../../system/redact';
import { BackendError, type Fault } from '../contract';
import { AgentProcess } from './agent-process';
import { downloadFailure } from './download-failure';
import type { AgentLaunch, Setup } from './launch';

const AUTH_REQUIRED = -32000;
const FORBIDDEN = /\b(?:API Error|status(?: code)?):? 403\b|\b403 Forbidden\b/i;

const errorData = z.union([
  z.string(),
  z.object({ message: z.string() }).transform(({ message }) => message),
  z.object({ details: z.string() }).transform(({ details }) => details),
]);

type Send<T> = (agent: ClientContext) => Promise<T>;

/** The connection to one agent's process. Every request that fails rejects with a `BackendError`. */
export class Link {
  private authMethods: AuthMethod[] = [];
  private hasStarted = false;

  private constructor(
    private readonly setup: Setup,
    private readonly launch: AgentLaunch,
    readonly process: AgentProcess,
    private readonly connection: ClientConnection,
  ) {}

  /** Starts the agent and runs `begin`. If that fails, or `context.signal` aborts it, the process is ended. */
  static async start<T>(
    setup: Setup,
    launch: AgentLaunch,
    app: ClientApp,
    begin: (link: Link) => Promise<T>,
  ): Promise<T> {
    const process = new AgentProcess(await spawn(setup, launch));
    const stopListening = onAbort(setup.context.signal, () => void process.end('was stopped'));
    try {
      return await begin(new Link(setup, launch, process, app.connect(process.stream)));
    } catch (error) {
      await process.end('was stopped');
      throw error;
    } finally {
      stopListening();
    }
  }

  /** Resolves when the process is gone and everything that it sent was handled. */
  get ended(): Promise<void> {
    return Promise.all([this.process.ended, this.connection.closed]).then(() => undefined);
  }

  async initialize(): Promise<InitializeResponse> {
    const { preset, timeouts } = this.setup;
    const response = await this.ask(
      'initialize',
      (agent) =>
        agent.request('initialize', {
          protocolVersion: PROTOCOL_VERSION,
          clientInfo: { name: 'cadre', title: 'Cadre', version: '1' },
          clientCapabilities: {
            fs: { readTextFile: true, writeTextFile: true },
            terminal: true,
            auth: { terminal: true },
            elicitation: { form: {}, url: {} },
            session: { notices: {}, configOptions: { boolean: {} } },
            _meta: { terminal_output: true },
          },
        }),
      this.launch.program.downloads ? timeouts.downloadMs : timeouts.answerMs,
    );
    if (response.protocolVersion !== PROTOCOL_VERSION) {
      const message = `${preset.label} speaks ACP version ${response.protocolVersion}, and Cadre speaks version ${PROTOCOL_VERSION}.`;
      throw new BackendError({ kind: 'failed', message });
    }
    this.authMethods = response.authMethods ?? [];
    this.hasStarted = true;
    return response;
  }

  /** A request that should be answered promptly. An agent that does not answer is ended. */
  async ask<T>(what: string, send: Send<T>, ms = this.setup.timeouts.answerMs): Promise<T> {
    const end = (): void => void this.process.end(`did not answer "${what}" within ${ms / 1000} s`);
    const timer = afterAwake(ms, end, this.setup.context.clock);
    try {
      return await this.wait(send);
    } finally {
      timer.dispose();
    }
  }

  /** A request that takes as long as it takes. */
  async wait<T>(send: Send<T>): Promise<T> {
    try {
      return await send(this.connection.agent);
    } catch (error) {
      throw new BackendError(await this.faultOf(error));
    }
  }

  /** For an error that the agent has passed on from its model. */
  faultFrom(said: string): Fault {
    const { label } = this.setup.preset;
    if (FORBIDDEN.test(said)) return this.signInFault(said);
    const cause = networkFailureIn(said);
    if (cause === undefined) return { kind: 'failed', message: `${label}: ${said}` };
    const advice = 'Check your network and the address that it is set to use, then try again.';
    return {
      kind: 'failed',
      message: `${label} could not reach its server, because ${cause}. ${advice}\nIt said: ${said}`,
    };
  }

  private async faultOf(error: unknown): Promise<Fault> {
    const { label } = this.setup.preset;
    if (error instanceof RequestError) {
      const data = errorData.safeParse(error.data).data ?? '';
      const said = redact(error.message.includes(data) ? error.message : `${error.message}: ${data}`);
      return error.code === AUTH_REQUIRED ? this.signInFault(said) : this.faultFrom(said);
    }
    if (!this.connection.signal.aborted) return { kind: 'failed', message: `${label}: ${redact(messageOf(error))}` };
    await this.process.end('broke its connection');
    const message = this.process.obituary(label);
    const { downloads, install } = this.launch.program;
    const failure = downloads && !this.hasStarted ? downloadFailure(label, message, install) : undefined;
    return failure ?? { kind: 'crashed', message };
  }

  private signInFault(said: string): Fault {
    const { label, credentialsHint, terminalSignIn } = this.setup.preset;
    return {
      kind: 'sign-in',
      message: `${label} needs you to sign in (${said.replace(/\.$/, '')}). ${credentialsHint ?? ''}`.trim(),
      methods: this.authMethods.map((method) => ({
        id: method.id,
        name: method.name,
        ...(method.description ? { description: method.description } : {}),
        inTerminal: isTerminalMethod(method) || terminalSignIn?.[method.id] !== undefined,
      })),
    };
  }
}

export function isTerminalMethod(method: AuthMethod): method is Extract<AuthMethod, { type: 'terminal' }> {
  return z.object({ type: z.literal('terminal') }).safeParse(method).success;
}

async function spawn({ preset, context }: Setup, { command, args, cwd, env }: AgentLaunch): Promise<Child> {
  try {
    return await context.spawn({ command, args, cwd, env });
  } catch (error) {
    const message = redact(`${preset.label} could not be started as ${command} in ${cwd}: ${messageOf(error)}`);
    throw new BackendError({ kind: codeOf(error) === 'ENOENT' ? 'missing' : 'crashed', message });
  }
}
