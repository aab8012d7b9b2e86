import assert from 'node:assert/strict';
import { load } from 'js-yaml';
import { withSetting } from '../../src/config/yaml-edit';

const edited = (text: string, value = 'npm test') => withSetting(text, 'landing', 'verify', value);

describe('editing a setting in place', () => {
  for (const [name, before, after] of [
    ['an empty file', '', 'landing:\n  verify: npm test\n'],
    ['only a comment', '# Mine', '# Mine\nlanding:\n  verify: npm test\n'],
    ['other settings with CRLF', 'a:\r\n  b: 1\r\n', 'a:\r\n  b: 1\r\nlanding:\r\n  verify: npm test\r\n'],
    [
      'a section with its own indentation',
      'landing: # How\r\n    # Why\r\n    land: auto\r\na: 1',
      'landing: # How\r\n    verify: npm test\r\n    # Why\r\n    land: auto\r\na: 1',
    ],
    ['an empty section', 'landing:\n# Next\na: 1\n', 'landing:\n  verify: npm test\n# Next\na: 1\n'],
    ['a null section', 'landing: ~ # None', 'landing: # None\n  verify: npm test'],
    ['an old value', 'landing:\n  verify: old # Why\n  a: 1\n', 'landing:\n  verify: npm test # Why\n  a: 1\n'],
    ['an empty value', 'landing:\n  verify: # Why\n  a: 1\n', 'landing:\n  verify: npm test # Why\n  a: 1\n'],
    ['a block of text', 'landing:\n  verify: |\n    a\n    b\n\nc: 1\n', 'landing:\n  verify: npm test\n\nc: 1\n'],
    ['a quoted key', `"landing":\n  'verify': "a # b"\n`, `"landing":\n  'verify': npm test\n`],
    ['a namesake', 'a:\n  landing: verify\n', 'a:\n  landing: verify\nlanding:\n  verify: npm test\n'],
    ['a flow section', 'landing: { land: auto } # Why\n', 'landing: { verify: "npm test", land: auto } # Why\n'],
    ['an empty flow section', 'landing: {}', 'landing: { verify: "npm test" }'],
    ['a flow value', '{landing: {verify: old, a: 1}}', '{landing: {verify: "npm test", a: 1}}'],
    [
      'JSON with comments',
      '// Mine {\n{\n  "a": 1 /* One */\n}\n',
      '// Mine {\n{\n  "landing": { "verify": "npm test" },\n  "a": 1 /* One */\n}\n',
    ],
  ])
    it(`keeps the rest of ${name}`, () => assert.equal(edited(before), after));

  it('writes any value as text', () => {
    for (const value of ['a: b # c', '*a', 'true', '~', '', ' a', 'a\npermissions: {}', `"'\\`, '\x1b\x85é', '{a}, b'])
      for (const text of ['', 'landing: {}'])
        assert.deepEqual(load(edited(text, value)), { landing: { verify: value } });
  });
});
