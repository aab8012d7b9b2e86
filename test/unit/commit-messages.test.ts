import assert from 'node:assert/strict';
import { subjectFor } from '../../src/changes/commits/message';

describe('the subject that is made from a task', () => {
  const cases = [
    [
      'Add a parser for weeks. Leave the rest alone.',
      undefined,
      'Add a parser for weeks',
      'feat: add a parser for weeks',
    ],
    ['Format.', 'format', 'Format', 'style: format'],
    ['Run it', 'lint', 'Run it (lint)', 'style: run it (lint)'],
    ['API docs for the new unit', undefined, 'API docs for the new unit', 'docs: api docs for the new unit'],
    ['fix(parser): keep the sign', undefined, 'fix(parser): keep the sign', 'fix(parser): keep the sign'],
    [
      '## Write unit tests for parse()',
      undefined,
      'Write unit tests for parse()',
      'test: write unit tests for parse()',
    ],
    ['…', 'bump', 'Update for bump', 'chore: update for bump'],
    [
      'Handle the case in which a negative number of milliseconds is passed to…',
      undefined,
      'Handle the case in which a negative number of milliseconds is passed',
      'fix: handle the case in which a negative number of milliseconds is',
    ],
  ];
  for (const [title, task, plain, conventional] of cases) {
    it(`for "${title}" is short, and in the repository's style`, () => {
      const subjects = [false, true].map((isConventional) => subjectFor({ title, task, agent: 'w', isConventional }));
      assert.deepEqual(subjects, [plain, conventional]);
    });
  }
});
