import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException, type EventType, type State } from 'js-yaml';
import { MAX_DOCUMENT_BYTES, MAX_NESTING, TOO_DEEP, TOO_LARGE } from './limits';

/** A text that begins as JSON does, or with one of its comments. */
export const IS_JSON = /^\s*(\{\s*["/}]|\/[/*])/;

/**
 * The most lists and mappings in a file. The largest allowed team has under half as many, and each takes far more
 * memory than its text.
 */
const MAX_COLLECTIONS = 1_000_000;
/** About what a value costs to write down, besides its own text. */
const SCALAR_BYTES = 2;
const COLLECTION_BYTES = 16;

/** A `~` without quotes. To YAML it is nothing, but where a path belongs it is the home folder. */
export const BARE_TILDE = Symbol('~');

const scalar = (name: string, spelling = /^/, construct?: () => unknown): Type =>
  new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text: string | null) => spelling.test(text ?? ''),
    construct,
  });

/** Numbers and truth values stay text, because only the key says whether `3.10` is a number or a version. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('null', /^(?:null|Null|NULL|)$/, () => null),
    scalar('tilde', /^~$/, () => BARE_TILDE),
    scalar('merge', /^<<$/),
  ],
  explicit: [scalar('int'), scalar('float'), scalar('bool')],
});

/** Why a text cannot be read. Lines count from 1. */
export class Unreadable extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** The parser tells this where each value opens and closes. A value may be reported twice, one inside the other. */
export type Listener = (event: EventType, state: State) => void;

/** The documents of a text. Only `readYaml` bounds what they cost. */
export function loadDocuments(text: string, listener: Listener): unknown[] {
  // The parser's own limit would refuse a few thousand tasks that share their defaults.
  const options = { schema: SCHEMA, listener, maxTotalMergeKeys: -1 };
  return loadAll(text, null, options);
}

/** The one document of a text, whose scalars are text, `null` or `BARE_TILDE`. Its cost is bounded, whatever the text. */
export function readYaml(text: string): unknown {
  if (Buffer.byteLength(text) > MAX_DOCUMENT_BYTES) throw new Unreadable(TOO_LARGE);
  if (text.includes('\0'))
    throw new Unreadable('It is not text, or is UTF-16 with no byte order mark. Save it as UTF-8.');
  const bounds = new Bounds();
  try {
    return loadDocuments(text, bounds.listener).find((document) => document !== null);
  } catch (error) {
    throw error instanceof YAMLException ? explain(error, text, bounds.openLine) : error;
  }
}

interface Size {
  /** With its aliases written out. */
  bytes: number;
  depth: number;
}

/** Measures each value as it is read, and stops the parser at the first limit that is passed. */
class Bounds {
  /** The values that have begun and not ended, each with the size of what it holds so far. */
  private readonly open: (Size & { line: number })[] = [];
  private readonly collections = new Map<unknown, Size>();
  private aliasedBytes = 0;
  private hasDocument = false;

  /** Where the innermost unfinished value begins. */
  get openLine(): number | undefined {
    return this.open.at(-1)?.line;
  }

  readonly listener: Listener = (event, state) => {
    if (event === 'open') {
      this.open.push({ bytes: 0, depth: 0, line: state.line + 1 });
      return;
    }
    const held = this.open.pop();
    if (!held || state.result === null) return;
    const size = this.measure(state, held);
    const parent = this.open.at(-1);
    if (parent) {
      parent.bytes += size.bytes;
      parent.depth = Math.max(parent.depth, size.depth);
    } else if (this.hasDocument) throw new Unreadable('A second document begins here. Keep one in a file.', held.line);
    else this.hasDocument = true;
  };

  private measure(state: State, held: Size & { line: number }): Size {
    const value: unknown = state.result;
    const isAlias = !state.kind && held.bytes === 0;
    let size =
      typeof value === 'object' && value
        ? this.collections.get(value)
        : { bytes: SCALAR_BYTES + String(value).length, depth: 0 };
    if (isAlias) {
      if (!size) throw new Unreadable('This alias is inside the value that it names.', state.line + 1);
      if ((this.aliasedBytes += size.bytes) > MAX_DOCUMENT_BYTES)
        throw new Unreadable('Aliases expand to more than 16 MB, which is the limit.', held.line);
    }
    if (size) return size;
    size = { bytes: COLLECTION_BYTES + held.bytes, depth: held.depth + 1 };
    if (size.depth > MAX_NESTING) throw new Unreadable(TOO_DEEP, held.line);
    if (this.collections.set(value, size).size > MAX_COLLECTIONS)
      throw new Unreadable(`There are more than ${MAX_COLLECTIONS} lists and mappings, which is the limit.`, held.line);
    return size;
  }
}

/** What to tell a person in place of the parser's own words. `$1` is what the pattern caught. */
const ADVICE: [RegExp, string][] = [
  [/^nesting exceeded.*/, TOO_DEEP],
  [/^unidentified alias "(.*)"/, 'The alias *$1 names no anchor above it. If it is text, put it in quotes: "*$1".'],
  [/^(?:unknown tag|undeclared tag|tag name|tag suffix|named tag).*/, 'A text that starts with "!" needs quotes.'],
  [/^tab characters.*/, 'This line is indented with a tab. Use spaces.'],
  [
    /^(?:unknown escape|expected hexadecimal).*/,
    'In double quotes, a backslash starts an escape such as \\n. Write two backslashes, or use single quotes.',
  ],
  [
    /.*(?:non-printable|valid JSON character).*/,
    'The text holds a control character. Remove it, or write it as an escape in double quotes, such as "\\e".',
  ],
  [/^unexpected end.* quoted scalar/, 'The quote that opens here is not closed.'],
  [/^unexpected end.* flow collection/, 'The bracket that opens here is not closed.'],
  [/^missed comma.*/, 'A comma or a closing bracket is missing, here or above.'],
  [
    /^(?:bad indentation|can not read|end of the stream|incomplete explicit).*/,
    'This line or the one above is neither "key: value" nor "- item". Check the indentation, and put a text in quotes if it holds ": " or starts with a symbol.',
  ],
];

function explain({ reason, mark }: YAMLException, text: string, openLine: number | undefined): Unreadable {
  const line = reason.startsWith('unexpected end') ? openLine : mark.line + 1;
  if (reason === 'duplicated mapping key') {
    const [, key = ''] = /^["']?([^"':,}\n]*)/.exec(text.slice(mark.position, mark.position + 200)) ?? [];
    return new Unreadable(`The key "${key.trim()}" is given twice. Keep one.`, line);
  }
  const advice = ADVICE.find(([pattern]) => pattern.test(reason));
  return new Unreadable(advice ? reason.replace(...advice) : `This is not valid YAML: ${reason}.`, line);
}
