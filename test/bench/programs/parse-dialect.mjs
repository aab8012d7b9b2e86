// Times SIDE on one argument of MEGABYTES in 4-character chunks: "parse" by DIALECT's parser, or "append" to a string.
import assert from 'node:assert/strict';
import { createDialectParser } from '../../../dist/index.js';

const [side, dialect, megabytes] = process.argv.slice(2);
const LINE = 'if (a < b && list[0] !== "x") return <p>{f(a)}</p>;\n';
const value = LINE.repeat(Math.ceil((megabytes * 2 ** 20) / LINE.length));
const call = `<function=write><parameter=text>${value}</parameter></function>`;
const action = `Action: type(text='${value.replaceAll('\n', '\\n')}')`;
const reply = {
  code_env: `<code_env>${call}</code_env>`,
  seed_tool_call: `<seed:tool_call>${call}</seed:tool_call>`,
  mcp_env: `<mcp_env>${JSON.stringify([{ name: 'write', parameters: { text: value } }])}</mcp_env>`,
  computer_env: `<computer_env>${action}</computer_env>`,
  thought_action: `Thought: Type it.\n${action}`,
}[dialect];
const chunks = reply.match(/.{1,4}/gs);

function parse() {
  const parser = createDialectParser(dialect);
  for (const chunk of chunks) parser.push(chunk);
  return parser.end().calls[0].arguments.text;
}

function append() {
  let text = '';
  for (const chunk of chunks) text += chunk;
  return text;
}

// One side to a process, and the mean of many rounds, so that each pays for all its own garbage and for no other.
const ROUNDS = 20;
const [work, expected] = side === 'parse' ? [parse, value] : [append, reply];
let total = 0;
for (let round = 0; round < ROUNDS; round++) {
  const began = performance.now();
  const text = work();
  total += performance.now() - began;
  assert.ok(text === expected);
}
console.log(JSON.stringify({ wall: total / ROUNDS }));
