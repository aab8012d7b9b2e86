import { randomUUID } from 'node:crypto';
import type { Attachment, Mail, Sender } from '../chat/mail';
import { reportOf, type Attempt } from './attempt';
import { EXCHANGE_LIMIT } from './exchanges';
import { readerOf, seatOf, superiorOf } from './hierarchy';
import { MailLimits } from './mail-limits';
import type { Org } from './org';
import { ALL_STOPPED, type AgentRecord } from './state';
import { threadOf } from './threads';

/** Outside clients cannot be told apart from one connection to the next, so they share one rate limit. */
const OUTSIDE_CLIENTS = {};

/** `agent` is absent for the user. A thread's agent signs as its root, which is the parent of the workers. */
export function senderOf(agent: AgentRecord | undefined): Sender {
  if (!agent) return { kind: 'user' };
  const { key, name, parent = key, ownThread } = agent;
  return { kind: 'agent', key: ownThread === undefined ? key : parent, name };
}

/** `sender` is absent for the user. */
export function mailFrom(sender: AgentRecord | undefined, purpose: Mail['purpose'], text: string): Mail {
  return { id: randomUUID(), from: senderOf(sender), purpose, text, thread: threadOf(sender) };
}

/** Puts mail and reports into mailboxes. A `Member` takes them out, between its turns. */
export class Mailroom {
  private readonly limits = new MailLimits();

  constructor(private readonly org: Pick<Org, 'exchanges' | 'record' | 'services' | 'state'>) {}

  /** Returns the mail's id. */
  async send(
    sender: AgentRecord | undefined,
    addressee: AgentRecord,
    text: string,
    attachments?: Attachment[],
    thread = threadOf(sender),
  ): Promise<string> {
    const { org } = this;
    const to = readerOf(org.state, addressee, thread);
    this.limits.admit(sender, to, attachments);
    const mail = { ...mailFrom(sender, 'message', text), attachments, thread };
    if (!sender) org.exchanges.reset(to.key);
    await Promise.all([
      org.record({ kind: 'mailed', key: to.key, mail }),
      sender ? this.countExchange(sender, to) : this.resumeSchedules(to),
    ]);
    return mail.id;
  }

  /** An outside MCP client writes in the name of `ea`. It is no part of that EA's thread, rate or exchanges. */
  async sendFromOutside(ea: AgentRecord, to: AgentRecord, text: string, attachments?: Attachment[]): Promise<string> {
    this.limits.admit(OUTSIDE_CLIENTS, to, attachments);
    const mail = { ...mailFrom(ea, 'message', text), attachments, thread: undefined };
    this.org.exchanges.reset(to.key);
    await this.org.record({ kind: 'mailed', key: to.key, mail });
    return mail.id;
  }

  /** Scheduled mail counts against its sender's limits when it is scheduled, since it cannot be refused later. */
  admitScheduled(sender: AgentRecord | 'outsider' | undefined, to: AgentRecord): void {
    this.limits.admit(sender === 'outsider' ? OUTSIDE_CLIENTS : sender, to);
  }

  /** After a fault or a stop, the worker owes another report. */
  sendReport(agent: AgentRecord, attempt: Attempt): void {
    const { org } = this;
    const parent = superiorOf(org.state, agent);
    if (!parent) return;
    const mail = mailFrom(agent, 'report', reportOf(attempt, agent.verdict));
    const final = !attempt.fault && attempt.outcome !== 'cancelled';
    const sent = org.record({ kind: 'reported', key: agent.key, mail, final });
    Promise.all([sent, this.countExchange(agent, parent)]).catch((error: unknown) => org.services.onError(error));
  }

  /**
   * The report for the parent if `worker` is killed now. A parent that did not ask for the kill would otherwise wait
   * for ever.
   */
  reportOfKill(worker: AgentRecord, killer: AgentRecord | undefined): Mail | undefined {
    const parent = superiorOf(this.org.state, worker);
    const isAwaited = (worker.run ?? worker.referee) === undefined && (worker.owesReport || worker.mailbox.length > 0);
    if (!parent?.used || parent === killer || !isAwaited) return undefined;
    return mailFrom(worker, 'report', `Not finished. It was killed by ${killer?.name ?? 'the user'}.`);
  }

  /** Pauses both if this mail is one too many in a chain of nothing but mail. */
  async countExchange(sender: AgentRecord, receiver: AgentRecord): Promise<void> {
    const { org } = this;
    if (!org.exchanges.count(sender.key, receiver.key)) return;
    for (const { key } of [sender, receiver]) org.exchanges.reset(key);
    const who =
      sender === receiver ? `"${sender.name}" and its own reminders` : `"${sender.name}" and "${receiver.name}"`;
    const message = `Paused: ${who} had ${EXCHANGE_LIMIT} exchanges and did nothing else.`;
    await org.record({ kind: 'held', keys: [sender.key, receiver.key], hold: { kind: 'paused', message } });
  }

  /** A person's mail on any thread ends the stop of the EA's schedules. Work that was stopped in the main chat stays so. */
  private async resumeSchedules(reader: AgentRecord): Promise<void> {
    const { key, hold, mailbox } = seatOf(this.org.state, reader);
    if (hold?.message === ALL_STOPPED.message && mailbox.every(({ mail }) => mail.purpose === 'event'))
      await this.org.record({ kind: 'released', key });
  }
}
