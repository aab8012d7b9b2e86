import { isAssignment, type Envelope, type Mail } from '../chat/mail';
import { wholeAnswer } from './attempt';
import type { OrgEvent, TurnOutcome } from './events';
import type { AgentRecord, OrgState } from './state';

// A thread is one asker's conversation with an EA: a `cadre ask`, a Slack thread, an ACP session. Mail carries it to
// the workers and back in their reports, so that each asker gets the answers to its own questions.

const ANSWERS_KEPT = 200;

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

/** The thread of what an agent sets going now. A worker stays on its thread, and an EA only for the turn. */
export function threadOf(agent: AgentRecord | undefined): string | undefined {
  return agent?.parent !== undefined || agent?.turn ? agent.thread : undefined;
}

/** The mail of the next turn. An EA takes one thread at a time, in order, and a team's task has a turn to itself. */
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

/** What an event about `agent` changes in the threads. It comes before the change to the agent itself. */
export function followThreads({ answers }: OrgState, agent: AgentRecord, event: OrgEvent, at: number): void {
  if (event.kind === 'turn_started') {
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
