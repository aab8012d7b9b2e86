import { addsToAnswer, attemptAfter, shortfallOf } from '../agents/attempt';
import type { OrgEvent, TurnOutcome } from '../agents/events';
import type { Member } from '../agents/member';
import { nextBatch } from '../agents/threads';
import { TurnState, wasStoppedFor } from '../agents/turn-state';
import type { TurnRecord } from '../backends/turn-record';
import { isAssignment, type Envelope, type Mail } from '../chat/mail';
import { deliver, type Ending } from './deliver';
import type { Snapshots } from './snapshots';
import { isSlashCommand, upToSlashCommand } from './turn-prompt';
import { inWorkplace, keepUnfinished, showedNothing } from './workplace';

const NO_ANSWER = 'It ended its turn with no answer, no tool call and no edit.';

const AFTER_SILENCE =
  'Your last turn was stopped, because it showed no sign of life for too long. If a command hung, do not run it that way again.';

export interface TurnOptions {
  snapshots: Snapshots;
  /** That of a team's task. */
  timeoutSeconds?: number;
  /** Asked once it has a slot. The turn goes ahead if this resolves to true. */
  isReady(): boolean | Promise<boolean>;
  /** What collects the turn's output, if anything does. */
  recordFor(batch: Mail[]): TurnRecord | undefined;
  /** Asked when the turn was stopped for its silence. If not, the turn has failed. */
  repeatsSilentTurn(): boolean;
}

/** One turn on the mail that waits. Every turn of every agent is taken here. */
export async function takeTurn(member: Member, signal: AbortSignal, options: TurnOptions): Promise<void> {
  const { org, agent } = member;
  // The agents that the watchdog is to look into may well hold every slot.
  const slot = agent.watchdog ? undefined : await org.admission.enter(signal);
  const leaveSlot = (): void => slot?.dispose();
  try {
    if (!member.closed && (await options.isReady()))
      await turnOn(member, upToSlashCommand(nextBatch(agent)), signal, { ...options, leaveSlot });
  } finally {
    leaveSlot();
  }
}

async function turnOn(
  member: Member,
  waiting: Envelope[],
  signal: AbortSignal,
  options: TurnOptions & { leaveSlot: () => void },
): Promise<void> {
  const { org, agent, chat } = member;
  const { key } = agent;
  const batch: Envelope[] = [];
  const mails: Mail[] = [];
  for (const { mail, stage } of waiting) {
    batch.push({ mail, stage });
    mails.push(mail);
  }
  // The run's own journal says whether its task must be done again, and thousands of them must not swell the folder's.
  const record = (event: OrgEvent & { key: number }): Promise<void> | void =>
    mails.every(isAssignment) && !(event.kind === 'delivered' && agent.notes) ? org.apply(event) : member.record(event);

  org.exchanges.beginTurn(key);
  const turn = (member.turn = new TurnState(options.recordFor(mails)));
  const started = record({ kind: 'turn_started', key, mail: mails.map(({ id }) => id) });
  member.enter('starting');
  chat.beginTurn(batch);
  await started;
  const onDeliver = (): Promise<void> | void => record({ kind: 'delivered', key });
  // A turn that was left on a runner is collected even if the task is now to run here.
  const isAway = member.isRemote || org.runners.jobs.on(agent.change ?? '') !== undefined;
  const ending = await inWorkplace(member, options.snapshots, signal, async (checkOut) =>
    isAway
      ? (await import('./remote/deliver')).deliverRemotely(member, batch, signal, { ...options, onDeliver, checkOut })
      : deliver(member, batch, signal, onDeliver),
  );
  await turn.steering;
  batch.push(...turn.steered);
  mails.push(...turn.steered.map(({ mail }) => mail));
  const outcome = outcomeOf(member, batch, ending.end === 'silent' ? afterSilence(member, options) : ending);
  // A team's task that is cut off ends there, and goes on when its run does.
  const waitsForBudget = outcome.end === 'budget' && !agent.isAssigned && org.spentGoalBudgetOf(agent) !== undefined;
  if (outcome.end === 'silent' || waitsForBudget) outcome.isRepeated = true;
  if (ending.end === 'stopped' && wasStoppedFor(signal, 'newer-mail')) outcome.wasInterrupted = true;
  if (agent.change !== undefined && outcome.end !== 'silent')
    await keepUnfinished(member, attemptAfter(agent, mails, outcome));
  announce(member, outcome);
  chat.endTurn();

  // A stop before the agent got its mail takes back the user's own words, and keeps what other agents sent.
  const reached = member.phase === 'running';
  const keepsMail = outcome.fault !== undefined || outcome.isRepeated;
  const unread = outcome.end === 'stopped' ? turn.unread : [];
  const done = batch
    .filter(({ mail }) => !keepsMail && (reached || (mail.from.kind === 'user' && mail.purpose === 'message')))
    .filter((envelope) => !unread.includes(envelope));
  // An interruption adds to what was said. Mail that the agent may not have read goes again, with the new mail.
  const isUnread = !turn.hasResponded && !member.inTerminal && wasStoppedFor(signal, 'newer-mail');
  const acknowledged = (isUnread ? done.filter(isSlashCommand) : done).map(({ mail }) => mail.id);
  if (!keepsMail && done.length < batch.length && !agent.isAssigned && !outcome.wasInterrupted)
    member.note({ kind: 'held', keys: [key], hold: { kind: 'paused', message: 'Stopped before it read its mail.' } });
  await record({ kind: 'turn_ended', key, outcome, acknowledged });
}

function afterSilence(member: Member, options: TurnOptions): Ending {
  const { key, silences = 0 } = member.agent;
  member.note({ kind: 'noted', key, text: AFTER_SILENCE });
  if (options.repeatsSilentTurn()) return { end: 'silent' };
  const { silentSeconds } = member.org.services.settings.current.limits;
  const times = silences > 0 ? `, ${silences + 1} times` : '';
  const message = `It was stopped after ${silentSeconds} s with no sign of life (limits.silentSeconds)${times}.`;
  return { end: 'fault', fault: { kind: 'failed', message } };
}

function outcomeOf(member: Member, batch: Envelope[], ending: Ending): TurnOutcome {
  const { denials, declared } = member.turn;
  const answer = member.chat.answer.trim();
  const isEmpty = ending.end === 'end_turn' && !declared && showedNothing(member) && asksForSomething(member, batch);
  return isEmpty
    ? { end: 'fault', fault: { kind: 'failed', message: NO_ANSWER }, answer, denials }
    : { end: ending.end, fault: ending.fault, answer, denials, declared };
}

/** A report, a reminder or a note to an agent that has answered already may leave nothing to say. */
function asksForSomething({ agent }: Member, batch: Envelope[]): boolean {
  const mails = batch.map(({ mail }) => mail);
  return (
    !addsToAnswer(agent, mails) &&
    !batch.some(isSlashCommand) &&
    mails.some(({ purpose, isAside }) => purpose === 'task' || (purpose === 'message' && !isAside))
  );
}

function announce(member: Member, outcome: TurnOutcome): void {
  const { end, fault, wasInterrupted } = outcome;
  const text = end !== 'stopped' ? shortfallOf(outcome) : wasInterrupted ? 'Interrupted.' : 'Stopped.';
  const severity = fault && fault.kind !== 'limited' ? 'error' : end === 'stopped' ? 'info' : 'warning';
  if (fault?.kind !== 'limited') member.limitedSince = undefined;
  if (text && !member.closed) member.chat.notice(severity, text);
}
