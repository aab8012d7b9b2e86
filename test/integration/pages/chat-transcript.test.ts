import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { createWorkspace, type Step, type Workspace } from '../../support/workspace';
import { chatIn, type Chat } from './harness/chat';
import { nextRequest } from './harness/editor-api';
import { closeWindows, openWindow, type TestWindow } from './harness/window';

const SLUG = 'export function slug(text) {\n  return text;\n}\n';

function plan(...statuses: string[]): Step {
  const steps = ['Lower the case', 'Run the tests'];
  const entries = steps.map((content, index) => ({ content, priority: 'medium', status: statuses[index] }));
  return { update: { sessionUpdate: 'plan', entries } };
}

describe("the chat's transcript", () => {
  let workspace: Workspace;
  let cadre: TestWindow;
  let chat: Chat;
  const slugFile = () => path.join(workspace.folder, 'src/slug.txt');

  beforeEach(async () => {
    workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    workspace.write('src/slug.txt', SLUG);
    cadre = await openWindow(workspace);
    chat = chatIn(await cadre.openChat());
  });
  afterEach(closeWindows);

  it('streams Markdown, copies its code, folds thoughts, and updates the plan and the context in place', async () => {
    workspace.script({
      'Fix slug': [
        { think: 'The case is never lowered.' },
        plan('in_progress', 'pending'),
        { say: 'The fault is here:\n\n```js\nreturn text' },
        { waitFor: 'rest' },
        { say: ".toLowerCase().replace(/\\W+/g, '-');\n```" },
        plan('completed', 'in_progress'),
        {
          update: {
            sessionUpdate: 'usage_update',
            used: 50_000,
            size: 200_000,
            cost: { amount: 0.42, currency: 'USD' },
          },
        },
      ],
    });
    await chat.say('Fix slug');
    await chat.transcript.locator('.hljs-keyword', { hasText: 'return' }).waitFor();
    await chat.transcript.getByText('0 of 2 done').waitFor();
    assert.equal(await chat.transcript.getByText('never lowered').count(), 0);

    workspace.signal('rest');
    await chat.transcript.getByText('1 of 2 done').waitFor();
    await chat.page.getByRole('meter').getByText('25%').waitFor();
    await chat.page.getByRole('banner').getByText('$0.42').waitFor();
    assert.equal(await chat.transcript.getByRole('list', { name: 'Plan' }).count(), 1);
    await chat.button('Thought').click();
    await chat.transcript.getByText('The case is never lowered.').waitFor();
    await chat.button('Copy Code').click();
    await chat.button('Copied').waitFor();
    assert.deepEqual(await nextRequest(), { copy: "return text.toLowerCase().replace(/\\W+/g, '-');" });
  });

  it('links a path only if the file exists, and asks the editor to open it at its line', async () => {
    workspace.script({ 'Find the fault': [{ say: 'It is not in `src/none.txt`, but in `src/slug.txt:2`.' }] });
    await chat.say('Find the fault');
    await chat.transcript.getByRole('link', { name: 'src/slug.txt:2' }).click();
    assert.deepEqual(await nextRequest(), {
      command: 'vscode.open',
      args: [pathToFileURL(slugFile()).href, { viewColumn: 'beside', selection: { startLine: 1 } }],
    });
    assert.equal(await chat.transcript.getByRole('link', { name: 'src/none.txt' }).count(), 0);
  });

  it("shows a command's status and the end of its output, without escapes", async () => {
    const command = 'sh check.sh';
    workspace.write(
      'check.sh',
      `for n in $(seq 30); do printf '\\033[32mok\\033[0m %s\\n' $n; done
      until [ -e finish ]; do sleep 0.05; done`,
    );
    workspace.script({ 'Run the check': [{ run: command }] });
    await chat.say('Run the check');
    const card = chat.transcript.getByRole('group', { name: command });
    await card.getByRole('img', { name: 'Running' }).waitFor();
    await card.getByText('ok 30').waitFor();
    workspace.write('finish', '');
    await card.getByRole('img', { name: 'Completed' }).waitFor();
    assert.match(await card.locator('pre').innerText(), /^ok 23\n/);
    await card.getByRole('button', { name: 'Show earlier output' }).click();
    assert.match(await card.locator('pre').innerText(), /^ok 1\nok 2\n/);
    await card.getByRole('button', { name: 'Show less' }).click();
    assert.match(await card.locator('pre').innerText(), /^ok 23\n/);
  });

  it('shows an edit with its counts, and asks the editor for its diff', async () => {
    const text = SLUG.replace('  return text;', '  const lower = text.toLowerCase();\n  return lower;');
    workspace.script({ 'Make the edit': [{ write: 'src/slug.txt', text }, { say: 'The slug is lower case now.' }] });
    await chat.say('Make the edit');
    const card = chat.transcript.getByRole('group', { name: 'Write src/slug.txt' });
    await card.getByRole('img', { name: 'Completed' }).waitFor();
    assert.match(await card.innerText(), /\+2\s+−1/);
    assert.deepEqual(await card.getByRole('deletion').allTextContents(), ['  return text;']);
    await card.getByRole('button', { name: 'Open in Diff Editor' }).click();
    const openDiff = { path: slugFile(), oldText: SLUG, newText: text };
    assert.deepEqual(await nextRequest(), { openDiff, applied: true });
  });

  it('shows hostile Markdown as inert text', async () => {
    const hostile = [
      '<script>document.title = "ran"</script><img src="x" onerror="document.title = \'ran\'">',
      '![tracker](https://images.invalid/pixel.png) <iframe src="https://frames.invalid"></iframe>',
      '[close](command:workbench.action.closeActiveEditor) [run](javascript:alert(1)) <command:cadre.stopAll>',
      `${'>'.repeat(5000)} deep`,
      'Still here.',
    ];
    workspace.script({ 'Be hostile': [{ say: hostile.join('\n\n') }] });
    await chat.say('Be hostile');
    const message = chat.transcript.getByRole('article').filter({ hasText: 'Still here.' });
    assert.match(await message.innerText(), /<script>document\.title/);
    assert.equal(await message.locator('script, img, iframe').count(), 0);
    const links = await message.getByRole('link').evaluateAll((all) => all.map((link) => link.getAttribute('href')));
    assert.deepEqual(links, ['https://images.invalid/pixel.png']);
    assert.deepEqual(chat.tab.strayRequests, []);
    const policy = chat.page.locator('meta[http-equiv="Content-Security-Policy"]');
    assert.match((await policy.getAttribute('content')) ?? '', /^default-src 'none'; script-src 'nonce-[^']+';/);
  });
});
