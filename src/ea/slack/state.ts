import { z } from 'zod';
import type { Fold } from '../../store/journal';

/** Slack redelivers within minutes. Older ids only make a reply in their thread count without a mention. */
const IDS_KEPT = 5000;

const card = z.object({
  request: z.string(),
  /** As Slack's markup. The rest is plain text. */
  title: z.string(),
  body: z.string(),
  notes: z.array(z.string()),
  canAlways: z.boolean(),
  /** It is a question that no button can answer. */
  needsFields: z.boolean().optional(),
  /** How the request ended. */
  verdict: z.string().optional(),
});
/** A permission request as Slack shows it. */
export type Card = z.infer<typeof card>;

export const posted = z.object({ channel: z.string(), ts: z.string() });
export type Posted = z.infer<typeof posted>;

const letter = z.object({
  id: z.string(),
  at: z.number(),
  channel: z.string(),
  threadTs: z.string().optional(),
  /** As Slack's markup, and short enough for one message. */
  text: z.string(),
  card: card.optional(),
  /** Where its card is. It stays in the outbox until the card has its verdict too. */
  posted: posted.optional(),
});
/** One Slack message in the outbox. */
export type Letter = z.infer<typeof letter>;

const slackEvent = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('received'), message: z.string(), thread: z.string() }),
  /** `answer`: the id of the answer that the letters hold. */
  z.object({ kind: z.literal('queued'), letters: z.array(letter), answer: z.string().optional() }),
  z.object({ kind: z.literal('settled'), id: z.string(), verdict: z.string() }),
  /** Without `posted`, it was given up. */
  z.object({ kind: z.literal('sent'), id: z.string(), posted: posted.optional() }),
]);
export type SlackEvent = z.infer<typeof slackEvent>;

export interface SlackState {
  /** Oldest first. */
  outbox: Map<string, Letter>;
  /** Messages that were taken in, the threads that they were in, and answers that were queued. */
  known: Set<string>;
}

export function threadName(channel: string, ts: string): string {
  return `slack:${channel}:${ts}`;
}

export function placeOf(thread: string | undefined): Pick<Letter, 'channel' | 'threadTs'> | undefined {
  const [, channel, threadTs] = /^slack:([^:]+):(.+)$/.exec(thread ?? '') ?? [];
  return channel === undefined ? undefined : { channel, threadTs };
}

/** A card is posted while it is open, and changed once it is not. One that was settled first is never posted. */
export function isDue({ card, posted }: Letter): boolean {
  return !card || (posted !== undefined) === (card.verdict !== undefined);
}

/** What may be sent now: the oldest of each channel, so that a channel that refuses holds up no other. */
export function headsOf({ outbox }: SlackState): Letter[] {
  const heads = new Map<string, Letter>();
  for (const each of outbox.values()) if (isDue(each) && !heads.has(each.channel)) heads.set(each.channel, each);
  return [...heads.values()];
}

function remember(known: Set<string>, ...ids: string[]): void {
  for (const id of ids) {
    known.delete(id);
    known.add(id);
  }
  for (const oldest of known) {
    if (known.size <= IDS_KEPT) break;
    known.delete(oldest);
  }
}

/** Long enough for a post that was under way when its card was settled. */
const UNPOSTED_CARD_MS = 600_000;

export const slackFold: Fold<SlackState, SlackEvent> = {
  name: 'slack',
  event: slackEvent,
  initial: () => ({ outbox: new Map(), known: new Set() }),
  apply({ outbox, known }, event, at) {
    if (event.kind === 'received') remember(known, event.thread, event.message);
    else if (event.kind === 'queued') {
      for (const each of event.letters) outbox.set(each.id, each);
      if (event.answer !== undefined) remember(known, event.answer);
    } else {
      const old = outbox.get(event.id);
      if (old?.card && event.kind === 'settled')
        outbox.set(old.id, { ...old, at, card: { ...old.card, verdict: event.verdict } });
      else if (old?.card && !old.posted && event.kind === 'sent' && event.posted)
        outbox.set(old.id, { ...old, posted: event.posted });
      else outbox.delete(event.id);
      for (const each of outbox.values())
        if (each.card?.verdict !== undefined && !each.posted && at - each.at > UNPOSTED_CARD_MS) outbox.delete(each.id);
    }
  },
};
