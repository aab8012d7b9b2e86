import assert from 'node:assert/strict';
import fc from 'fast-check';
import { plainText } from '../../src/bridges/slack/reception';
import { cardFor } from '../../src/ea/slack/card';
import { chunksOf } from '../../src/ea/slack/text';

const ATOMS = [
  'a',
  ' ',
  '\n',
  '漢',
  '👨‍👩‍👧',
  'e\u0301',
  '&',
  '<',
  '>',
  '`',
  '```\n',
  '**',
  '# ',
  '@channel',
  '<!here>',
  '<@U123>',
  'https://a.example/?b&c',
  '[x](https://a.example|y)',
  '\ud83d',
];
const repeated = fc.tuple(fc.constantFrom(...ATOMS), fc.constantFrom(1, 1, 2, 700, 3000));
const markdown = fc
  .array(repeated, { maxLength: 8 })
  .map((parts) => parts.map(([atom, times]) => atom.repeat(times)).join(''));

describe('text for Slack', () => {
  it("turns Markdown into Slack's markup, and leaves code alone", () => {
    const text = '## Done\n- **one** `a**b`\n> see https://a.example/x.\n```ts\nif (a < b) **c\n```';
    assert.deepEqual(chunksOf(text), [
      '*Done*\n• *one* `a**b`\n> see <https://a.example/x>.\n```\nif (a &lt; b) **c\n```',
    ]);
  });

  it('breaks between lines, and keeps a code block one in each part', () => {
    const lines = Array.from({ length: 600 }, (_, n) => `line number ${n}`);
    const chunks = chunksOf(['```', ...lines, '```'].join('\n'));
    assert.ok(chunks.length > 2 && chunks.every((chunk) => /^```\nline[^`]*\d\n```$/.test(chunk)));
    assert.deepEqual(
      chunks.flatMap((chunk) => chunk.split('\n').slice(1, -1)),
      lines,
    );
  });

  it('cuts a line with no space only between whole characters', () => {
    for (const character of ['漢', '😀', '👨‍👩‍👧', 'e\u0301', '🇳🇴']) {
      const chunks = chunksOf(`x${character.repeat(4000)}`);
      assert.equal(chunks.join(''), `x${character.repeat(4000)}`);
      assert.ok(chunks.slice(1).every((chunk) => chunk.replaceAll(character, '') === ''));
    }
  });

  it('ends an overlong link between whole characters', () => {
    assert.doesNotMatch(chunksOf(`https://a.example/x${'😀'.repeat(600)}`).join(' '), /\p{Surrogate}/u);
  });

  it('gives, for any text, parts that Slack accepts and that mention nobody', () => {
    fc.assert(
      fc.property(markdown, (text) => {
        for (const chunk of chunksOf(text)) {
          assert.ok(chunk.trim() !== '' && chunk.length <= 3000);
          assert.doesNotMatch(chunk, /\p{Surrogate}|@channel\b|&(?!amp;|lt;|gt;)|<(?!https:\/\/[^<>|]*>)/u);
        }
      }),
      { numRuns: 200 },
    );
  });

  it('reads a message as it was typed', () => {
    const text = '<@UBOT> ask <@U1> in <#C1|dev> &amp; see <https://a.example|this>, <https://b.example> &amp;lt;';
    assert.equal(plainText(text, 'UBOT'), 'ask @U1 in #dev & see this (https://a.example), https://b.example &lt;');
  });

  it('shows a request with nothing in it that could hide or reorder a part', () => {
    const action = { kind: 'command', command: 'echo \u202Eok\u001b[8m; rm x', cwd: '/' } as const;
    const diffs = [{ path: 'a', newText: '\u202Eb\n' }];
    const card = cardFor(
      { id: '1', agent: 1, at: 0, title: 'harmless', reason: 'No rule.', action, diffs },
      'w',
      'project',
    );
    assert.equal(card.body, 'run: echo \\u202eok\\u001b[8m; rm x\n\na\n+\uFFFDb');
  });
});
