import { BackendError, type Conversation, type Fault, type TurnResult } from '../backends/contract';
import { Refusal } from '../operations/refusal';
import { StoreError } from '../store/journal';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { noteCrash, noteStart } from './diagnostics';
import type { Outcome } from './events';
import type { Member } from './member';
import { holdAfter } from './rate-limits';
import { shortfallOf } from './reports';
import type { Envelope } from './state';
import { nextBatch } from './threads';
import { isSlashCommand, promptFor, upToSlashCommand } from './turn-prompt';
import { inWorkplace } from './worktree-turn';

const NOTHING_SAID: TurnResult = { stopReason: 'end_turn' };

export type Ending = Pick<Outcome, 'end' | 'fault'>;

/** The reason for a stop whose purpose is to deliver newer mail. */
export class Interruption extends Error {}

/** One turn on all the mail that waits. */
export async function mailTurn(member: Member, signal: AbortSignal): Promise<void> {
  const { org, agent } = member;
  const { key } = agent;
  // The agents that the watchdog is to look into may well hold every slot.
  const slot = agent.watchdog ? undefined : await org.admission.enter(signal);
  try {
    if (member.closed || !member.hasDeliverableMail()) return;
    const batch = upToSlashCommand(nextBatch(agent)).map((envelope) => ({ ...envelope }));
    org.exchanges.beginTurn(key);
    const started = member.record({ kind: 'turn_started', key, mail: batch.map(({ mail }) => mail.id) });
    const outcome = await turn(member, batch, signal, started, () => member.record({ kind: 'delivered', key }));

    // A stop before the agent got its mail takes back the user's own words, and keeps what other agents sent.
    const reached = member.phase === 'running';
    const done = batch.filter(
      ({ mail }) => !outcome.fault && (reached || (mail.from.kind === 'user' && mail.purpose === 'message')),
    );
    // An interruption adds to what was said. Mail that the agent may not have read goes again, with the new mail.
    const isUnread = signal.reason instanceof Interruption && !member.hasResponded && !member.inTerminal;
    const acknowledged = (isUnread ? done.filter(isSlashCommand) : done).map(({ mail }) => mail.id);
    if (!outcome.fault && done.length < batch.length) {
      member.note({ kind: 'held', keys: [key], hold: { kind: 'paused', message: 'Stopped before it read its mail.' } });
    }
    await member.record({ kind: 'turn_ended', key, outcome, acknowledged });
  } finally {
    slot?.dispose();
  }
}

/** `started` is awaited first, and `onDeliver` just before the agent gets the prompt. */
export async function turn(
  member: Member,
  batch: Envelope[],
  signal: AbortSignal,
  started?: Promise<void>,
  onDeliver?: () => Promise<void>,
): Promise<Outcome> {
  const { chat } = member;
  member.denials = [];
  member.hasResponded = false;
  member.enter('starting');
  chat.beginTurn(batch);
  await started;
  const { end, fault } = await inWorkplace(member, signal, () => deliver(member, batch, signal, onDeliver));
  const outcome = { end, fault, answer: chat.answer.trim(), denials: member.denials };
  const shortfall =
    end === 'stopped' ? (signal.reason instanceof Interruption ? 'Interrupted.' : 'Stopped.') : shortfallOf(outcome);
  if (fault?.kind !== 'limited') member.limitedSince = undefined;
  const severity = fault && fault.kind !== 'limited' ? 'error' : end === 'stopped' ? 'info' : 'warning';
  if (shortfall && !member.closed) chat.notice(severity, shortfall);
  chat.endTurn();
  return outcome;
}

async function deliver(
  member: Member,
  batch: Envelope[],
  signal: AbortSignal,
  onDeliver?: () => Promise<void>,
): Promise<Ending> {
  const { agent, session } = member;
  let usedBefore = Infinity;
  try {
    signal.throwIfAborted();
    const { conversation, fresh } = await openSession(member, signal);
    signal.throwIfAborted();
    usedBefore = (member.context ?? agent.context)?.used ?? 0;
    const { content, postponed } = await promptFor(member, batch, fresh);
    await onDeliver?.();
    for (const text of postponed) member.note({ kind: 'noted', key: agent.key, text });
    member.enter('running');
    const { stopReason, tokens } = content.length > 0 ? await conversation.prompt(content, signal) : NOTHING_SAID;
    member.remember();
    if (tokens ?? member.context) member.note({ kind: 'usage', key: agent.key, tokens, context: member.context });
    // Only the end of its process takes down what it has put in the background. The conversation is loaded again later.
    if (signal.aborted && !member.closed && (await conversation.hasBackgroundWork?.())) await session.end();
    return { end: signal.aborted && stopReason === 'cancelled' ? 'stopped' : stopReason };
  } catch (error) {
    if (error instanceof StoreError) throw error;
    // A turn that fails has spent too. Where the agent does not say how much, its context has grown by at least that.
    const growth = (member.context?.used ?? 0) - usedBefore;
    const tokens =
      (error instanceof BackendError ? error.tokens : undefined) ??
      (growth > 0 ? { input: growth, output: 0 } : undefined);
    if (tokens) member.note({ kind: 'usage', key: agent.key, tokens, context: member.context });
    if (signal.aborted) return { end: 'stopped' };
    const fault = faultOf(error);
    if (fault.kind === 'crashed') noteCrash(member, fault.message);
    if (fault.kind === 'crashed' || fault.kind === 'sign-in') await session.end();
    return { end: 'fault', fault: await holdAfter(member, fault) };
  }
}

export async function openSession(
  member: Member,
  signal: AbortSignal,
): Promise<{ conversation: Conversation; fresh: boolean }> {
  const began = Date.now();
  const note = (ok: boolean): void =>
    noteStart(member, { queuedMs: member.queuedMs, startupMs: Date.now() - began, ok });
  const opened = await member.session.open(signal).catch((error: unknown) => {
    if (!signal.aborted) note(false);
    throw error;
  });
  if (opened.started) note(true);
  member.choices.keep(opened.conversation);
  if (opened.fresh) member.context = undefined;
  member.needsBriefing ||= opened.started;
  return opened;
}

export function faultOf(error: unknown): Fault {
  if (error instanceof BackendError) return error.fault;
  return { kind: error instanceof Refusal ? 'missing' : 'failed', message: redact(messageOf(error)) };
}
