import type { Member } from '../../agents/member';
import { wasStoppedFor } from '../../agents/turn-state';
import { faultOf, type Fault } from '../../backends/contract';
import type { ChangeWorkspace } from '../../changes/workspace';
import { isAssignment, type Envelope } from '../../chat/mail';
import type { Outcome } from '../../remote/protocol';
import { Secrets } from '../../remote/secrets';
import { StoreError } from '../../store/journal';
import { atLeastGrowth, awaitSiblings, book, endingOfStop, type Ending } from '../deliver';
import { holdAfter } from '../rate-limits';
import { promptFor } from '../turn-prompt';
import { turnJob } from './job';
import { TurnListener } from './listener';

const NO_LAST_WORD = "has not sent this turn's files in time. It keeps them for seven days, and its log says where.";

export interface RemoteTurn {
  timeoutSeconds?: number;
  /** Awaited when the agent gets its mail. */
  onDeliver(): Promise<void> | void;
  /** `limits.maxWorking` is for this machine, so a turn gives up its slot once it has been sent. */
  leaveSlot(): void;
  /** Makes its worktree, if that has yet to be done. */
  checkOut?: () => Promise<void>;
}

/** As `deliver`, with the turn taken on a runner. The agent's files come back into its worktree here. */
export async function deliverRemotely(
  member: Member,
  batch: Envelope[],
  signal: AbortSignal,
  options: RemoteTurn,
): Promise<Ending> {
  const { org, agent, change } = member;
  try {
    if (!change) throw new Error('Its change is gone.');
    const workspace = await org.changes.workspaceOf(change);
    const broker = await org.runners.broker(signal);
    const secrets = await Secrets.of(await org.services.environment(), broker.repository, workspace.rules.copy);
    const listenerFor = (onOpened: () => Promise<void> | void): TurnListener =>
      new TurnListener(member, workspace, {
        broker,
        secrets,
        onOpened,
        checkOut: options.checkOut,
        onSent: () => options.leaveSlot(),
      });

    let unread = batch;
    const left = org.runners.jobs.on(change.id);
    if (left) {
      member.chat.notice('info', 'This turn went on while Cadre was closed. Here is all of it.');
      const listener = listenerFor(() => undefined);
      const outcome = await broker.collect(left, listener, signal);
      if (outcome) unread = batch.filter(({ mail }) => !isAssignment(mail) && !left.turn?.mail.includes(mail.id));
      const ending =
        outcome || signal.aborted ? await endingOf(member, workspace, outcome, signal, options) : undefined;
      if (ending && (unread.length === 0 || signal.aborted || ending.end === 'fault')) return ending;
      member.turn.declared = undefined;
    }

    await awaitSiblings(member, signal);
    const told = agent.notes ?? [];
    const { content, postponed } = await promptFor(member, unread, false);
    if (content.length === 0) {
      member.enter('running');
      return { end: 'end_turn' };
    }
    const job = await turnJob(member, workspace, { prompt: content, secrets, timeoutSeconds: options.timeoutSeconds });
    let isDelivered = false;
    const listener = listenerFor(async () => {
      if (isDelivered) return;
      isDelivered = true;
      const later = (agent.notes ?? []).filter((note) => !told.includes(note));
      await options.onDeliver();
      for (const text of [...postponed, ...later]) member.note({ kind: 'noted', key: agent.key, text });
    });
    const turn = { change: change.id, mail: batch.map(({ mail }) => mail.id), sent: job.commit, synced: job.commit };
    return await endingOf(member, workspace, await broker.run(job, turn, listener, signal), signal, options);
  } catch (error) {
    if (error instanceof StoreError) throw error;
    return signal.aborted
      ? endingOfStop(signal)
      : { end: 'fault', fault: { kind: 'failed', message: faultOf(error).message } };
  }
}

async function endingOf(
  member: Member,
  { change, shared }: ChangeWorkspace,
  outcome: Outcome | undefined,
  signal: AbortSignal,
  { timeoutSeconds }: RemoteTurn,
): Promise<Ending> {
  const failed = (message: string): Ending => ({ end: 'fault', fault: { kind: 'failed', message } });
  if (outcome?.kind === 'broken') return failed(`On the runner ${member.runner ?? ''}: ${outcome.message}`);
  if (outcome?.kind !== 'turn') {
    if (member.runner !== undefined && !member.closed)
      member.chat.notice('warning', `The runner ${member.runner} ${NO_LAST_WORD}`);
    return endingOfStop(signal);
  }
  const { stopReason = 'cancelled', fault, tokens, limit, kept } = outcome;
  const isShort = fault !== undefined || limit === 'budget' || wasStoppedFor(signal, 'budget');
  book(member, isShort ? atLeastGrowth(member, tokens) : tokens);
  if (kept !== undefined)
    await shared.record({ kind: 'kept', id: change.id, text: `On the runner ${member.runner ?? ''}, ${kept}` });
  if (signal.aborted && stopReason === 'cancelled') return endingOfStop(signal);
  if (limit === 'timeout') return failed(`It timed out after ${String(timeoutSeconds)} s.`);
  if (limit) return { end: limit === 'silence' ? 'silent' : 'budget' };
  return fault ? { end: 'fault', fault: await holdAfter(member, onRunner(fault, member.runner)) } : { end: stopReason };
}

/** A sign-in or an install on this machine would not help. */
function onRunner(fault: Fault, runner = ''): Fault {
  const message = `On the runner ${runner}: ${fault.message}`;
  if (fault.kind === 'sign-in') return { kind: 'sign-in', message: `${message} Sign in on that machine.`, methods: [] };
  return fault.kind === 'missing' ? { kind: 'failed', message } : fault;
}
