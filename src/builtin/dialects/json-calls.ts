import { messageOf } from '../../system/errors';
import { isRecord } from '../../system/json';
import { broken, type BlockSyntax, type Entry } from './block';
import { closingBracket } from './brackets';
import type { Parsing, Reader } from './reader';
import type { DialectCall } from './reply';

export const CALLS_BEGIN = '<|FunctionCallBegin|>';
const CALLS_END = '<|FunctionCallEnd|>';

/** A JSON array of `{name, parameters}` between two markers, either of which models leave out. */
export const JSON_CALLS: BlockSyntax = {
  open: '<mcp_env>',
  close: '</mcp_env>',
  form: `<mcp_env>\n${CALLS_BEGIN}[{"name": "NAME", "parameters": {"KEY": "VALUE"}}]${CALLS_END}\n</mcp_env>`,
  stray: /^[ \t]*<\|FunctionCallBegin\|>/m,
  entry: readArray,
};

function* readArray(reader: Reader): Parsing<Entry> {
  const marker = yield* reader.match(CALLS_BEGIN, CALLS_END);
  if (marker === CALLS_END) return { kind: 'calls', calls: [] };
  yield* reader.gap();
  const first = yield* reader.peek();
  if (first !== '[' && first !== '{') return marker ? broken(`No JSON array follows ${marker}.`) : { kind: 'other' };
  const json = yield* reader.through(closingBracket(first === '[' ? '[]' : '{}'));
  if (json === undefined) return broken('The JSON of the call is unfinished: a string or a bracket is not closed.');
  try {
    return callsIn(JSON.parse(json));
  } catch (error) {
    return broken(`The call is not valid JSON (${messageOf(error)}).`);
  }
}

function callsIn(value: unknown): Entry {
  const calls: DialectCall[] = [];
  const entries: unknown[] = Array.isArray(value) ? value : [value];
  for (const entry of entries) {
    if (!isRecord(entry) || typeof entry.name !== 'string' || entry.name === '') {
      return { kind: 'calls', calls, problem: `Entry ${calls.length + 1} of the array has no "name".` };
    }
    // Models trained on native calls write "arguments"; running the call with none would be worse than taking them.
    const parameters = entry.parameters ?? entry.arguments ?? {};
    if (!isRecord(parameters)) {
      return { kind: 'calls', calls, problem: `The "parameters" of ${entry.name} are not an object.` };
    }
    calls.push({ name: entry.name, arguments: parameters });
  }
  return { kind: 'calls', calls };
}
