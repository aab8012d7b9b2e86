import { broken, type BlockSyntax, type Entry } from './block';
import { ESCAPED_BLANKS, type Finder, type Parsing, type Reader } from './reader';

const PARAMETER = '<parameter=';
const PARAMETER_END = '</parameter>';
const FUNCTION_END = '</function>';
const LESS_THAN = 0x3c;

/** `<function=NAME><parameter=KEY>VALUE</parameter></function>`. It is not XML: a value is its text, unescaped. */
export function functionCalls(envelope: string): BlockSyntax {
  const [open, close] = [`<${envelope}>`, `</${envelope}>`];
  return {
    open,
    close,
    form: [open, '<function=NAME>', `${PARAMETER}KEY>VALUE${PARAMETER_END}`, FUNCTION_END, close].join('\n'),
    stray: /^[ \t]*<function=[\w.-]+>/m,
    entry: readFunction,
  };
}

function* readFunction(reader: Reader): Parsing<Entry> {
  if (!(yield* reader.match('<function='))) return { kind: 'other' };
  const name = yield* readName(reader);
  if (!name) return broken('A <function=NAME> tag lacks its name or its ">".');
  yield* reader.gap();
  let next = yield* reader.match(PARAMETER, FUNCTION_END);
  if (!next) return broken(`<function=${name}> is followed by neither ${PARAMETER}KEY> nor ${FUNCTION_END}.`);

  const values: [string, string][] = [];
  while (next === PARAMETER) {
    const key = yield* readName(reader);
    if (!key) return broken(`In the call of ${name}, a ${PARAMETER}KEY> tag lacks its key or its ">".`);
    const text = yield* reader.through(valueEnd());
    if (text === undefined) {
      return broken(`The call of ${name} is unfinished: "${key}" is not closed by ${PARAMETER_END}${FUNCTION_END}.`);
    }
    values.push([key, text.slice(0, text.lastIndexOf(PARAMETER_END))]);
    next = text.endsWith(PARAMETER) ? PARAMETER : FUNCTION_END;
  }
  return { kind: 'calls', calls: [{ name, arguments: Object.fromEntries(values) }] };
}

function* readName(reader: Reader): Parsing<string | undefined> {
  const name = yield* reader.before(/[<>\n]/);
  return (yield* reader.match('>')) && name.trim();
}

/** A value may hold `</parameter>` itself, so that ends it only before another parameter or the function's end. */
function valueEnd(): Finder {
  let matched = 0;
  /** Once a `</parameter>` is complete: what has come since, less leading blanks. */
  let following: string | undefined;
  return (chunk) => {
    for (let index = 0; index < chunk.length; index++) {
      if (following === undefined) {
        const code = chunk.charCodeAt(index);
        if (code === LESS_THAN) matched = 1;
        else if (matched > 0) {
          matched = code === PARAMETER_END.charCodeAt(matched) ? matched + 1 : 0;
          if (matched === PARAMETER_END.length) following = '';
        }
        continue;
      }
      const tag: string = (following + chunk.charAt(index)).trimStart();
      if (tag === PARAMETER || tag === FUNCTION_END) return index + 1;
      if (ESCAPED_BLANKS.includes(tag)) following = '';
      else following = tag === '\\' || PARAMETER.startsWith(tag) || FUNCTION_END.startsWith(tag) ? tag : undefined;
      // What turned out to be neither may still begin another `</parameter>`.
      matched = PARAMETER_END.startsWith(tag) ? tag.length : Number(tag.endsWith('<'));
    }
    return -1;
  };
}
