import assert from 'node:assert/strict';
import path from 'node:path';
import { judge, type Policy } from '../../src/permissions/verdict';

const place = { folder: '/repo', workdir: '/repo', home: '/state', resolve: (file: string) => path.resolve(file) };
const RULES: Policy = { default: 'ask', allow: ['ls *', 'echo *'], deny: ['rm -rf *'], grants: [] };
const verdict = (command: string) => judge(RULES, { kind: 'command', command, cwd: '/repo' }, place);

describe('command rules', () => {
  it('answers for very long and very deep lines', () => {
    assert.equal(verdict(`ls ${'a '.repeat(200_000)}`).kind, 'allow');
    assert.equal(verdict('ls;'.repeat(50_000)).kind, 'allow');
    assert.equal(verdict(`${'echo $('.repeat(5000)}make${')'.repeat(5000)}`).kind, 'ask');
    assert.equal(verdict(`echo $((${'x+'.repeat(50_000)}1))`).kind, 'ask');
  });
});
