import { askAboutHost, askGate } from '../../agents/asking';
import type { Member, Phase } from '../../agents/member';
import type { ChangeWorkspace } from '../../changes/workspace';
import type { Broker } from '../../remote/broker';
import type { JobHandler } from '../../remote/follower';
import type { OpenJob } from '../../remote/open-jobs';
import { usesLfs } from '../../remote/outgoing';
import { NOTIFICATIONS, type Batch, type Message, type Outcome, type Request, type Text } from '../../remote/protocol';
import { mapStrings, type Secrets } from '../../remote/secrets';
import { messageOf } from '../../system/errors';
import { takeFiles } from './files';
import { conversationOn } from './job';

interface Context {
  broker: Broker;
  secrets: Secrets;
  checkOut?: () => Promise<void>;
  onSent(): void;
  onOpened(): Promise<void> | void;
}

/** Makes what a runner says of a turn happen to the agent here: in its chat, its terminal, its spending and its worktree. */
export class TurnListener implements JobHandler {
  private runner = '';
  /** The phase that it is in while its runner is there. */
  private phase: Phase = 'queued';

  constructor(
    private readonly member: Member,
    private readonly workspace: ChangeWorkspace,
    private readonly context: Context,
  ) {}

  onSent(): void {
    this.context.onSent();
    this.member.enter('queued');
  }

  onBegun({ id, name }: Batch['runner'], lost?: Batch['runner']): void {
    const { member } = this;
    const { chat, turn } = member;
    [this.runner, member.runner] = [id, name];
    if (lost) {
      chat.endTurn();
      chat.beginTurn([]);
      chat.notice('warning', `The runner ${lost.name} was lost, so this turn starts again on ${name}.`);
      turn.record?.reset();
      turn.declared = undefined;
    }
    member.enter((this.phase = 'starting'));
  }

  onPresence(isThere: boolean): void {
    const phase = isThere ? this.phase : 'queued';
    if (this.member.phase !== phase) this.member.enter(phase);
  }

  async onMessage(message: Message, isRepeat: boolean, job: OpenJob): Promise<void> {
    const { member } = this;
    const { key } = member.agent;
    this.onPresence(true);
    member.onSignOfLife();
    switch (message.kind) {
      case 'opened':
        return this.open(message, isRepeat);
      case 'conversation':
        if (!isRepeat) member.note({ kind: 'conversation', key, id: conversationOn(this.runner, message.id) });
        return;
      case 'text':
        this.show(message);
        return;
      case 'announce':
        member.terminal.announce(message.line);
        return;
      case 'update':
        if (!isRepeat || message.update.sessionUpdate !== 'usage_update') member.onUpdate(message.update);
        return;
      case 'spent':
        if (!isRepeat) member.onTokens(message.tokens);
        return;
      case 'files':
        if (!isRepeat) await this.takeFiles(message.commit, job);
        return;
      default:
      // The rest are for whoever follows the job.
    }
  }

  async answer(request: Request, signal: AbortSignal): Promise<unknown> {
    const { member, workspace } = this;
    const hide = (text: string): string => this.context.secrets.hide(text);
    this.onPresence(true);
    try {
      // An operation may look into its folder, or start a worker from its branch.
      if (request.kind === 'call' && !NOTIFICATIONS.includes(request.name)) await this.context.checkOut?.();
      const value = await (request.kind === 'permission'
        ? askGate(member, request.question, signal, request.scene)
        : request.kind === 'host'
          ? askAboutHost(member, workspace.change, request.name)
          : member.org.services.callAs(member.agent.key, request.name, request.input, signal));
      return mapStrings(value, hide);
    } catch (error) {
      throw error instanceof Error ? Object.assign(error, { message: hide(messageOf(error)) }) : error;
    }
  }

  async onOutcome(outcome: Outcome, job: OpenJob): Promise<void> {
    // With no commit it has changed nothing, and the files that a lost runner had sent go again.
    if (outcome.kind === 'turn' && job.turn) await this.takeFiles(outcome.commit ?? job.turn.sent, job);
  }

  private async open(
    { resumed, isConfined, unconfined }: Message & { kind: 'opened' },
    isRepeat: boolean,
  ): Promise<void> {
    const { member, workspace } = this;
    const { agent, org, turn } = member;
    const { id, confinement } = workspace.change;
    member.sandbox = isConfined ? { isConfined } : unconfined ? { isConfined, reason: unconfined } : undefined;
    if (isConfined && !confinement) await org.changes.record({ kind: 'confined', id, agent: agent.key });
    if (!resumed && !isRepeat && (agent.conversation ?? agent.costTotal ?? agent.context) !== undefined) {
      member.context = undefined;
      await member.record({ kind: 'conversation', key: agent.key });
    }
    turn.contextBefore = (member.context ?? agent.context)?.used ?? 0;
    await this.context.onOpened();
    member.enter((this.phase = 'running'));
  }

  private show(message: Text): void {
    const { member } = this;
    const { text } = message;
    if (message.stream === 'terminal') member.terminal.print(text);
    else if (message.stream === 'tool') member.onToolOutput(message.id, text);
    else member.onUpdate({ sessionUpdate: message.stream, content: { type: 'text', text }, messageId: message.id });
  }

  private async takeFiles(commit: string, job: OpenJob): Promise<void> {
    const { exchange, closing, pool } = this.context.broker;
    const { turn } = job;
    if (!turn || commit === turn.synced) return;
    const { worktree } = this.workspace;
    if (commit !== turn.sent)
      await exchange.fetch(job.id, commit, { hasLfs: usesLfs(worktree.repository), signal: closing });
    await this.context.checkOut?.();
    this.member.turn.hasActed = true;
    await takeFiles(worktree, { from: turn.synced, to: commit });
    turn.synced = commit;
    pool.jobs.save(job);
  }
}
