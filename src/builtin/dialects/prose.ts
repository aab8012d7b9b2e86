import { ESCAPED_BLANKS, type Finder, type Parsing, type Reader } from './reader';
import type { Reply } from './reply';

const SUFFIXED = '<think_';

export interface ProseGrammar {
  /** What ends the prose. */
  markers: string[];
  thinkTag: string | undefined;
}

/** Reads the text around a reply's tags, and takes the think blocks out of it wherever they stand. */
export class Prose {
  /** The reply has ended inside a think block. */
  endsInThought = false;
  private readonly closers: string[];
  private readonly tags: string[];
  /** The start of the line so far, less leading blanks, and how many backticks are in it. */
  private line = { start: '', ticks: 0 };
  private inFence = false;
  private isEmpty = true;

  constructor(
    private readonly reader: Reader,
    private readonly reply: Reply,
    private readonly grammar: ProseGrammar,
    private readonly onText: (text: string) => void,
  ) {
    const names = ['think', 'thinkt', ...(grammar.thinkTag ? [grammar.thinkTag] : [])];
    const openers = names.map((name) => `<${name}>`).filter((opener) => !opener.startsWith(SUFFIXED));
    this.closers = names.map((name) => `</${name}>`);
    this.tags = [...openers, ...this.closers, SUFFIXED];
  }

  /** Reads the think blocks that the reply starts with, if any. */
  *opening(): Parsing {
    while (this.isEmpty && !this.endsInThought) {
      yield* this.gap('');
      const tag = yield* this.reader.match(...this.tags);
      if (!tag) return;
      yield* this.thought(tag);
    }
  }

  /** Streams text up to the first of the grammar's markers, which is passed and returned. */
  *next(): Parsing<string | undefined> {
    const { markers } = this.grammar;
    const stops = [...markers, ...this.tags, ...ESCAPED_BLANKS];
    for (;;) {
      const stop = yield* this.reader.streamUntil(stops, this.emit);
      if (stop === undefined || markers.includes(stop)) return stop;
      yield* ESCAPED_BLANKS.includes(stop) ? this.gap(stop) : this.thought(stop);
    }
  }

  readonly emit = (text: string): void => {
    for (const character of text) {
      if (character === '\n') {
        if (this.line.start === '```') this.inFence = !this.inFence;
        this.line = { start: '', ticks: 0 };
        continue;
      }
      const { line } = this;
      if (character === '`') line.ticks++;
      if (line.start.length < 3) line.start = (line.start + character).trimStart();
      this.isEmpty &&= line.start === '';
    }
    this.onText(text);
  };

  /** A backslash and `n` stand for a line break before a tag. Anywhere else they are text. */
  private *gap(start: string): Parsing {
    const gap = start + (yield* this.reader.gap());
    const isBreak = gap.includes('\\') && (yield* this.reader.comesNext(...this.grammar.markers, ...this.tags));
    this.emit(isBreak ? '\n' : gap);
  }

  private *thought(start: string): Parsing {
    const { reader, reply, line } = this;
    let tag = start;
    if (tag === SUFFIXED) tag += (yield* reader.before(/[\s<>]/)) + ((yield* reader.match('>')) ?? '');
    const closer = `</${tag.slice(1)}`;
    if (!tag.endsWith('>') || this.inFence || line.ticks % 2 === 1) this.emit(tag);
    else if (this.closers.includes(tag)) this.closeUnopened(tag);
    // In the middle of a line, a tag that is not closed may only be spoken of.
    else if (line.start !== '' && !(yield* this.isClosed(closer))) this.emit(tag);
    else {
      this.endsInThought = !(yield* reader.streamUntil([closer], reply.reasoning.add));
      reply.reasoning.add('\n');
    }
  }

  /** Some chat templates write the opening tag themselves, which leaves the model only the closing one. */
  private closeUnopened(tag: string): void {
    const { reasoning, answer } = this.reply;
    if (this.line.start !== '') return this.emit(tag);
    if (reasoning.text !== '' || answer.text === '') return;
    reasoning.add(`${answer.text}\n`);
    answer.restart();
  }

  private *isClosed(closer: string): Parsing<boolean> {
    const ends = [closer, ...this.tags, ...this.grammar.markers];
    return (yield* this.reader.ahead(firstOf(ends)))?.endsWith(closer) === true;
  }
}

function firstOf(literals: string[]): Finder {
  const longest = Math.max(...literals.map(({ length }) => length));
  let recent = '';
  return (chunk) => {
    for (let index = 0; index < chunk.length; index++) {
      recent = (recent + chunk.charAt(index)).slice(-longest);
      if (literals.some((literal) => recent.endsWith(literal))) return index + 1;
    }
    return -1;
  };
}
