import { randomBytes } from 'node:crypto';
import path from 'node:path';
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { BackendError, type Backend, type BackendContext, type Conversation, type Tokens } from '../backends/contract';
import { terminalBackendFor } from '../backends/terminal/backend';
import type { Chat } from '../chat/chat';
import type { Decision, PermissionQuestion } from '../permissions/action';
import type { Sandbox } from '../sandbox/sandbox';
import { agentFiles } from '../system/agent-files';
import type { Environment } from '../system/child';
import type { AgentTerminal } from '../system/terminal/agent-terminal';
import { NO_BACKEND, type BackendList } from './backend-list';
import type { OrgEvent } from './events';
import { isEa } from './hierarchy';
import { renderTemplate } from './prompts';
import { conversationKey } from './saved-conversations';
import type { OrgServices } from './services';
import type { AgentRecord } from './state';
import type { TeamRole } from './team-role';

/** The member that a session belongs to. */
export interface SessionOwner {
  readonly agent: AgentRecord;
  readonly teamRole: TeamRole | undefined;
  readonly parentName: string;
  readonly workdir: string;
  readonly bounds: { checkout: string; folder: string } | undefined;
  readonly chat: Chat;
  readonly terminal: AgentTerminal;
  /** What it is told besides its role. */
  briefing(): Promise<string[]>;
  environment(): Promise<Environment>;
  /** Absent unless it is confined. When this changes, its sandbox is started anew. */
  readonly confinedBy: string | undefined;
  readonly editorServers: BackendContext['editorServers'];
  confine(backend: Backend, context: BackendContext): Promise<{ sandbox?: Sandbox; context: BackendContext }>;
  prepareSandbox(sandbox: Sandbox): Promise<void>;
  record(event: OrgEvent): Promise<void>;
  onUpdate(update: SessionUpdate): void;
  onToolOutput(toolCallId: string, text: string): void;
  onTokens(tokens: Tokens): void;
  onChange(): void;
  onSignOfLife(): void;
  askPermission(question: PermissionQuestion, signal: AbortSignal): Promise<Decision>;
}

/** One agent's connection to its backend. It opens the conversation when a turn needs it, and loads it again after a break. */
export class AgentSession {
  readonly token = randomBytes(24).toString('hex');
  conversation: Conversation | undefined;
  private own: Backend | undefined;
  private revision: string | undefined;
  private sandbox: Sandbox | undefined;
  private onMcpConnected: (() => void) | undefined;
  private ending: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly owner: SessionOwner,
    private readonly services: OrgServices,
    private readonly backends: BackendList,
  ) {}

  /** Its backend, if that is settled without looking for installed agents. */
  get knownBackend(): Backend | undefined {
    const { agent, teamRole } = this.owner;
    if (agent.command !== undefined) return (this.own ??= terminalBackendFor(agent.command));
    return (agent.handedOver ? undefined : teamRole?.backend) ?? this.backends.find(this.backends.backendOf(agent));
  }

  /** `started`: this call started it. `fresh`: it remembers nothing from before. */
  async open(signal: AbortSignal): Promise<{ conversation: Conversation; started: boolean; fresh: boolean }> {
    const backend = await this.backend();
    const revision = JSON.stringify([backend.revision, this.owner.confinedBy, this.owner.editorServers]);
    if (this.conversation && (revision !== this.revision || this.conversation.outdated || this.sandbox?.isLost))
      await this.end();
    this.revision = revision;
    if (this.conversation && this.sandbox) await this.owner.prepareSandbox(this.sandbox);
    if (this.conversation) return { conversation: this.conversation, started: false, fresh: false };
    await this.ending;
    const { agent, chat } = this.owner;
    const { sandbox, context } = await this.owner.confine(backend, await this.context(signal));
    let conversation: Conversation;
    try {
      if (sandbox) await this.owner.prepareSandbox(sandbox);
      conversation = await backend.open(context);
    } catch (error) {
      await sandbox?.dispose();
      throw error;
    }
    [this.conversation, this.sandbox] = [conversation, sandbox];
    void conversation.ended.then(() => (this.conversation === conversation ? this.end() : undefined));
    if (!conversation.resumed && agent.conversation !== undefined) {
      chat.notice('warning', `${backend.label} could not load the earlier conversation, and begins a new one.`);
    }
    // A new conversation counts its cost from 0, also when the last one was never worth keeping.
    if (!conversation.resumed && (agent.conversation ?? agent.costTotal ?? agent.context) !== undefined) {
      await this.owner.record({ kind: 'conversation', key: agent.key });
    }
    return { conversation, started: true, fresh: !conversation.resumed };
  }

  async signIn(methodId: string, signal: AbortSignal): Promise<void> {
    const backend = await this.backend();
    await this.end();
    // It runs outside any sandbox, so it must find no program among an agent's files.
    const place = { cwd: this.services.folder, env: await this.services.environment() };
    await backend.signIn?.(methodId, { ...(await this.context(signal)), ...place });
  }

  async systemPrompt(): Promise<string> {
    const { agent, teamRole, parentName, workdir } = this.owner;
    const values = { name: agent.name, parent: parentName, folder: this.services.folder, workdir };
    const role = isEa(agent) ? 'ea' : agent.watchdog ? 'watchdog' : (agent.referee?.role ?? 'worker');
    const hasTemplate = agent.referee ? !this.knownBackend?.runsCommand : !teamRole;
    const template = hasTemplate && (await renderTemplate(this.services.templateFolders(), role, values));
    return [template, teamRole?.systemPrompt, ...(await this.owner.briefing())].filter(Boolean).join('\n\n');
  }

  /** Resolves when the processes that it last began to end are gone. */
  get ended(): Promise<unknown> {
    return this.ending;
  }

  mcpConnected(): void {
    this.onMcpConnected?.();
  }

  /** Ends the agent's processes. Its conversation can be loaded again. */
  async end(): Promise<void> {
    const { conversation, sandbox } = this;
    this.conversation = this.sandbox = undefined;
    this.owner.onChange();
    const ending = Promise.all([this.ending, conversation?.dispose(), this.owner.terminal.endCommands()]).finally(() =>
      sandbox?.dispose(),
    );
    this.ending = ending.catch((error: unknown) => this.services.onError(error));
    await this.ending;
  }

  private async backend(): Promise<Backend> {
    const { agent, teamRole } = this.owner;
    const fixed = (teamRole ?? agent.command) ? this.knownBackend : undefined;
    if (fixed) return fixed;
    const name = await this.backends.resolve(agent);
    if (name === undefined) throw new BackendError({ kind: 'missing', message: NO_BACKEND });
    const backend = this.backends.named(name);
    const overDefault = this.services.settings.current.agent.default;
    if (isEa(agent) && (name !== agent.backend || overDefault !== agent.overDefault)) {
      if (name !== agent.backend) await this.end();
      await this.owner.record({ kind: 'backend_chosen', key: agent.key, backend: name, overDefault });
    }
    return backend;
  }

  private async context(signal: AbortSignal): Promise<BackendContext> {
    const { services, owner } = this;
    const { agent, workdir } = owner;
    const { identity, ...server } = services.access(this.token);
    return {
      cwd: workdir,
      workspace: {
        folder: services.folder,
        worktree: owner.bounds?.folder,
        trusted: () => services.settings.trusted,
        grants: () => services.gate.grants,
        computer: () => services.settings.current.computer,
      },
      env: { ...(await owner.environment()), ...identity },
      stateDir: path.join(services.stateDir, 'agents', conversationKey(agent) ?? String(agent.key)),
      systemPrompt: await this.systemPrompt(),
      model: agent.model,
      reasoningEffort: agent.reasoningEffort,
      mode: agent.mode,
      options: agent.options,
      editorServers: owner.editorServers,
      secrets: services.secrets,
      clock: services.clock,
      resume: agent.conversation ? { id: agent.conversation, contextUsed: agent.context?.used ?? 0 } : undefined,
      mcp: { name: 'cadre', ...server, connected: new Promise((resolve) => (this.onMcpConnected = resolve)) },
      // Most backends never read them, and their code is loaded on first use.
      get operations() {
        return services.operationsFor(agent.key);
      },
      signal,
      onScreenChange: () => owner.onSignOfLife(),
      settleSeconds: () => services.settings.current.health.idleWarning,
      files: agentFiles(services.buffers),
      terminal: owner.terminal,
      spawn: (launch) => services.processes.spawn(launch),
      update: (update) => owner.onUpdate(update),
      spent: (tokens) => owner.onTokens(tokens),
      toolOutput: (toolCallId, text) => owner.onToolOutput(toolCallId, text),
      askPermission: (question, withdrawn) => owner.askPermission(question, withdrawn),
    };
  }
}
