import type { Attachment } from '../chat/mail';
import { Refusal } from '../operations/refusal';
import type { AgentRecord } from './state';

const MAIL_LIMITS = {
  perMinute: 600,
  unread: 1000,
  unreadCharacters: 4_000_000,
  attachments: 1000,
  attachedCharacters: 4_000_000,
};

const MINUTE_MS = 60_000;

function lengthOf(attachments: Attachment[] = []): number {
  return attachments.reduce((sum, { path, text = '' }) => sum + path.length + text.length, 0);
}

/** Refuses a flood of mail before any of it is stored. Reports are the controller's own, and are never refused. */
export class MailLimits {
  private readonly sentAt = new WeakMap<object, number[]>();

  constructor(private readonly now: () => number = () => performance.now()) {}

  /** `sender` is whoever the rate is counted for. It is absent for the user, who may write at any rate. */
  admit(sender: object | undefined, receiver: AgentRecord, attachments: Attachment[] = []): void {
    const { perMinute, unread, unreadCharacters, attachedCharacters } = MAIL_LIMITS;
    if (attachments.length > MAIL_LIMITS.attachments || lengthOf(attachments) > attachedCharacters) {
      throw new Refusal(
        `A mail may have ${MAIL_LIMITS.attachments} attachments, with ${attachedCharacters} characters in all. Attach files by their path.`,
      );
    }
    if (!sender) return;
    if (receiver.mailbox.length >= unread)
      throw new Refusal(`"${receiver.name}" has ${unread} unread mails, which is the limit. Let it read them first.`);
    // All that waits goes into one prompt.
    const waiting = receiver.mailbox.reduce((sum, { mail }) => sum + mail.text.length + lengthOf(mail.attachments), 0);
    if (waiting >= unreadCharacters) {
      throw new Refusal(
        `"${receiver.name}" has ${unreadCharacters} characters of unread mail, which is the limit. Let it read them first.`,
      );
    }
    const now = this.now();
    const recent = (this.sentAt.get(sender) ?? []).filter((at) => at > now - MINUTE_MS);
    if (recent.length >= perMinute)
      throw new Refusal(`An agent or an MCP client may send ${perMinute} mails a minute. Say it in fewer, or wait.`);
    this.sentAt.set(sender, [...recent, now]);
  }
}
