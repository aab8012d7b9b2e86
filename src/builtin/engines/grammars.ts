import type { Dialect } from '../dialects/parser';
import type { UsageExample } from '../plugin';

/** How a dialect is written and explained. Reading it is the parser's job. */
export interface Grammar {
  thinkTag: string;
  /** Calls, with what surrounds them. */
  write(calls: readonly UsageExample[]): string;
  rules: string;
  /** How to end a turn. */
  ending: string;
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function functionBlocks(envelope: string): Grammar['write'] {
  return (calls) =>
    [
      `<${envelope}>`,
      ...calls.flatMap((call) => [
        `<function=${call.name}>`,
        ...Object.entries(call.arguments).map(([key, value]) => `<parameter=${key}>${asText(value)}</parameter>`),
        '</function>',
      ]),
      `</${envelope}>`,
    ].join('\n');
}

function actions(calls: readonly UsageExample[]): string {
  const quoted = (value: unknown): string =>
    `'${asText(value).replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\t', '\\t')}'`;
  return calls
    .map((call) => {
      const pairs = Object.entries(call.arguments).map(([key, value]) => `${key}=${quoted(value)}`);
      return `Action: ${call.name}(${pairs.join(', ')})`;
    })
    .join('\n\n');
}

const VERBATIM =
  'A value is taken exactly as you write it, with no quotes and no escapes, and may span lines. Write a number, list or object as JSON.';
const QUOTED =
  "Put each value in single quotes, and write \\', \\\\ and \\n inside them. Write a list or object as JSON.";
const ANSWER_TAG = 'When you need no more calls, give your answer as <answer>YOUR ANSWER</answer>.';

export const GRAMMARS: Record<Dialect, Grammar> = {
  code_env: { thinkTag: 'think', write: functionBlocks('code_env'), rules: VERBATIM, ending: ANSWER_TAG },
  mcp_env: {
    thinkTag: 'think',
    write(calls) {
      const list = JSON.stringify(calls.map((call) => ({ name: call.name, parameters: call.arguments })));
      return `<mcp_env>\n<|FunctionCallBegin|>${list}<|FunctionCallEnd|>\n</mcp_env>`;
    },
    rules: 'Between the markers is a JSON list, which may hold several calls.',
    ending: ANSWER_TAG,
  },
  computer_env: {
    thinkTag: 'think',
    write: (calls) => `<computer_env>\n${actions(calls)}\n</computer_env>`,
    rules: QUOTED,
    ending: ANSWER_TAG,
  },
  seed_tool_call: {
    thinkTag: 'thinkt',
    write: functionBlocks('seed:tool_call'),
    rules: VERBATIM,
    ending: 'When you need no more calls, answer in plain text.',
  },
  thought_action: {
    thinkTag: 'think',
    write: actions,
    rules: QUOTED,
    ending: "When you are done, write Action: finished(content='YOUR ANSWER'). If you need help, Action: call_user().",
  },
};
