import fc from 'fast-check';
import assert from 'node:assert/strict';
import { allows, forbids, parseRule, ruleFor } from '../../../src/permissions/rule';

const SETTINGS = { seed: 11, numRuns: 2000 };
const word = fc.constantFrom('a', 'b', 'ab');
const patterns = fc.array(fc.oneof(word, fc.constant('*')), { minLength: 1, maxLength: 5 });
const commands = fc.array(word, { minLength: 1, maxLength: 5 });
const fixed = (texts: string[]) => texts.map((text) => ({ text }));

/** What the manual says, as a regular expression. */
function described(pattern: string[], words: string[]): boolean {
  const source = pattern.map((each) => (each === '*' ? '(?:\\w+ )*' : `${each} `)).join('');
  return new RegExp(`^${source}$`).test(`${words.join(' ')} `);
}

describe('the rule matcher', () => {
  it('matches whole words, with * for any number of them', () => {
    fc.assert(
      fc.property(patterns, commands, (pattern, words) => {
        const [rule, expected] = [parseRule(pattern.join(' ')), described(pattern, words)];
        assert.deepEqual(
          [allows(rule, fixed(words)), forbids(rule, fixed(words))],
          [expected, expected ? 'yes' : 'no'],
        );
      }),
      SETTINGS,
    );
  });

  it('neither clears nor allows a computed word wrongly, whichever words it stands for', () => {
    fc.assert(
      fc.property(patterns, commands, fc.nat(5), fc.nat(3), (pattern, words, start, length) => {
        const computed = { text: '$x', dynamic: { prefix: '', suffix: '' } };
        const written = [...fixed(words.slice(0, start)), computed, ...fixed(words.slice(start + length))];
        const rule = parseRule(pattern.join(' '));
        if (described(pattern, words)) assert.notEqual(forbids(rule, written), 'no');
        else assert.equal(allows(rule, written), false);
      }),
      SETTINGS,
    );
  });

  it('offers for any words a rule that allows them, and nothing longer', () => {
    fc.assert(
      fc.property(fc.array(fc.string(), { minLength: 1, maxLength: 4 }), (texts) => {
        const rule = parseRule(ruleFor(fixed(texts)));
        assert.deepEqual([allows(rule, fixed(texts)), allows(rule, fixed([...texts, 'more']))], [true, false]);
      }),
      SETTINGS,
    );
  });
});
