import { randomUUID } from 'node:crypto';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { BackendError, type Conversation, type Fault, type TurnResult } from '../backends/contract';
import { TurnRecord, type TurnProduct } from '../backends/turn-record';
import { Refusal } from '../operations/refusal';
import { StoreError } from '../store/journal';
import { onAbort, unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { briefingFor } from './briefing';
import type { Outcome } from './events';
import { childrenOf, isLive } from './hierarchy';
import { noteCrash, noteStart } from './logbook';
import type { Sender } from './mail';
import type { Member } from './member';
import { mailPrompt, recapFor, typedPrompt } from './prompts';
import { hasChildAtWork, shortfallOf } from './reports';
import type { Envelope } from './state';

const NOTHING_SAID: TurnResult = { stopReason: 'end_turn' };

type Ending = Pick<Outcome, 'end' | 'fault'>;

/** One turn on all the mail that waits. */
export async function mailTurn(member: Member, signal: AbortSignal): Promise<void> {
  const { org, agent } = member;
  const { key } = agent;
  const slot = await org.admission.enter(signal);
  try {
    if (member.closed || !member.hasDeliverableMail()) return;
    const batch = agent.mailbox.map((envelope) => ({ ...envelope }));
    const started = member.record({ kind: 'turn_started', key, mail: batch.map(({ mail }) => mail.id) });
    const outcome = await turn(member, batch, signal, started, () => member.record({ kind: 'delivered', key }));

    // A stop before the agent got its mail takes back the user's own words, and keeps what other agents sent.
    const reached = member.phase === 'running';
    const done = batch.filter(
      ({ mail }) => !outcome.fault && (reached || (mail.from.kind === 'user' && mail.purpose === 'message')),
    );
    if (!outcome.fault && done.length < batch.length) {
      member.note({ kind: 'held', keys: [key], hold: { kind: 'paused', message: 'Stopped before it read its mail.' } });
    }
    await member.record({ kind: 'turn_ended', key, outcome, acknowledged: done.map(({ mail }) => mail.id) });
  } finally {
    slot?.dispose();
  }
}

export interface Task {
  from: Sender;
  prompt: string;
  signal: AbortSignal;
  /** Called once it has a slot. The task goes ahead if this resolves to true. */
  start(): Promise<boolean>;
  spillFile(): string;
}

export type TaskOutcome = Outcome & TurnProduct;

/**
 * One task of a team run, after whatever the member is doing now. It is no mail: the run's own journal keeps it.
 * Resolves to nothing if it never started.
 */
export async function taskTurn(member: Member, task: Task): Promise<TaskOutcome | undefined> {
  while (member.finished && !task.signal.aborted) await unlessAborted(member.finished, task.signal);
  if (member.closed || task.signal.aborted) return undefined;

  const product = new TurnRecord(() => task.spillFile());
  const result: { outcome?: Outcome } = {};
  const done = member.begin('queued', async (signal) => {
    const slot = await member.org.admission.enter(signal);
    try {
      if (!slot || !(await task.start())) return;
      member.product = product;
      const mail = { id: randomUUID(), from: task.from, purpose: 'task', text: task.prompt } as const;
      result.outcome = await turn(member, [{ mail, stage: 'waiting' }], signal);
    } finally {
      member.product = undefined;
      slot?.dispose();
    }
  });
  const stopListening = onAbort(task.signal, () => void member.stop());
  await done;
  const delegated = result.outcome?.end === 'end_turn' && (await workersDone(member, task.signal));
  stopListening();
  if (!result.outcome) return undefined;
  if (!delegated) return { ...result.outcome, ...product.finish() };
  // It handed work on, so its answer is what it said after their reports.
  const last: Outcome = task.signal.aborted
    ? { ...result.outcome, end: 'stopped' }
    : (member.agent.outcome ?? result.outcome);
  return { ...last, toolCalls: product.finish().toolCalls, output: last.answer };
}

/** Waits until the member's own workers have reported and it has read that. Returns whether there was any such wait. */
async function workersDone(member: Member, signal: AbortSignal): Promise<boolean> {
  const { org, agent } = member;
  const hasReport = (): boolean => agent.mailbox.some(({ mail }) => mail.purpose === 'report');
  const waits = (): boolean =>
    !member.closed && (hasChildAtWork(org.state, agent) || (hasReport() && (member.busy || !agent.hold)));
  if (!waits()) return false;
  while (waits() && !signal.aborted) await org.nextChange(signal);
  if (signal.aborted)
    await Promise.all(
      childrenOf(org.state, agent)
        .filter(isLive)
        .map((child) => org.kill(child, agent)),
    );
  return true;
}

async function turn(
  member: Member,
  batch: Envelope[],
  signal: AbortSignal,
  started?: Promise<void>,
  onDeliver?: () => Promise<void>,
): Promise<Outcome> {
  const { chat } = member;
  member.denials = [];
  member.enter('starting');
  chat.beginTurn(batch);
  await started;
  const { end, fault } = await deliver(member, batch, signal, onDeliver);
  const outcome = { end, fault, answer: chat.answer.trim(), denials: member.denials };
  const shortfall = end === 'stopped' ? 'Stopped.' : shortfallOf(outcome);
  if (shortfall && !member.closed) chat.notice(fault ? 'error' : end === 'stopped' ? 'info' : 'warning', shortfall);
  chat.endTurn();
  return outcome;
}

async function deliver(
  member: Member,
  batch: Envelope[],
  signal: AbortSignal,
  onDeliver?: () => Promise<void>,
): Promise<Ending> {
  const { agent, line } = member;
  try {
    signal.throwIfAborted();
    const { conversation, fresh } = await open(member, signal);
    signal.throwIfAborted();
    const prompt = promptFor(member, batch, fresh);
    await onDeliver?.();
    member.enter('running');
    const { stopReason, tokens } = prompt.length > 0 ? await conversation.prompt(prompt, signal) : NOTHING_SAID;
    member.remember();
    if (tokens ?? member.context) member.note({ kind: 'usage', key: agent.key, tokens, context: member.context });
    return { end: signal.aborted && stopReason === 'cancelled' ? 'stopped' : stopReason };
  } catch (error) {
    if (error instanceof StoreError) throw error;
    if (signal.aborted) return { end: 'stopped' };
    const fault = faultOf(error);
    if (fault.kind === 'crashed') noteCrash(member, fault.message);
    if (fault.kind === 'crashed' || fault.kind === 'sign-in') await line.hangUp();
    return { end: 'fault', fault };
  }
}

async function open(member: Member, signal: AbortSignal): Promise<{ conversation: Conversation; fresh: boolean }> {
  const began = Date.now();
  const note = (ok: boolean): void =>
    noteStart(member, { queuedMs: member.queuedMs, startupMs: Date.now() - began, ok });
  const opened = await member.line.open(signal).catch((error: unknown) => {
    if (!signal.aborted) note(false);
    throw error;
  });
  if (opened.started) note(true);
  member.needsBriefing ||= opened.started;
  return opened;
}

function promptFor(member: Member, batch: Envelope[], fresh: boolean): ContentBlock[] {
  const { org, agent, line } = member;
  if (line.knownBackend?.typesInto === 'program') return typedPrompt(batch);
  if (agent.parent !== undefined) {
    return mailPrompt(batch, fresh ? recapFor(agent, childrenOf(org.state, agent).filter(isLive)) : undefined);
  }
  // A slash command works only at the very start of a prompt, so the briefing waits for the next one.
  if (!member.needsBriefing || batch[0]?.mail.text.startsWith('/')) return mailPrompt(batch);
  member.needsBriefing = false;
  return mailPrompt(batch, briefingFor(org, agent));
}

export function faultOf(error: unknown): Fault {
  if (error instanceof BackendError) return error.fault;
  return { kind: error instanceof Refusal ? 'missing' : 'failed', message: redact(messageOf(error)) };
}
