import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Action } from '../../../src/permissions/action';
import { describeGrant, judge, strictest, type Place, type Policy } from '../../../src/permissions/verdict';
import { realPath } from '../../../src/system/paths';
import { scratchDir } from '../../support/scratch';

const DEFAULTS = ['ask', 'auto-approve', 'reject'] as const;
const policy = (mode: Policy['default'], rest?: Partial<Policy>): Policy => ({
  default: mode,
  allow: [],
  deny: [],
  grants: [],
  ...rest,
});

describe('verdicts on files and tools', () => {
  const root = scratchDir();
  const at = (file: string): string => `${root}/${file}`;
  // As in real use, the worktree lies under the user's own ~/.cadre.
  const place: Place = { folder: at('repo'), workdir: at('.cadre/tree'), resolve: realPath };
  const own = (file: string): string => `${place.workdir}/${file}`;
  for (const folder of [at('repo/.cadre'), own('src'), at('outside/deep')]) fs.mkdirSync(folder, { recursive: true });
  fs.symlinkSync(at('outside/deep'), own('way-out'));
  fs.symlinkSync(at('outside/missing'), own('dangling'));
  fs.symlinkSync(at('repo/.cadre'), own('settings'));

  const edit = (...paths: string[]): Action => ({ kind: 'edit', paths });
  const read = (...paths: string[]): Action => ({ kind: 'read', paths });
  const run = (command: string, cwd = place.workdir): Action => ({ kind: 'command', command, cwd });
  const FOLLOWS_DEFAULT = 'ask allow deny';
  const NEEDS_PERSON = 'ask ask deny';
  const ALLOWED = 'allow allow allow';

  it("leaves an agent's question to a person, also inside the sandbox", () => {
    const question: Action = { kind: 'question', fields: [] };
    const modes = [...DEFAULTS, 'sandbox'] as const;
    const verdicts = modes.map((mode) => judge(policy(mode), question, { ...place, isConfined: true }).kind);
    assert.deepEqual(verdicts, ['ask', 'ask', 'deny', 'ask']);
  });

  const table: [string, Action, string][] = [
    ['a read in the workdir', read(own('a')), ALLOWED],
    ['a read in the folder', read(at('repo/a')), ALLOWED],
    ['a read outside', read(own('a'), at('outside/a')), FOLLOWS_DEFAULT],
    ['a read through a symlink', read(own('way-out/a')), FOLLOWS_DEFAULT],
    ['an edit in the workdir', edit(own('new/file')), FOLLOWS_DEFAULT],
    ['an edit of .gitignore', edit(own('.gitignore')), FOLLOWS_DEFAULT],
    ['an edit of the main checkout from a worktree', edit(at('repo/a')), NEEDS_PERSON],
    ['an edit in a folder with a longer name', edit(`${place.workdir}2/a`), NEEDS_PERSON],
    ['an edit through a symlink', edit(own('way-out/a')), NEEDS_PERSON],
    ['an edit through a dangling symlink', edit(own('dangling')), NEEDS_PERSON],
    ['an edit above a symlink', edit(own('way-out/../a')), NEEDS_PERSON],
    ['an edit of .cadre/', edit(own('a'), own('.cadre/config.yaml')), NEEDS_PERSON],
    ["an edit of the editor's settings, which hold Cadre's", edit(own('.vscode/settings.json')), NEEDS_PERSON],
    ['an edit of .git/ in another case', edit(own('.GIT/hooks/pre-commit')), NEEDS_PERSON],
    ["an edit of Claude Code's settings", edit(own('.claude/settings.local.json')), NEEDS_PERSON],
    ["an edit of OpenCode's settings", edit(own('opencode.jsonc')), NEEDS_PERSON],
    ["an edit of an agent's settings in a subfolder", edit(own('src/.gemini/settings.json')), NEEDS_PERSON],
    ['a redirection to .envrc', run('echo > .envrc'), NEEDS_PERSON],
    ['an edit of a file whose name only begins like a protected one', edit(own('.env.example')), FOLLOWS_DEFAULT],
    ['an edit that names no file', edit(), FOLLOWS_DEFAULT],
    ['a redirection in the workdir', run('echo > a'), FOLLOWS_DEFAULT],
    ['a redirection outside', run(`echo > ${at('outside/a')}`), FOLLOWS_DEFAULT],
    ['a redirection to .cadre/', run(`echo >> ${at('repo/.cadre/config.yaml')}`), NEEDS_PERSON],
    ['a redirection to .cadre/ through a symlink', run('echo > settings/config.yaml'), NEEDS_PERSON],
    ['a redirection to .cadre/ after cd', run('cd src && cd ../.cadre; echo > config.yaml'), NEEDS_PERSON],
    ['a redirection to .cadre/ under a variable', run('echo > "$PWD/.cadre/config.yaml"'), NEEDS_PERSON],
    ['a redirection to .git/ in a nested shell', run(`sudo sh -c 'echo > .git/config'`), NEEDS_PERSON],
    ['input from the workdir', run('echo < a'), ALLOWED],
    ['input from outside', run('echo < way-out/a'), FOLLOWS_DEFAULT],
    ['cd inside the workdir', run('cd src && cd .. && echo'), ALLOWED],
    ['cd through a symlink', run('cd way-out && echo'), FOLLOWS_DEFAULT],
    ['a command that starts outside', run('echo', at('outside')), FOLLOWS_DEFAULT],
    ['a worker outside', { kind: 'workdir', path: at('outside') }, FOLLOWS_DEFAULT],
    ['a tool', { kind: 'tool', name: 'fetch' }, FOLLOWS_DEFAULT],
  ];
  for (const [name, action, expected] of table) {
    it(`${name}: ${expected} under ${DEFAULTS.join(', ')}`, () => {
      const kinds = DEFAULTS.map((mode) => judge(policy(mode, { allow: ['echo'] }), action, place).kind);
      assert.equal(kinds.join(' '), expected);
    });
  }

  it('offers "always" for edits in the workdir, which reaches no further', () => {
    const granted = policy('ask', { allow: ['echo'], grants: [{ kind: 'edits' }] });
    assert.deepEqual(judge(policy('ask'), edit(own('a')), place), {
      kind: 'ask',
      reason: `It changes ${path.join(place.workdir, 'a')}.`,
      grants: [{ kind: 'edits' }],
      allowRules: [],
    });
    for (const action of [edit(own('b')), run('cd src && echo > ../b')]) {
      assert.equal(judge(granted, action, place).kind, 'allow');
    }
    const beyond = [
      edit(own('a'), at('repo/a')),
      edit(own('.git')),
      run('echo > ../a'),
      run('echo > ~/a'),
      run('cd src; echo > ../a'),
      run('cd src || echo > ../a'),
      run('(cd src) && echo > ../a'),
      run('for i in 1 2; do echo > config.yaml; cd .cadre; done'),
    ];
    for (const action of beyond) {
      const verdict = judge(granted, action, place);
      assert.deepEqual(verdict.kind === 'ask' && verdict.grants, [], JSON.stringify(action));
    }
  });

  it('remembers a tool by its name, except under reject', () => {
    const grants = [{ kind: 'tool', name: 'fetch' } as const];
    assert.equal(judge(policy('ask', { grants }), { kind: 'tool', name: 'fetch' }, place).kind, 'allow');
    assert.equal(judge(policy('ask', { grants }), { kind: 'tool', name: 'post' }, place).kind, 'ask');
    assert.deepEqual(judge(policy('reject', { grants }), { kind: 'tool', name: 'fetch' }, place), {
      kind: 'deny',
      reason: 'It uses the tool fetch. permissions.default is "reject".',
    });
  });
});

describe('strictest', () => {
  const ask = (reason: string, rule?: string) => ({
    kind: 'ask' as const,
    reason,
    grants: rule ? [{ kind: 'command' as const, words: [rule] }] : [],
    allowRules: rule ? [rule] : [],
  });

  it('puts deny over ask over allow', () => {
    assert.deepEqual(strictest([]), { kind: 'allow' });
    assert.deepEqual(strictest([{ kind: 'allow' }, ask('A.')]), ask('A.'));
    assert.deepEqual(strictest([ask('A.'), { kind: 'deny', reason: 'No.' }]), { kind: 'deny', reason: 'No.' });
  });

  it('merges questions, and offers "always" only if each of them does', () => {
    assert.deepEqual(strictest([ask('A.', 'a'), ask('A.', 'a')]), ask('A.', 'a'));
    assert.deepEqual(strictest([ask('A.', 'a'), ask('B.')]), ask('A. B.'));
  });
});

describe('describeGrant', () => {
  it('quotes a command so that its words can be told apart', () => {
    assert.equal(describeGrant({ kind: 'command', words: ['git', 'commit', '-m', 'a b'] }), "git commit -m 'a b'");
  });
});
