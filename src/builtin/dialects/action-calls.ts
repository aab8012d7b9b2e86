import { broken, type BlockSyntax, type Entry } from './block';
import { closingBracket } from './brackets';
import type { Parsing, Reader } from './reader';

export const ACTION_LABELS = ['Action:', 'Action：'];
const ESCAPES: Partial<Record<string, string>> = { n: '\n', t: '\t', "'": "'", '"': '"', '\\': '\\' };

/** `Action: name(key='value', …)`, with Python's keyword arguments. Every value stays a string. */
export const ACTION_CALLS: BlockSyntax = {
  open: '<computer_env>',
  close: '</computer_env>',
  form: "<computer_env>\nAction: NAME(KEY='VALUE')\n</computer_env>",
  stray: /^[ \t]*Action[:：] *\w+\(/m,
  *entry(reader) {
    const labelled = yield* reader.match(...ACTION_LABELS);
    yield* reader.gap();
    const name = yield* reader.before(/\W/);
    if (name && (yield* reader.peek()) === '(') return yield* readAction(reader, name);
    return labelled ? broken(`No NAME(…) follows "${labelled}".`) : { kind: 'other' };
  },
};

/** Reads from the opening parenthesis on. */
export function* readAction(reader: Reader, name: string): Parsing<Entry> {
  const list = yield* reader.through(closingBracket('()'));
  if (list === undefined) {
    return broken(`The action ${name} is unfinished: a string or "(" is not closed. In a string, write ' as \\'.`);
  }
  const values = keywordArguments(list.slice(1, -1).trim());
  if (!values) return broken(`The arguments of ${name} are not KEY='VALUE' pairs with commas between them.`);
  return { kind: 'calls', calls: [{ name, arguments: values }] };
}

function keywordArguments(list: string): Record<string, string> | undefined {
  const values: [string, string][] = [];
  let rest = list;
  while (rest !== '') {
    const [assignment, key] = /^(\w+)\s*=\s*/.exec(rest) ?? [];
    if (!assignment || !key) return undefined;
    rest = rest.slice(assignment.length);
    const length = valueLength(rest);
    if (length <= 0) return undefined;
    values.push([key, decode(rest.slice(0, length))]);
    rest = rest.slice(length).trimStart();
    if (rest !== '' && !rest.startsWith(',')) return undefined;
    rest = rest.slice(1).trimStart();
  }
  return Object.fromEntries(values);
}

function valueLength(text: string): number {
  const first = text[0];
  if (first === '[' || first === '(') return closingBracket(first === '[' ? '[]' : '()')(text);
  if (first !== "'" && first !== '"') return text.search(/,|$/);
  // A loop, because a regular expression runs out of stack on a long string.
  for (let index = text.indexOf(first, 1); index > 0; index = text.indexOf(first, index + 1)) {
    let backslashes = 0;
    while (text[index - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return index + 1;
  }
  return -1;
}

function decode(value: string): string {
  if (!/^['"]/.test(value)) return value.trim();
  let [decoded, from] = ['', 1];
  for (let index = value.indexOf('\\'); index > 0; index = value.indexOf('\\', index + 2)) {
    const meant = ESCAPES[value.charAt(index + 1)];
    if (meant === undefined) continue;
    decoded += value.slice(from, index) + meant;
    from = index + 2;
  }
  return decoded + value.slice(from, -1);
}
