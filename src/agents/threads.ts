import { isAssignment, type Envelope, type Mail } from '../chat/mail';
import { oneLine } from '../system/excerpt';
import { wholeAnswer } from './attempt';
import type { OrgEvent, TurnOutcome } from './events';
import { hasChildAtWork, isEa, parentOf, readerOf, seatOf, threadAgentsOf } from './hierarchy';
import type { AgentRecord, OrgState } from './state';

// A thread is one asker's conversation with an EA: a `cadre ask`, a Slack thread, an ACP session. It has an agent of its
// own. Mail carries the thread to the workers and back in their reports, which that agent reads in place of the root.

const ANSWERS_KEPT = 200;
const RECENT_THREADS = 5;
const TITLE_LENGTH = 60;
/** The line in which a bridge says where a message comes from. */
export const HEADING = /^\[.*\]\n/;

/** How a turn ended whose words are for a person: on a thread, or the watchdog's. */
export interface Answer {
  id: string;
  at: number;
  agent: number;
  thread?: string;
  outcome: TurnOutcome;
  /** For an asker that waits for one answer only. */
  whole: TurnOutcome;
  /** The turn was on scheduled events alone. */
  unasked: boolean;
}

/** The thread of what an agent sets going now. A root is on a thread only for the turn, and any other stays on it. */
export function threadOf(agent: AgentRecord | undefined): string | undefined {
  return agent?.parent !== undefined || agent?.turn ? agent.thread : undefined;
}

/**
 * The mail of the next turn. A team's task has a turn to itself. So has each thread that a root serves because it was
 * stored with no agent of its own, or else an answer in the main chat could be posted in Slack.
 */
export function nextBatch({ mailbox, parent }: AgentRecord): Envelope[] {
  const task = mailbox.find(({ mail }) => isAssignment(mail));
  if (task) return [task];
  const other = parent === undefined ? mailbox.findIndex(({ mail }) => mail.thread !== mailbox[0]?.mail.thread) : -1;
  return other < 0 ? mailbox : mailbox.slice(0, other);
}

/** The mail in an agent's mailbox that has one of these ids. */
export function mailAmong({ mailbox }: AgentRecord, ids: string[] = []): Mail[] {
  const found: Mail[] = [];
  for (const { mail } of mailbox) if (ids.includes(mail.id)) found.push(mail);
  return found;
}

/** Whose mailbox has the mail with this id, which was sent to `agent`. Mail to an EA may be with any of its threads. */
export function holderOf(state: OrgState, agent: AgentRecord, id: string): AgentRecord {
  const seat = seatOf(state, agent);
  return [seat, ...threadAgentsOf(state, seat)].find((each) => mailAmong(each, [id]).length > 0) ?? agent;
}

/** Who reads the mail that an event carries, if that is not the agent that the event is about. */
export function otherReaderOf(state: OrgState, event: OrgEvent): AgentRecord | undefined {
  if (event.kind !== 'mailed' && event.kind !== 'fired' && event.kind !== 'reported') return undefined;
  const agent = state.agents.get(event.key);
  const addressee = agent && event.kind === 'reported' ? parentOf(state, agent) : agent;
  const reader = addressee && readerOf(state, addressee, event.mail?.thread);
  return reader?.ownThread === undefined || reader === agent ? undefined : reader;
}

/** Whether it is the agent of a thread that is not one of the recent ones, and that waits for no worker. */
export function isPastThread(state: OrgState, agent: AgentRecord): boolean {
  if (agent.ownThread === undefined || state.eaStates.get(agent.ea)?.recentThreads.includes(agent.key)) return false;
  return !hasChildAtWork(state, agent);
}

/** Notes that an EA has got `mails`, or has ended a turn on them. */
export function noteActivity({ eaStates }: OrgState, agent: AgentRecord, mails: Mail[]): void {
  const eaState = isEa(agent) ? eaStates.get(agent.ea) : undefined;
  if (!eaState) return;
  eaState.lastActive = agent.key;
  if (mails.some(({ purpose }) => purpose !== 'event')) eaState.lastAsked = agent.key;
  if (agent.ownThread === undefined) return;
  agent.threadTitle ??= mails[0] && oneLine(mails[0].text.replace(HEADING, ''), TITLE_LENGTH);
  const others = eaState.recentThreads.filter((key) => key !== agent.key);
  eaState.recentThreads = [...others, agent.key].slice(-RECENT_THREADS);
}

/** What an event about `agent` changes in the threads. It comes before the change to the agent itself. */
export function followThreads({ answers }: OrgState, agent: AgentRecord, event: OrgEvent, at: number): void {
  if (event.kind === 'turn_started' && agent.ownThread === undefined) {
    const batch = mailAmong(agent, event.mail);
    const isNewWork =
      agent.parent === undefined || batch.some(({ from }) => from.kind === 'agent' && from.key === agent.parent);
    agent.thread = batch.findLast(({ thread }) => thread)?.thread ?? (isNewWork ? undefined : agent.thread);
  }
  // An agent with a task or in a team answers to its parent or its run.
  if (event.kind !== 'turn_ended' || (agent.task ?? agent.run) !== undefined) return;
  const { key, thread, watchdog, turn } = agent;
  if (thread === undefined && !watchdog) return;
  const unasked = mailAmong(agent, turn).every(({ purpose }) => purpose === 'event');
  const earlier = answers.findLast((answer) => answer.agent === key && answer.thread === thread && !answer.unasked);
  const whole = wholeAnswer(earlier?.whole, mailAmong(agent, turn), event.outcome);
  answers.push({ id: `${key}/${at}`, at, agent: key, thread, outcome: event.outcome, whole, unasked });
  if (answers.length > ANSWERS_KEPT) answers.shift();
}
