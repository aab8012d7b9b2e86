import {
  client,
  type ClientApp,
  type RequestPermissionOutcome,
  type RequestPermissionRequest,
  type SessionUpdate,
} from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { Deferred } from '../../system/deferred';
import { Emitter } from '../../system/emitter';
import { ClientFiles } from './client-files';
import { ClientTerminals } from './client-terminals';
import { Consent } from './consent';
import { answerElicitations } from './elicitation';
import type { Setup } from './launch';
import { outcomeFor, questionFor } from './questions';
import { ToolCalls } from './tool-calls';

/** Everything that an agent sends to Cadre or asks of it. */
export class ClientSide {
  readonly consent: Consent;
  readonly terminals: ClientTerminals;
  readonly toolCalls: ToolCalls;
  /** Every update but replayed history, as the agent sent it. */
  readonly updated = new Emitter<SessionUpdate>();
  /** Set while a conversation loads, when the agent replays its history. */
  replaying = false;
  /** The names of its slash commands. `listed` resolves when it first names them. */
  commands: string[] = [];
  readonly listed = new Deferred();
  private readonly files: ClientFiles;
  private turn = new AbortController();

  constructor(
    private readonly setup: Setup,
    private readonly cwd: string,
  ) {
    this.consent = new Consent(setup.context);
    this.files = new ClientFiles(setup, this.consent, cwd);
    this.terminals = new ClientTerminals(setup.context, this.consent, cwd, (line) => this.toolCalls.handOver(line));
    this.toolCalls = new ToolCalls(setup, this.terminals);
  }

  app(): ClientApp {
    const { files, terminals } = this;
    const app = client({ name: 'cadre' })
      .onNotification('session/update', ({ params }) => this.receive(params.update))
      .onRequest('session/request_permission', async ({ params, signal }) => ({
        outcome: await this.decide(params, signal),
      }))
      .onRequest('fs/read_text_file', async ({ params, signal }) => ({ content: await files.read(params, signal) }))
      .onRequest('fs/write_text_file', ({ params, signal }) => files.write(params, signal))
      .onRequest('terminal/create', async ({ params, signal }) => ({
        terminalId: await terminals.create(params, signal),
      }))
      .onRequest('terminal/output', ({ params }) => terminals.output(params.terminalId))
      .onRequest('terminal/wait_for_exit', ({ params }) => terminals.waitForExit(params.terminalId))
      .onRequest('terminal/kill', ({ params }) => terminals.kill(params.terminalId))
      .onRequest('terminal/release', ({ params }) => terminals.release(params.terminalId));
    for (const [method, answer] of Object.entries(this.setup.preset.answers ?? {})) {
      app.onRequest(method, z.unknown(), () => answer);
    }
    return answerElicitations(app, (question, signal) =>
      this.consent.propose(question, AbortSignal.any([signal, this.turn.signal])),
    );
  }

  /** Withdraws its questions. An answer that came later would make codex-acp 2.13 begin a turn that nobody watches. */
  endTurn(): void {
    this.turn.abort();
    this.turn = new AbortController();
  }

  receive(update: SessionUpdate): void {
    if (update.sessionUpdate === 'available_commands_update') {
      this.commands = update.availableCommands.map(({ name }) => name);
      this.listed.resolve();
    } else if (this.replaying) return;
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.toolCalls.report(update, update.sessionUpdate);
    } else if (update.sessionUpdate !== 'current_mode_update') {
      // A change of mode is passed on by `SessionOptions`, and only if the agent may stay in that mode.
      this.setup.context.update(update);
    }
    this.updated.emit(update);
  }

  private async decide(request: RequestPermissionRequest, signal: AbortSignal): Promise<RequestPermissionOutcome> {
    const call = this.toolCalls.report(request.toolCall, 'permission request');
    if (this.toolCalls.cadreCall(call)) return outcomeFor(true, request.options);
    const offered = { toolKind: call.kind, optionKinds: request.options.map(({ kind }) => kind) };
    // ACP has no place for a reason in the answer.
    const question = { ...questionFor(call, this.setup.preset, this.cwd), ...offered, losesReason: true };
    const decision = await this.consent.propose(question, signal);
    if (!decision?.allowed) this.toolCalls.markDenied(call.toolCallId);
    return decision ? outcomeFor(decision.allowed, request.options) : { outcome: 'cancelled' };
  }
}
