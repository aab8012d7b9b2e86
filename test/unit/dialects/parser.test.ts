import fc from 'fast-check';
import assert from 'node:assert/strict';
import {
  createDialectParser,
  DIALECTS,
  parseCodeContent,
  parseComputerContent,
  parseMcpContent,
  type Dialect,
  type DialectOptions,
} from '../../../src/builtin/dialects/parser';
import cases from './cases.json';

function listen(dialect: Dialect, options: DialectOptions = {}) {
  const heard = { reasoning: '', answer: '', malformed: [] as string[], blockEnds: [] as number[] };
  const parser = createDialectParser(dialect, {
    ...options,
    onReasoning: (text) => (heard.reasoning += text),
    onAnswer: (text) => (heard.answer += text),
    onMalformed: (message) => heard.malformed.push(message),
    onBlockEnd: (length) => heard.blockEnds.push(length),
  });
  return { parser, heard };
}

function parse(dialect: Dialect, text: string, sizes = [Infinity], options?: DialectOptions) {
  const { parser, heard } = listen(dialect, options);
  for (let at = 0, turn = 0; at < text.length; turn++) parser.push(text.slice(at, (at += sizes[turn % sizes.length])));
  return { result: parser.end(), ...heard };
}

const LS = '<function=run>\n<parameter=command>ls</parameter>\n</function>';
const LS_CALL = { name: 'run', arguments: { command: 'ls' } };

describe('the dialect cases', () => {
  for (const { name, dialect, output, expect } of cases) {
    it(`parses ${name}, whole and a character at a time`, () => {
      for (const size of [Infinity, 1]) {
        const { result, reasoning, answer, malformed } = parse(dialect as Dialect, output, [size]);
        assert.deepEqual(result, expect);
        assert.deepEqual([reasoning, answer], [expect.reasoning ?? '', expect.answer ?? '']);
        assert.equal(malformed.length, name.includes('cut-off') ? 1 : 0);
      }
    });
  }

  it('gives the same from the whole-reply functions', () => {
    const whole = { code_env: parseCodeContent, mcp_env: parseMcpContent, computer_env: parseComputerContent };
    for (const { dialect, output, expect } of cases.filter(({ dialect }) => dialect in whole)) {
      assert.deepEqual(whole[dialect](output), expect);
    }
  });
});

describe('a dialect parser', () => {
  const SEEDED = { seed: 20_240_611, numRuns: 3000 };
  const sizes = fc.array(fc.integer({ min: 1, max: 24 }), { minLength: 1 });
  const token = fc.constantFrom(
    ...new Set(cases.flatMap(({ output }) => output.match(/<[^<>]*>|\w+[:(]|[^\w]/g))),
    ...['</', '<', '</para', '<parameter', '</parameter>', '<think_', '<Thought>', '</Thought>', '</Output>', 'x'],
    ...['\\n', '\\', '`', '```', '<think_a>', '</think_a>'],
  );

  it('gives the same result and the same callbacks under any chunking, also for damaged replies', () => {
    const damage = fc.array(fc.tuple(fc.nat(400), fc.nat(12), token), { maxLength: 4 });
    fc.assert(
      fc.property(fc.constantFrom(...cases), damage, sizes, ({ dialect, output }, edits, chunking) => {
        const text = edits.reduce((all, [at, cut, added]) => all.slice(0, at) + added + all.slice(at + cut), output);
        assert.deepEqual(parse(dialect as Dialect, text, chunking), parse(dialect as Dialect, text));
      }),
      SEEDED,
    );
  });

  it('does so for a jumble of tags too', () => {
    fc.assert(
      fc.property(fc.constantFrom(...DIALECTS), fc.array(token, { size: 'medium' }), sizes, (dialect, tokens, cuts) => {
        assert.deepEqual(parse(dialect, tokens.join(''), cuts), parse(dialect, tokens.join('')));
      }),
      SEEDED,
    );
  });

  it('ends a value exactly where a closing tag is followed by a parameter or the end of the function', () => {
    const piece = fc.constantFrom('</parameter>', '</', '<', '</f', '<parameter', '</function>', ' ', '\n', 'x');
    fc.assert(
      fc.property(fc.array(piece), sizes, (pieces, chunking) => {
        const rest = `${pieces.join('')}</parameter></function>`;
        const { result } = parse('code_env', `<code_env><function=f><parameter=v>${rest}`, chunking);
        assert.equal(result.calls[0].arguments.v, rest.slice(0, rest.search(/<\/parameter>\s*<\/function>/)));
      }),
      SEEDED,
    );
  });

  it('streams text at once, and holds back only what could be a tag or trailing blanks', () => {
    const { parser, heard } = listen('code_env');
    parser.push('<think> One </thi');
    assert.equal(heard.reasoning, 'One');
    parser.push('s</think>a <co');
    assert.deepEqual([heard.reasoning, heard.answer], ['One </this', 'a']);
    parser.push('l');
    assert.equal(heard.answer, 'a <col');
    parser.push(' <c');
    assert.equal(parser.end().answer, 'a <col <c');
  });

  it('takes calls that are quoted in reasoning or in an answer for text', () => {
    const block = `<code_env>${LS}</code_env>`;
    const expected = { reasoning: block, answer: block, calls: [] };
    assert.deepEqual(parseCodeContent(`<think>${block}</think><answer>${block}</answer>`), expected);
  });

  it('prefers an answer tag to the prose before it, which has been streamed by then', () => {
    const { result, answer } = parse('code_env', 'Let me see. <answer> Four. </answer> Bye.');
    assert.deepEqual([result, answer], [{ answer: 'Four.', calls: [] }, 'Let me see.\n\nFour.']);
  });

  it('knows a configured think tag, and further envelopes on request', () => {
    const text = '<muse>Hm.</muse><mcp_env>[{"name":"a","parameters":{"n":[1,"]"]}}]';
    const { result } = parse('code_env', text, [3], { thinkTag: 'muse', alsoAccept: ['mcp_env'] });
    assert.deepEqual(result, { reasoning: 'Hm.', calls: [{ name: 'a', arguments: { n: [1, ']'] } }] });
  });

  for (const kept of [`Look.<code_env>${LS}\n</code_env>`, `<code_env>\n${LS}`]) {
    it(`tells, before the reply ends, where a block ${kept.endsWith('env>') ? 'with' : 'without'} its tag ended`, () => {
      const { parser, heard } = listen('code_env');
      parser.push(`${kept}\nResult: fine\n<code_env>${LS}</code_env>`);
      assert.deepEqual(heard.blockEnds, [kept.length]);
      assert.deepEqual(parser.end().calls, [LS_CALL]);
    });
  }

  const thoughts: [string, object][] = [
    [
      'One moment.\n<think_x1>private</think_x1>\nAll set.',
      { reasoning: 'private', answer: 'One moment.\n\nAll set.' },
    ],
    [
      'One moment. <think>private\nlines</think>All set.',
      { reasoning: 'private\nlines', answer: 'One moment. All set.' },
    ],
    ['One moment.\n<think>cut off', { reasoning: 'cut off', answer: 'One moment.' }],
    ['<think>a</think>So.\n<think>b</think>', { reasoning: 'a\nb', answer: 'So.' }],
    ['It uses a <think> tag.', { answer: 'It uses a <think> tag.' }],
    ['Write `<think>why</think>` first.', { answer: 'Write `<think>why</think>` first.' }],
    ['As in:\n```\n<think>why</think>\n```', { answer: 'As in:\n```\n<think>why</think>\n```' }],
    ['<think>a</think>\\newline is C:\\temp\\n', { reasoning: 'a', answer: '\\newline is C:\\temp\\n' }],
  ];
  for (const [text, expected] of thoughts) {
    it(`tells reasoning from the answer in ${JSON.stringify(text)}, in every dialect`, () => {
      for (const dialect of DIALECTS) {
        const { result, answer } = parse(dialect, text, [1]);
        assert.deepEqual([result, answer], [{ ...expected, calls: [] }, result.answer]);
      }
    });
  }

  it("takes the text before a lone closing tag for reasoning, whose opening tag was the chat template's", () => {
    assert.deepEqual(parseCodeContent('Hm.\n</think>\nFour.'), { reasoning: 'Hm.', answer: 'Four.', calls: [] });
  });

  it('runs no call that a later think block only considers', () => {
    const text = `So.\n<think><code_env><function=rm></function></code_env></think><code_env>${LS}</code_env>`;
    assert.deepEqual(parseCodeContent(text).calls, [LS_CALL]);
  });

  const escaped: [Dialect, string][] = [
    [
      'code_env',
      '<think>Hm.</think>~<code_env>~<function=f>~<parameter=a>x~y</parameter>~<parameter=b>z</parameter>~</function>~</code_env>',
    ],
    [
      'seed_tool_call',
      '<think>Hm.</think>~<seed:tool_call>~<function=f>~<parameter=a>x~y</parameter> ~~<parameter=b>z</parameter>~</function>',
    ],
    [
      'mcp_env',
      '<think>Hm.</think>~<mcp_env>~<|FunctionCallBegin|>~[{"name":"f","parameters":{"a":"x\\~y","b":"z"}}]~<|FunctionCallEnd|>~</mcp_env>',
    ],
    ['computer_env', "<think>Hm.</think>~<computer_env>~Action: f(a='x\\~y', b='z')~</computer_env>"],
    ['thought_action', "Thought: Hm.~Action: f(a='x\\~y', b='z')"],
  ];
  for (const [dialect, text] of escaped) {
    it(`finds a ${dialect} call with a backslash and n between its tags, and leaves its values alone`, () => {
      for (const size of [1, Infinity]) {
        const { result, malformed } = parse(dialect, text.replaceAll('~', '\\n'), [size]);
        const calls = [{ name: 'f', arguments: { a: 'x\\ny', b: 'z' } }];
        assert.deepEqual([result, malformed], [{ reasoning: 'Hm.', calls }, []]);
      }
    });
  }

  const click = [{ name: 'click', arguments: { at: '(1,2)' } }];
  const variants: [Dialect, string, string?][] = [
    ['mcp_env', '<|FunctionCallBegin|>Why.</think>\n[{"name":"click","parameters":{"at":"(1,2)"}}]', 'Why.'],
    ['computer_env', '<computer_env>Action: click(at=(1,2),)'],
    ['thought_action', 'click(at="(1,2)")'],
    ['thought_action', "Thought: 好。Action：click(at='(1,2)')", '好。'],
    ['thought_action', "Reflection: A.\nAction_Summary: B.\nAction: click(at='(1,2)')", 'A.\nB.'],
    ['thought_action', "<Thought>Why</Thought>\n<Output>\nAction: click(at='(1,2)')\n</Output>", 'Why'],
    ['thought_action', "Thought: My Action: wait() failed\nAction: click(at='(1,2)')", 'My Action: wait() failed'],
  ];
  for (const [dialect, text, reasoning] of variants) {
    it(`understands ${JSON.stringify(text)}`, () => {
      assert.deepEqual(parse(dialect, text, [2]).result, { ...(reasoning && { reasoning }), calls: click });
    });
  }

  const mistakes: [Dialect, string, RegExp][] = [
    ['code_env', '<code_env>ls -l</code_env>', /No call follows <code_env>/],
    ['code_env', '<code_env><function=run>ls</function>', /followed by neither/],
    ['code_env', '<code_env><function=run><parameter=command>ls</parameter></code_env>', /"command" is not closed/],
    ['code_env', `<tool_call>\n${LS}\n</tool_call>`, /only inside <code_env>/],
    ['code_env', `<think>Go.\n<code_env>${LS}</code_env>`, /think tag was not closed/],
    ['mcp_env', '<mcp_env>[{name: "a"}]', /not valid JSON/],
    ['mcp_env', '<mcp_env>[{"name": "a", "parameters": 3}]', /not an object/],
    ['computer_env', "<computer_env>Action: type(content='It's')</computer_env>", /unfinished/],
    ['computer_env', "<computer_env>Action: type('a')", /not KEY='VALUE' pairs/],
    ['thought_action', 'Thought: Go.\nAction: click the button', /No line starts an action/],
  ];
  for (const [dialect, text, cause] of mistakes) {
    it(`runs nothing for ${JSON.stringify(text)}, and says why`, () => {
      const { result, malformed } = parse(dialect, text, [5]);
      assert.deepEqual(result.calls, []);
      assert.equal(malformed.length, 1);
      assert.match(malformed[0], cause);
      assert.match(malformed[0], /in this form:\n.*NAME/s);
    });
  }
});
