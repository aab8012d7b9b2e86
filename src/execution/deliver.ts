import type { TurnOutcome } from '../agents/events';
import { superiorOf } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import { wasStoppedFor } from '../agents/turn-state';
import { BackendError, faultOf, type Conversation, type Tokens, type TurnResult } from '../backends/contract';
import type { Envelope } from '../chat/mail';
import { StoreError } from '../store/journal';
import { settlesWithin } from '../system/abort';
import { noteCrash, noteStart } from './diagnostics';
import { holdAfter } from './rate-limits';
import { promptFor } from './turn-prompt';

const SIBLINGS_MS = 1500;
const NOTHING_SAID: TurnResult = { stopReason: 'end_turn' };

export type Ending = Pick<TurnOutcome, 'end' | 'fault'>;

/** Gives an agent its mail as a prompt, and books what it spends. `onDeliver` is awaited just before it gets that. */
export async function deliver(
  member: Member,
  batch: Envelope[],
  signal: AbortSignal,
  onDeliver: () => Promise<void> | void,
): Promise<Ending> {
  const { agent, session, turn } = member;
  const stopped = async (): Promise<Ending> => {
    const ending = endingOfStop(signal);
    // Whatever hangs goes with its processes, and the next turn loads the conversation again.
    if (ending.end === 'silent') await session.end();
    return ending;
  };
  try {
    signal.throwIfAborted();
    if (!session.conversation) await awaitSiblings(member, signal);
    const { conversation, fresh } = await openSession(member, signal);
    signal.throwIfAborted();
    turn.contextBefore = (member.context ?? agent.context)?.used ?? 0;
    const { content, postponed } = await promptFor(member, batch, fresh);
    await onDeliver();
    for (const text of postponed) member.note({ kind: 'noted', key: agent.key, text });
    member.enter('running');
    const { stopReason, tokens } = content.length > 0 ? await conversation.prompt(content, signal) : NOTHING_SAID;
    member.remember();
    book(
      member,
      stopReason === 'cancelled' && wasStoppedFor(signal, 'budget') ? atLeastGrowth(member, tokens) : tokens,
    );
    // Only the end of its process takes down what it has put in the background. The conversation is loaded again later.
    if (signal.aborted && !member.closed && (await conversation.hasBackgroundWork?.())) await session.end();
    return signal.aborted && stopReason === 'cancelled' ? await stopped() : { end: stopReason };
  } catch (error) {
    if (error instanceof StoreError) throw error;
    // A turn that fails has spent too.
    book(member, (error instanceof BackendError ? error.tokens : undefined) ?? atLeastGrowth(member));
    if (signal.aborted) return stopped();
    const fault = faultOf(error);
    if (fault.kind === 'crashed') noteCrash(member, fault.message);
    if (fault.kind === 'crashed' || fault.kind === 'sign-in') await session.end();
    return { end: 'fault', fault: await holdAfter(member, fault) };
  }
}

export function endingOfStop(signal: AbortSignal): Ending {
  return { end: wasStoppedFor(signal, 'silence') ? 'silent' : wasStoppedFor(signal, 'budget') ? 'budget' : 'stopped' };
}

/** A worker is told of its siblings when it starts, and their parent may be in the middle of starting them. */
export async function awaitSiblings(
  { org, agent, change, session, lastActive }: Member,
  signal: AbortSignal,
): Promise<void> {
  const isNew = change !== undefined && agent.task !== undefined && !agent.attempt && session.knownBackend?.showsWork;
  const superior = isNew ? superiorOf(org.state, agent) : undefined;
  const turn = superior && org.member(superior).finished;
  const { clock } = org.services;
  if (turn) await settlesWithin(turn, Math.max(0, lastActive + SIBLINGS_MS - clock.now()), signal, clock);
}

/** An agent has spent at least what its context has grown by, whatever it says. */
export function atLeastGrowth({ turn, context }: Member, tokens?: Tokens): Tokens | undefined {
  const growth = turn.unreportedTokens(context?.used);
  return growth > (tokens ? tokens.input + tokens.output : 0) ? { input: growth, output: 0 } : tokens;
}

export function book(member: Member, tokens: Tokens | undefined): void {
  const { agent, context } = member;
  if (tokens ?? context) member.note({ kind: 'usage', key: agent.key, tokens, context });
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
