import { randomUUID } from 'node:crypto';
import { TurnRecord, type TurnProduct } from '../backends/turn-record';
import { onAbort, unlessAborted } from '../system/abort';
import type { Outcome } from './events';
import { childrenOf, isLive, subtree } from './hierarchy';
import type { Sender } from './mail';
import type { Member } from './member';
import { hasChildAtWork } from './reports';
import type { Envelope } from './state';
import { turn } from './turns';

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
  const { org, agent } = member;
  let outcome = await attempt(member, task, 'waiting');
  while (outcome?.fault?.kind === 'limited') {
    // The same attempt goes on, and holds no slot meanwhile.
    await member.record({ kind: 'held', keys: [agent.key], hold: outcome.fault });
    while (member.waitsOutLimit && !task.signal.aborted) await org.nextChange(task.signal);
    const next = agent.hold
      ? undefined
      : await attempt(member, { ...task, start: () => Promise.resolve(!org.blockerFor(agent)) }, 'delivered');
    if (!next && agent.hold) await member.record({ kind: 'released', key: agent.key });
    outcome = next
      ? { ...next, toolCalls: [...outcome.toolCalls, ...next.toolCalls] }
      : { ...outcome, end: 'stopped', fault: undefined };
  }
  return outcome;
}

async function attempt(member: Member, task: Task, stage: Envelope['stage']): Promise<TaskOutcome | undefined> {
  while (member.finished && !task.signal.aborted) await unlessAborted(member.finished, task.signal);
  if (member.closed || task.signal.aborted) return undefined;

  const product = new TurnRecord(() => task.spillFile());
  const own: { outcome?: Outcome; delegated?: boolean } = {};
  const done = member.begin('queued', async (signal) => {
    const slot = await member.org.admission.enter(signal);
    try {
      if (!slot || !(await task.start())) return;
      member.product = product;
      const mail = { id: randomUUID(), from: task.from, purpose: 'task', text: task.prompt } as const;
      own.outcome = await turn(member, [{ mail, stage }], signal, undefined, () => forgetNotes(member));
      // Here, since their reports would wake the member as soon as this turn is over.
      if (own.outcome.fault?.kind === 'limited') return;
      if (own.outcome.end !== 'end_turn') await callOffWorkers(member);
      else own.delegated = !member.teamRole?.backend.runsCommand && awaitsWorkers(member);
    } finally {
      member.product = undefined;
      slot?.dispose();
    }
  });
  const stopListening = onAbort(task.signal, () => void member.stop());
  await done;
  const last = own.outcome && own.delegated ? await afterWorkers(member, own.outcome, task.signal) : undefined;
  stopListening();
  return (
    own.outcome && {
      ...(last ?? own.outcome),
      ...product.finish(),
      ...(last && { output: last.answer, outputFile: undefined }),
    }
  );
}

/** A task is no mail, so its delivery is recorded only if notes went with it. */
async function forgetNotes(member: Member): Promise<void> {
  if (member.agent.notes) await member.record({ kind: 'delivered', key: member.agent.key });
}

function awaitsWorkers({ org, agent }: Member): boolean {
  return hasChildAtWork(org.state, agent) || agent.mailbox.some(({ mail }) => mail.purpose === 'report');
}

/** A member that handed work on has finished once it has read the reports, or once nobody can take another turn. */
async function afterWorkers(member: Member, handedOn: Outcome, signal: AbortSignal): Promise<Outcome> {
  const { org, agent } = member;
  const workers = (): Member[] =>
    subtree(org.state, agent)
      .slice(1)
      .filter(isLive)
      .map((worker) => org.member(worker));
  const goesOn = (): boolean =>
    member.busy ||
    member.waitsOutLimit ||
    member.hasDeliverableMail() ||
    workers().some((worker) => worker.hasTurnToTake);
  while (!signal.aborted && !member.closed && goesOn()) await org.nextChange(signal);
  if (!signal.aborted && !member.closed && !awaitsWorkers(member)) return agent.outcome ?? handedOn;

  const hold = [member, ...workers()].find((each) => each.agent.hold)?.agent.hold;
  const message = org.blockerFor(agent)?.message ?? hold?.message ?? 'Its workers did not report.';
  await callOffWorkers(member);
  return signal.aborted || member.closed
    ? { ...handedOn, end: 'stopped' }
    : { ...handedOn, end: 'fault', fault: { kind: 'failed', message } };
}

/** Nothing of an attempt that did not complete goes on, or wakes the member later. */
async function callOffWorkers(member: Member): Promise<void> {
  const { org, agent } = member;
  const reports = agent.mailbox.filter(({ mail }) => mail.purpose === 'report');
  await Promise.all([
    ...childrenOf(org.state, agent)
      .filter(isLive)
      .map((child) => org.kill(child, agent)),
    ...reports.map(({ mail }) => member.record({ kind: 'withdrawn', key: agent.key, id: mail.id })),
  ]);
}
