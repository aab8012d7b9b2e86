import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import ReactMarkdown from 'react-markdown';
import remarkGfm from 'remark-gfm';
import type { ToolEntry } from '../../src/chat/entry';
import { commandAt, mentionAt } from '../../webview-ui/chat/dock/words';
import { markdownBlocks } from '../../webview-ui/shared/markdown-blocks';
import { plainOutput, tailOf } from '../../webview-ui/shared/output';
import { withRelativePaths, linkTarget, placeInCode, relativeTo } from '../../webview-ui/shared/places';
import { diffLines } from '../../webview-ui/shared/request/diff-lines';
import { revealHidden } from '../../webview-ui/shared/request/hidden';
import { remedyFor } from '../../webview-ui/shared/wording/agents';
import { spendText } from '../../webview-ui/shared/wording/figures';
import { toolSummary } from '../../webview-ui/shared/wording/tools';

describe('Markdown in the chat', () => {
  const html = (text: string) =>
    renderToStaticMarkup(createElement(ReactMarkdown, { remarkPlugins: [remarkGfm] }, text));

  it('is cut between paragraphs, but not inside a fence or a list', () => {
    const blocks = ['one\n', '```\na\n\nb\n```\n\n- x\n\n- y\n', 'two'];
    assert.deepEqual(markdownBlocks(blocks.join('\n')), blocks);
  });

  it('renders the same in blocks as whole', () => {
    const piece = fc.constantFrom(
      'text with `code` and a [link][ref]',
      '# Heading',
      '- item\n  - nested',
      '1. first\n\n   more of it',
      '2. second',
      '> quote',
      '```ts\nconst a = 1;\n\nconst b = 2;\n```',
      '````md\n```\n\ninner\n```\n````',
      '- ```\n  in a list\n\n  ```',
      '~~~\nunclosed\n\nfence',
      '    indented\n\n    code',
      '| a | b |\n|---|---|\n| 1 | 2 |',
      '[ref]: https://example.com',
    );
    const sameAsWhole = (pieces: string[]) => {
      const text = pieces.join('\n\n');
      assert.equal(markdownBlocks(text).map(html).join('\n'), html(text));
    };
    fc.assert(fc.property(fc.array(piece, { maxLength: 6 }), sameAsWhole), { seed: 1, numRuns: 200 });
  });
});

describe('links in the chat', () => {
  it('lead to a file and its line', () => {
    for (const href of ['a.ts:12', 'a.ts:12:4', 'a.ts#L12', 'a.ts#L12-L20']) {
      assert.deepEqual(linkTarget(href), { kind: 'file', path: 'a.ts', line: 12 }, href);
    }
    assert.deepEqual(linkTarget('file:///my%20repo/100%'), { kind: 'file', path: '/my%20repo/100%' });
    assert.deepEqual(linkTarget('file:///my%20repo/a.md#usage'), { kind: 'file', path: '/my repo/a.md' });
    assert.deepEqual(linkTarget('file:///C:/repo/a.ts:3'), { kind: 'file', path: 'C:/repo/a.ts', line: 3 });
  });

  it('lead nowhere when they would run something or name another machine', () => {
    const hrefs = ['command:x', 'COMMAND:x', 'javascript:x()', 'vscode://a/b', 'data:text/html,x', '#top', ''];
    for (const href of [...hrefs, 'command%3Ax', '//host/share', 'file://host/share', '%5C%5Chost']) {
      assert.deepEqual(linkTarget(href), { kind: 'none' }, href);
    }
  });

  it('are looked for only in code that is shaped like a path', () => {
    assert.deepEqual(placeInCode('src/a.ts:7'), { path: 'src/a.ts', line: 7 });
    for (const code of ['npm test', 'word', 'a.b = 1', 'a.ts\n']) assert.equal(placeInCode(code), undefined, code);
  });

  it('are shown relative to the folder, and a sibling folder is not inside it', () => {
    assert.equal(relativeTo('/repo', '/repo/a.ts'), 'a.ts');
    assert.equal(relativeTo('/repo', '/repo2/a.ts'), '/repo2/a.ts');
  });

  it('is shortened in a text only where the folder begins it', () => {
    const others = '/usr/src/app/x.js http://localhost:3000/app/login file:///app/a.ts';
    assert.equal(withRelativePaths('/app', `/app/a "/app/b" ${others}`), `a "b" ${others}`);
  });
});

describe('a mention of a file', () => {
  it('is the word at the caret that starts with @', () => {
    assert.deepEqual(mentionAt('see @src/a now', 10), { start: 4, query: 'src/a' });
    assert.deepEqual(mentionAt('@', 1), { start: 0, query: '' });
    assert.equal(mentionAt('me@example.com', 14), undefined);
    assert.equal(mentionAt('@a done', 7), undefined);
  });
});

describe('a slash command', () => {
  it('is the first word while the caret is at its end, and never a path', () => {
    assert.deepEqual(commandAt('/rev tests', 4), { start: 0, query: 'rev' });
    assert.equal(commandAt('/rev tests', 10), undefined);
    assert.equal(commandAt('/usr/bin', 8), undefined);
    assert.equal(commandAt('see /rev', 8), undefined);
  });
});

describe('a tool card', () => {
  const tool = (fields: Partial<ToolEntry>): ToolEntry => ({
    kind: 'tool',
    title: 'cadre: spawn_agent',
    toolKind: 'other',
    status: 'completed',
    input: '{"name": "api", "task": "Build it"}',
    diffs: [],
    locations: [],
    ...fields,
  });

  it("puts Cadre's own tools into words, and claims nothing that has not happened", () => {
    assert.deepEqual(toolSummary(tool({}), '/repo'), { icon: 'person-add', title: 'Spawned api', detail: 'Build it' });
    assert.equal(toolSummary(tool({ status: 'failed' }), '/repo').title, 'Spawn api');
    assert.equal(toolSummary(tool({ status: 'pending', input: '{"na' }), '/repo').title, 'Spawn an agent');
    assert.equal(toolSummary(tool({ title: 'cadre: constructor' }), '/repo').title, 'cadre: constructor');
  });

  it('shows output without escapes, overwritten progress or a fence', () => {
    assert.equal(plainOutput('\x1b[32mok\x1b[0m\r\n10%\r100%\r\n'), 'ok\n100%');
    assert.equal(plainOutput('```console\nok\n```'), 'ok');
  });

  it('clips long output to its end, also when that is one line', () => {
    assert.equal(tailOf('a\nb', 2), undefined);
    assert.equal(tailOf('a\nb\nc', 2), 'b\nc');
    assert.equal(tailOf('x'.repeat(50_000), 2)?.length, 400);
  });

  it('does not count the last line of a fragment as changed when a line follows it', () => {
    assert.deepEqual(diffLines({ path: 'a', oldText: 'one', newText: 'one\ntwo' }), [
      { kind: 'same', text: 'one' },
      { kind: 'added', text: 'two' },
    ]);
  });

  it('shows a change that is too large to compare as a rewrite', () => {
    const file = (word: string) => Array.from({ length: 3000 }, (_, line) => `${word} ${line}\n`).join('');
    const kinds = diffLines({ path: 'a', oldText: file('old'), newText: file('new') }).map(({ kind }) => kind);
    assert.deepEqual([kinds.indexOf('added'), kinds.length], [3000, 6000]);
  });
});

describe('what the chat says about an agent', () => {
  it('never shows unknown or small spend as $0', () => {
    assert.equal(spendText({}), undefined);
    assert.equal(spendText({ inputTokens: 1200, outputTokens: 300 }), '1.5K tokens');
    assert.equal(spendText({ costUsd: 0.002 }), '<$0.01');
    assert.equal(spendText({ costUsd: 1.5, inputTokens: 9 }), '$1.50');
  });

  it('offers to install a missing agent only if it knows how', () => {
    assert.equal(remedyFor({ kind: 'missing', message: '', install: 'npm i -g x' }), 'Install');
    assert.equal(remedyFor({ kind: 'missing', message: '' }), 'Choose Agent');
  });

  it('spells out hidden characters in a command that awaits approval', () => {
    assert.equal(revealHidden('ls\u202e\r\n\tx'), 'ls\\u{202e}\\u{d}\n\tx');
  });
});
