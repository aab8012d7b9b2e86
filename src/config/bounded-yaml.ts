import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, Parser } from 'yaml';
import type { CST, Document, LineCounter, ParsedNode, YAMLMap } from 'yaml';

export const MAX_DOCUMENT_BYTES = 16 * 1024 * 1024;
export const MAX_NESTING = 64;
/** About what a value costs to write down, besides its own text. */
const VALUE_BYTES = 16;

export const TOO_LARGE =
  'The file is larger than 16 MB, which is the limit. Split it, or put long texts in other files.';
export const TOO_DEEP = `Values are nested more than ${MAX_NESTING} deep, which is the limit.`;

/** Why a text cannot be read, and at which offset. */
export class Unreadable extends Error {
  constructor(
    message: string,
    readonly offset?: number,
  ) {
    super(message);
  }
}

/** One document, with each alias replaced by what it names. Its cost is bounded, whatever the text. */
export function parseBounded(text: string, lines: LineCounter): Document {
  if (Buffer.byteLength(text) > MAX_DOCUMENT_BYTES) throw new Unreadable(TOO_LARGE);
  if (text.includes('\0'))
    throw new Unreadable('It is not text, or is UTF-16 with no byte order mark. Save it as UTF-8.');
  // The library's own checks of keys and aliases take quadratic time, and the second refuses the 100th use of an anchor.
  const all = [...new Composer({ merge: true, uniqueKeys: false }).compose(tokensOf(text, lines), true, text.length)];
  const [error] = all.flatMap(({ errors }) => errors);
  if (error) throw new Unreadable(`${error.message}.`, error.pos[0]);
  const [document = all[0], second] = all.filter(({ contents }) => contents && !isBlank(contents));
  if (!document || second) throw new Unreadable('A second document begins here. Keep one in a file.', second?.range[0]);
  if (document.contents) new Expansion().measure(document.contents);
  return document;
}

function isBlank(node: ParsedNode): boolean {
  return isScalar(node) && node.value === null;
}

function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document, and the value that is being read.
    if (parser.stack.length > MAX_NESTING + 2) throw new Unreadable(TOO_DEEP, parser.offset);
  }
  yield* parser.end();
}

interface Measured {
  node: ParsedNode;
  bytes: number;
  depth: number;
}

class Expansion {
  /** An anchor has no entry of its own until its node has ended. */
  private readonly anchors = new Map<string, Measured | undefined>();
  private added = 0;

  measure(node: ParsedNode): Measured {
    if (isAlias(node)) return this.follow(node.source, node.range[0]);
    if (node.anchor !== undefined) this.anchors.set(node.anchor, undefined);
    const measured = { node, bytes: VALUE_BYTES + (isScalar(node) ? node.source.length : 0), depth: 0 };
    const within = (child: ParsedNode): ParsedNode => {
      const inner = this.measure(child);
      measured.bytes += inner.bytes;
      measured.depth = Math.max(measured.depth, inner.depth + 1);
      return inner.node;
    };
    if (isSeq(node)) node.items = node.items.map(within);
    if (isMap(node)) {
      for (const pair of node.items) [pair.key, pair.value] = [within(pair.key), pair.value && within(pair.value)];
      refuseRepeats(node);
    }
    if (measured.depth > MAX_NESTING) throw new Unreadable(TOO_DEEP, node.range[0]);
    if (node.anchor !== undefined) this.anchors.set(node.anchor, measured);
    return measured;
  }

  private follow(name: string, offset: number): Measured {
    const named = this.anchors.get(name);
    if (!named) {
      const cause = this.anchors.has(name)
        ? 'is inside the value that it names'
        : `names no anchor above it. If it is text, put it in quotes: "*${name}"`;
      throw new Unreadable(`The alias *${name} ${cause}.`, offset);
    }
    this.added += named.bytes;
    if (this.added > MAX_DOCUMENT_BYTES)
      throw new Unreadable('Aliases expand to more than 16 MB, which is the limit.', offset);
    return named;
  }
}

function refuseRepeats({ items }: YAMLMap.Parsed): void {
  const seen = new Set<string>();
  for (const { key } of items) {
    if (!isScalar(key) || key.source === '<<') continue;
    if (seen.has(key.source)) throw new Unreadable(`The key "${key.source}" is given twice. Keep one.`, key.range[0]);
    seen.add(key.source);
  }
}
