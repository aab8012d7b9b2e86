import type { Message, Text } from '../remote/protocol';

/** Past this many characters of one job's output, a runner would run out of memory before git had carried them. */
const TEXT_LIMIT = 50_000_000;
const CUT_SHORT = `\n[A runner sends at most ${TEXT_LIMIT / 1_000_000} MB of output, so the rest is missing.]\n`;
/** Longer than any key. */
const LONGEST_HELD = 10_000;
/** The start of what may be the first part of a key: the last word, or a private key that has not ended. */
const UNFINISHED = /-----BEGIN (?![^]*-----END [A-Z ]*-----\S*\s)|(?<!\S)\S*$/;

/** The messages that wait for the next batch. Pieces of one stream are joined, so that no key gets past `clean` in two halves. */
export class PendingMessages {
  private messages: Message[] = [];
  /** By stream, what has come since the last message of another kind. */
  private readonly open = new Map<string, Text>();
  private readonly cutShort = new Set<string>();
  private length = 0;

  constructor(private readonly clean: (message: Message) => Message) {}

  add(message: Message): void {
    if (message.kind !== 'text') {
      this.closeStreams();
      this.messages.push(this.clean(message));
      return;
    }
    const stream = `${message.stream} ${'id' in message ? String(message.id) : ''}`;
    // A thought and a message must keep their order.
    const isOther = ([key, open]: [string, Text]): boolean => key !== stream && open.stream.startsWith('agent_');
    if (message.stream.startsWith('agent_') && [...this.open].some(isOther)) this.closeStreams();
    this.length += message.text.length;
    if (this.cutShort.has(stream)) return;
    if (this.length > TEXT_LIMIT) this.cutShort.add(stream);
    const text = this.length > TEXT_LIMIT ? CUT_SHORT : message.text;
    this.open.set(stream, { ...message, text: (this.open.get(stream)?.text ?? '') + text });
  }

  /** Unless `isLast`, the end of each stream stays if more of the same word may follow. */
  take({ isLast = false } = {}): Message[] {
    if (isLast) this.closeStreams();
    for (const open of this.open.values()) {
      const end = open.text.slice(-LONGEST_HELD);
      const cut = open.text.length - end.length + Math.max(0, end.search(UNFINISHED));
      if (cut > 0) this.messages.push(this.clean({ ...open, text: open.text.slice(0, cut) }));
      open.text = open.text.slice(cut);
    }
    return this.messages.splice(0);
  }

  private closeStreams(): void {
    for (const open of this.open.values()) if (open.text !== '') this.messages.push(this.clean(open));
    this.open.clear();
  }
}
