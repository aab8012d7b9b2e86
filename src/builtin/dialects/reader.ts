import { CollectedText } from './collected-text';

/** A piece of grammar. It pauses whenever it needs text that has not arrived, so it never sees where chunks end. */
export type Parsing<T = void> = Generator<undefined, T, undefined>;

/** Is given successive chunks, and answers with the index just past what it looks for, or -1. */
export type Finder = (chunk: string) => number;

/** Some models write a backslash and a letter where they mean a line break or a tab. */
export const ESCAPED_BLANKS = ['\\n', '\\r', '\\t'];

/** Feeds a stream of text to a grammar. No character is searched again once the grammar has passed it. */
export class Reader {
  private readonly grammar: Parsing;
  private unread = '';
  private received = 0;
  private ended = false;
  private finished = false;
  /** While this is set the grammar sleeps, so that a long value costs little more than collecting it. */
  private finder: Finder | undefined;
  private readonly searched = new CollectedText();
  private foundAt = -1;

  constructor(grammar: (reader: Reader) => Parsing) {
    this.grammar = grammar(this);
  }

  /** How much of the stream the grammar has passed. */
  get offset(): number {
    return this.received - this.unread.length;
  }

  push(chunk: string): void {
    if (this.finished) return;
    this.received += chunk.length;
    if (this.finder) {
      const end = this.finder(chunk);
      if (end < 0) {
        this.searched.add(chunk);
        return;
      }
      this.unread += this.searched.take();
      this.foundAt = this.unread.length + end;
    }
    this.unread += chunk;
    this.finished = this.grammar.next().done === true;
  }

  end(): void {
    this.ended = true;
    this.unread += this.searched.take();
    this.grammar.next();
    this.finished = true;
  }

  /** The next character, left unread. Absent at the end of the stream. */
  *peek(): Parsing<string | undefined> {
    while (this.unread === '' && !this.ended) yield;
    return this.unread[0];
  }

  /** Whichever of these comes next, left unread. None may begin another. */
  *comesNext(...literals: string[]): Parsing<string | undefined> {
    for (;;) {
      const literal = literals.find((each) => this.unread.startsWith(each));
      if (literal || this.ended || !literals.some((each) => each.startsWith(this.unread))) return literal;
      yield;
    }
  }

  /** Passes whichever of these comes next. */
  *match(...literals: string[]): Parsing<string | undefined> {
    const literal = yield* this.comesNext(...literals);
    return literal && this.pass(literal.length);
  }

  /** Passes the text before the first character that `stop` matches. */
  *before(stop: RegExp): Parsing<string> {
    let text = '';
    for (;;) {
      const index = this.unread.search(stop);
      text += this.pass(index < 0 ? this.unread.length : index);
      if (index >= 0 || this.ended) return text;
      yield;
    }
  }

  blanks(): Parsing<string> {
    return this.before(/\S/);
  }

  /** Passes what may stand between two tags: blanks, also escaped ones. */
  *gap(): Parsing<string> {
    for (let text = ''; ;) {
      text += yield* this.blanks();
      const escaped = yield* this.match(...ESCAPED_BLANKS);
      if (!escaped) return text;
      text += escaped;
    }
  }

  /** Hands text to `emit` as it arrives, up to the first of `markers`, which is passed and returned. */
  *streamUntil(markers: string[], emit: (text: string) => void): Parsing<string | undefined> {
    const initials = new Set(markers.map((marker) => marker[0]));
    while ((yield* this.peek()) !== undefined) {
      const marker = yield* this.match(...markers);
      if (marker) return marker;
      let length = 1;
      while (length < this.unread.length && !initials.has(this.unread[length])) length++;
      emit(this.pass(length));
    }
    return undefined;
  }

  /** Passes everything up to the end of what `finder` looks for. Absent if the stream ends first. */
  *through(finder: Finder): Parsing<string | undefined> {
    const text = yield* this.ahead(finder);
    return text && this.pass(text.length);
  }

  /** As `through`, but leaves it unread. */
  *ahead(finder: Finder): Parsing<string | undefined> {
    this.foundAt = finder(this.unread);
    if (this.foundAt < 0 && !this.ended) {
      this.finder = finder;
      yield;
      this.finder = undefined;
    }
    return this.foundAt < 0 ? undefined : this.unread.slice(0, this.foundAt);
  }

  private pass(length: number): string {
    const text = this.unread.slice(0, length);
    this.unread = this.unread.slice(length);
    return text;
  }
}
