import {
  RequestError,
  type CreateTerminalRequest,
  type TerminalExitStatus,
  type TerminalOutputResponse,
} from '@agentclientprotocol/sdk';
import path from 'node:path';
import { unattended } from '../../builtin/plugins/code/environment';
import { lineAction } from '../../permissions/action';
import { judgedLaunch, quoteCommand } from '../../system/shell-line';
import type { TerminalCommand } from '../../system/terminal/agent-terminal';
import type { BackendContext } from '../contract';
import type { Consent } from './consent';
import { shellLine } from './questions';
import { TerminalOutput } from './terminal-output';

interface Created {
  command: TerminalCommand;
  output: TerminalOutput;
  card: { toolCallId?: string };
  exited: Promise<TerminalExitStatus>;
  exitStatus?: TerminalExitStatus;
  turn: number;
}

/** `terminal/*`: commands that Cadre runs for the agent, in the agent's integrated terminal. */
export class ClientTerminals {
  private readonly created = new Map<string, Created>();
  private count = 0;
  private turn = 0;

  /** `callOf` finds the tool call that a shell line belongs to. */
  constructor(
    private readonly context: BackendContext,
    private readonly consent: Consent,
    private readonly cwd: string,
    private readonly callOf: (line: string) => string | undefined,
  ) {}

  async create(request: CreateTerminalRequest, signal: AbortSignal): Promise<string> {
    const { context, turn } = this;
    const { command: program, args = [], env: variables = [] } = request;
    const cwd = path.resolve(this.cwd, request.cwd ?? '.');
    const line = shellLine(program, args);
    // The gate has to see the variables: they can change what an allowed command does.
    const shown = [...variables.map(({ name, value }) => assignment(name, value)), line].join(' ');
    const action = args.length === 0 ? lineAction(line, cwd) : ({ kind: 'command', command: line, cwd } as const);
    await this.consent.require({ title: line, action: { ...action, command: shown } }, signal, action);

    const env = { ...unattended(context.env), ...Object.fromEntries(variables.map((v) => [v.name, v.value])) };
    const launch = args.length === 0 ? judgedLaunch(program, { cwd, env }) : { command: program, args, cwd, env };
    const output = new TerminalOutput(request.outputByteLimit);
    const card = { toolCallId: this.callOf(line) };
    const show = (text: string) => {
      if (text && card.toolCallId !== undefined) context.toolOutput(card.toolCallId, text);
    };
    context.terminal.announce(line);
    const command = await context.terminal.run(launch, (data) => show(output.push(data)));
    if (signal.aborted || this.consent.withdrawn) {
      await command.end();
      throw RequestError.requestCancelled();
    }
    const exited = command.exited.then(({ code, signal: endedBy }) => {
      show(output.end());
      return (terminal.exitStatus = { exitCode: code, signal: endedBy });
    });
    const terminal: Created = { command, output, card, exited, turn };
    const id = `cadre-terminal-${++this.count}`;
    this.created.set(id, terminal);
    return id;
  }

  showOn(terminalId: string, toolCallId: string): boolean {
    const terminal = this.created.get(terminalId);
    if (terminal && terminal.card.toolCallId === undefined) {
      terminal.card.toolCallId = toolCallId;
      const { output } = terminal.output.read();
      if (output) this.context.toolOutput(toolCallId, output);
    }
    return terminal !== undefined;
  }

  output(terminalId: string): TerminalOutputResponse {
    const { output, exitStatus } = this.find(terminalId);
    return { ...output.read(), ...(exitStatus && { exitStatus }) };
  }

  waitForExit(terminalId: string): Promise<TerminalExitStatus> {
    return this.find(terminalId).exited;
  }

  async kill(terminalId: string): Promise<void> {
    const { command, exited } = this.find(terminalId);
    await command.end();
    await exited;
  }

  async release(terminalId: string): Promise<void> {
    await this.kill(terminalId);
    this.created.delete(terminalId);
  }

  async anyAtWork(): Promise<boolean> {
    const created = [...this.created.values()];
    if (created.some(({ exitStatus }) => !exitStatus)) return true;
    return (await Promise.all(created.map(({ command }) => command.isAtWork()))).includes(true);
  }

  beginTurn(): void {
    this.turn++;
  }

  /** A server that an earlier turn started keeps running. */
  async endThisTurns(): Promise<void> {
    const started = [...this.created.values()].filter(({ turn }) => turn === this.turn);
    await Promise.all(started.map(({ command }) => command.end()));
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.created.values()].map(({ command }) => command.end()));
  }

  private find(terminalId: string): Created {
    const terminal = this.created.get(terminalId);
    if (!terminal) throw RequestError.resourceNotFound(terminalId);
    return terminal;
  }
}

function assignment(name: string, value: string): string {
  if (!/^[A-Za-z_]\w*$/.test(name)) throw RequestError.invalidParams(undefined, `"${name}" is not a variable name`);
  return `${name}=${quoteCommand([value])}`;
}
