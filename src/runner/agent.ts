import fs from 'node:fs/promises';
import path from 'node:path';
import type { SessionUpdate } from '@agentclientprotocol/sdk';
import { abilityToConfine, confineIn } from '../agents/confine';
import { SANDBOX_SECTION } from '../agents/worker-briefing';
import type { BackendContext, Conversation } from '../backends/contract';
import { refreshAgentsGit } from '../changes/isolation/agents-git';
import { BRANCH_FOLDERS } from '../changes/state';
import type { Worktree } from '../changes/worktree';
import { mcpServerLaunch } from '../controller/command-shim';
import { AGENT_VARIABLE, SOCKET_VARIABLE } from '../controller/identity';
import { relayFromSandbox } from '../controller/socket/sandbox-relay';
import type { TurnJob } from '../remote/protocol';
import { mapStrings } from '../remote/secrets';
import type { Sandbox } from '../sandbox/sandbox';
import { PRIVATE_DIR } from '../store/layout';
import { SecretStore } from '../store/secrets';
import { agentFiles } from '../system/agent-files';
import type { Environment } from '../system/child';
import { Deferred } from '../system/deferred';
import { Disposables } from '../system/disposable';
import { AgentTerminal } from '../system/terminal/agent-terminal';
import type { JobPlace } from './job';
import type { TurnLimits } from './limits';
import { callOperation, decide } from './requests';

/** After any of these, the model has taken the prompt, so the conversation is worth loading again. */
const SIGNS_OF_A_CONVERSATION = ['tool_call', 'agent_thought_chunk', 'usage_update'];

interface Surroundings {
  worktree: Worktree;
  /** The agent's private folder, which outlasts the turn. */
  stateDir: string;
  limits: TurnLimits;
  /** Brings the controller's copy of the worktree up to date. */
  sendFiles: () => Promise<void>;
}

/** An agent's processes on this runner, for one turn. All that it shows, asks and calls goes to the controller. */
export class RunnerAgent {
  readonly terminal: AgentTerminal;
  /** Aborts when the agent is to stop, or has. */
  readonly signal: AbortSignal;
  private readonly ending = new AbortController();
  private readonly disposables = new Disposables();
  private conversation: Conversation | undefined;
  private sandbox: Sandbox | undefined;
  private toldId: string | undefined;

  constructor(
    private readonly job: TurnJob,
    private readonly place: JobPlace,
    private readonly surroundings: Surroundings,
  ) {
    const { channel, machine, lease } = place;
    this.terminal = new AgentTerminal(machine.processes);
    this.signal = AbortSignal.any([lease.stopped, surroundings.limits.signal, this.ending.signal]);
    this.disposables.add(this.terminal.onOutput.on((text) => channel.say({ kind: 'text', stream: 'terminal', text })));
  }

  async open(env: Environment, port: number): Promise<Conversation> {
    const { job, terminal } = this;
    const { machine, channel, allowsHost } = this.place;
    const { worktree, limits } = this.surroundings;
    const backend = machine.backendFor(job.backend);
    const status = job.sandbox === 'none' ? undefined : await abilityToConfine(backend, machine.sandboxes);
    const { token, identity, ...outside } = await this.contextFor(env);
    const { sandbox, context } = status?.isConfined
      ? await confineIn(
          {
            ...{ worktree, port, terminal, identity },
            ask: allowsHost,
            needsNoQuestions: job.needsNoQuestions && machine.settings.current.permissions.deny.length === 0,
            read: [path.dirname(mcpServerLaunch(machine.stateDir, machine.cli).command)],
            sandboxes: machine.sandboxes,
            usersEnv: await machine.environment(),
            services: { [SOCKET_VARIABLE]: (socket) => void relayFromSandbox(socket, machine.socket.address, token) },
          },
          backend,
          { ...outside, systemPrompt: `${outside.systemPrompt}\n\n${SANDBOX_SECTION}` },
        )
      : { sandbox: undefined, context: outside };
    this.sandbox = sandbox;
    if (sandbox) await refreshAgentsGit(worktree, `${BRANCH_FOLDERS[0]}/${job.change}`, sandbox);
    const conversation = (this.conversation = await backend.open(context));
    const { resumed } = conversation;
    const unconfined = status?.isConfined === false ? status.reason : undefined;
    channel.say({ kind: 'opened', resumed, isConfined: sandbox !== undefined, unconfined });
    const before = resumed && job.resume ? { ...job.resume, keepsCostTotal: backend.keepsCostTotal } : undefined;
    limits.begin(before, () => !backend.showsWork || channel.isWaiting);
    return conversation;
  }

  /** Call it once the model has taken a prompt. */
  tellOfConversation(): void {
    const id = this.conversation?.id;
    if (id !== undefined && id !== this.toldId) this.place.channel.say({ kind: 'conversation', id });
    this.toldId = id;
  }

  /** Resolves when its processes are gone. */
  async end(): Promise<void> {
    this.ending.abort();
    await Promise.all([this.conversation?.dispose(), this.terminal.endCommands()]).finally(() =>
      this.sandbox?.dispose(),
    );
    this.disposables.dispose();
  }

  private async contextFor(env: Environment): Promise<BackendContext & { token: string; identity: Environment }> {
    const { job, terminal, signal } = this;
    const { machine, project, channel } = this.place;
    const { worktree, limits, stateDir, sendFiles } = this.surroundings;
    const { repository } = project;
    const cwd = path.resolve(worktree.root, job.workdir);
    await fs.mkdir(stateDir, PRIVATE_DIR);
    await fs.utimes(stateDir, new Date(), new Date());

    const until = (own?: AbortSignal): AbortSignal => (own ? AbortSignal.any([own, signal]) : signal);
    const call = (name: string, input: unknown, own?: AbortSignal): Promise<unknown> =>
      callOperation(channel, { name, input }, sendFiles, until(own));
    const listed = new Deferred();
    const agent = { tools: () => job.tools, onListed: () => listed.resolve() };
    const { token } = this.disposables.add(machine.socket.admit(call, agent));
    const identity = { [SOCKET_VARIABLE]: machine.socket.address, [AGENT_VARIABLE]: token };
    const server = mcpServerLaunch(machine.stateDir, machine.cli);
    const where = { folder: worktree.folder, workdir: cwd, offLimits: repository.root, home: machine.host.home };
    return {
      ...mapStrings(job.agent, channel.filters.inward),
      ...{ token, identity, cwd, stateDir, terminal, signal },
      workspace: {
        folder: path.resolve(repository.root, repository.prefix),
        worktree: worktree.folder,
        trusted: () => job.isTrusted,
        grants: () => job.policies?.[0]?.grants ?? [],
        computer: () => machine.settings.current.computer,
      },
      env: { ...env, ...identity },
      secrets: new SecretStore(machine.host.home, undefined),
      resume: job.resume?.runner === machine.id ? job.resume : undefined,
      mcp: { name: 'cadre', ...server, env: { ...identity, ...server.env }, connected: listed.promise },
      operations: machine.operations
        .filter(({ name }) => job.tools.includes(name))
        .map(({ name, description, input }) => ({
          name,
          description,
          input,
          call: (...given) => call(name, ...given),
        })),
      files: agentFiles(undefined),
      spawn: (launch) => machine.processes.spawn(launch),
      update: (update) => this.onUpdate(update),
      spent(tokens) {
        limits.onTokens(tokens);
        channel.say({ kind: 'spent', tokens });
      },
      toolOutput(id, text) {
        limits.onSignOfLife();
        channel.say({ kind: 'text', stream: 'tool', id, text });
      },
      askPermission: (question, own) => {
        const rules = { policies: job.policies, deny: machine.settings.current.permissions.deny };
        return decide(channel, question, { ...where, ...rules }, until(own));
      },
    };
  }

  private onUpdate(update: SessionUpdate): void {
    const { channel } = this.place;
    const { sessionUpdate: stream } = update;
    if (SIGNS_OF_A_CONVERSATION.includes(stream)) this.tellOfConversation();
    const isChunk = update.sessionUpdate === 'agent_message_chunk' || update.sessionUpdate === 'agent_thought_chunk';
    if (isChunk && update.content.type === 'text')
      channel.say({
        kind: 'text',
        stream: update.sessionUpdate,
        id: update.messageId ?? undefined,
        text: update.content.text,
      });
    else channel.say({ kind: 'update', update });
    this.surroundings.limits.onUpdate(update);
  }
}
