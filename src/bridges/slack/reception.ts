import { z } from 'zod';
import type { SlackSettings } from '../../config/slack';
import type { Client } from '../../controller/client';
import { escape } from '../../ea/slack/text';
import { Refusal } from '../../operations/refusal';
import { settlesWithin } from '../../system/abort';
import { messageOf } from '../../system/errors';
import type { Envelope, SlackApi } from './api';

/** Slack wants its acknowledgement within three seconds. */
const NAME_MS = 1000;

const messageEvent = z.object({
  event: z.object({
    type: z.enum(['message', 'app_mention']),
    // Every other subtype is a notice, an edit or a bot's.
    subtype: z.enum(['thread_broadcast', 'file_share']).optional(),
    bot_id: z.null().optional(),
    channel: z.string(),
    channel_type: z.string().optional(),
    user: z.string(),
    text: z.string(),
    ts: z.string(),
    thread_ts: z.string().optional(),
    files: z.array(z.unknown()).optional(),
  }),
});

const click = z.object({
  type: z.literal('block_actions'),
  user: z.object({ id: z.string() }),
  channel: z.object({ id: z.string() }),
  message: z.object({ thread_ts: z.string().optional() }).optional(),
  actions: z.tuple([z.object({ action_id: z.enum(['once', 'always', 'deny']), value: z.string() })]),
});

/** Slack's markup as the sender typed it, without the mention of the bot. */
export function plainText(text: string, botUser: string): string {
  return text
    .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_all, target: string, label: string | undefined) => {
      if (target === `@${botUser}`) return '';
      if (/^[@#]/.test(target)) return label ? target.charAt(0) + label : target;
      if (target.startsWith('!')) return label ?? `@${target.slice(1)}`;
      // Slack makes a link of anything like "setup.py".
      const isTyped = label !== undefined && target.replace(/^(?:https?:\/\/|mailto:)/, '') === label;
      return isTyped ? label : label === undefined || label === target ? target : `${label} (${target})`;
    })
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&')
    .trim();
}

export interface ReceptionOwner {
  client: Client;
  settings: () => SlackSettings;
  log: (message: string) => void;
}

/** Takes in what Slack delivers, in order. A message is acknowledged only once it is stored. */
export class Reception {
  private readonly names = new Map<string, string | undefined>();
  private queue = Promise.resolve();

  constructor(
    private readonly api: SlackApi,
    private readonly botUser: string,
    private readonly owner: ReceptionOwner,
  ) {}

  take(envelope: Envelope): void {
    this.queue = this.queue
      .then(() => this.handle(envelope))
      .catch((error: unknown) => this.owner.log(`A message from Slack was not taken in: ${messageOf(error)}`));
  }

  private async handle(envelope: Envelope): Promise<void> {
    const message = envelope.type === 'events_api' ? messageEvent.safeParse(envelope.payload).data : undefined;
    const action = envelope.type === 'interactive' ? click.safeParse(envelope.payload).data : undefined;
    const followUp = message && (await this.receive(message.event));
    envelope.acknowledge();
    if (action) await this.answer(action);
    await followUp?.();
  }

  /** Resolves to what is left to do after the acknowledgement. */
  private async receive(event: z.infer<typeof messageEvent>['event']): Promise<(() => Promise<void>) | undefined> {
    const { channel, user, ts, thread_ts } = event;
    const typed = plainText(event.text, this.botUser);
    if (user === this.botUser || typed === '') return undefined;
    const isDirect = event.type === 'app_mention' || event.channel_type === 'im';
    const addressed = isDirect || event.text.includes(`<@${this.botUser}>`);
    if (!addressed && thread_ts === undefined) return undefined;

    const { client } = this.owner;
    const text = event.files?.length ? `${typed}\n(The files sent with this are not available to you.)` : typed;
    const user_name = await this.nameOf(user);
    const input = { channel, ts, thread_ts, user, user_name, text, addressed };
    const { status, thread } = await client.call('receive_from_slack', input);
    if (status === 'taken') void this.api.markSeen({ channel, ts });
    if (status === 'forbidden' && isDirect) this.turnAway({ channel, threadTs: thread_ts }, user);
    if (status !== 'stop' && status !== 'stop-all') return undefined;
    return async () => {
      await (status === 'stop' ? client.call('stop_thread', { thread }) : client.call('stop_all', {}));
      const done = status === 'stop' ? "Stopped this thread's work." : 'Stopped all agents.';
      await client.call('slack_reply', { channel, thread_ts: thread_ts ?? ts, text: done });
    };
  }

  private async answer({ user, channel, message, actions: [action] }: z.infer<typeof click>): Promise<void> {
    const place = { channel: channel.id, threadTs: message?.thread_ts };
    if (!this.isAllowed(user.id)) {
      this.turnAway(place, user.id);
      return;
    }
    try {
      const who = (await this.nameOf(user.id)) ?? user.id;
      await this.owner.client.call('answer_request', { id: action.value, answer: action.action_id, who });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      void this.api.whisper(place, user.id, escape(error.message));
    }
  }

  private isAllowed(user: string): boolean {
    return this.owner.settings().allowedUsers.includes(user);
  }

  private turnAway(place: { channel: string; threadTs?: string }, user: string): void {
    void this.api.whisper(place, user, `Cadre obeys only those in its setting slack.allowedUsers. Your id is ${user}.`);
  }

  private async nameOf(user: string): Promise<string | undefined> {
    if (this.isAllowed(user) && !this.names.has(user)) {
      this.names.set(user, undefined);
      const asked = this.api.nameOf(user).then((found) => found.ok && this.names.set(user, found.name));
      await settlesWithin(asked, NAME_MS);
    }
    return this.names.get(user);
  }
}
