import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { until } from '../support/until';
import { createWorkspace, type Step, type Workspace } from '../support/workspace';
import { chatState, promptFocused, startChat } from './driver/chat';
import type { Editor } from './driver/editor';

const SLUG = 'export function slug(text) {\n  return text;\n}\n';

function plan(...statuses: string[]): Step {
  const steps = ['Lower the case', 'Run the tests'];
  const entries = steps.map((content, index) => ({ content, priority: 'medium', status: statuses[index] }));
  return { update: { sessionUpdate: 'plan', entries } };
}

describe('a chat with one agent', () => {
  let workspace: Workspace;
  let editor: Editor;
  const transcript = () => editor.chat.getByRole('region', { name: 'Transcript' });
  const prompt = () => editor.chat.getByRole('textbox');
  const button = (name: string) => editor.chat.getByRole('button', { name, exact: true });
  const promptWith = (text: string) =>
    until(`a prompt with "${text}"`, () => workspace.prompts('ea').find((sent) => sent.includes(text)));

  before(async function () {
    this.timeout(120_000);
    workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    workspace.write('src/slug.txt', SLUG);
    workspace.write('node_modules/slug/index.js', '');
    editor = await startChat(workspace);
  });
  after(() => editor?.stop());

  it('opens on a welcome with the prompt box focused, and starts no agent', async () => {
    await editor.chat.getByRole('heading', { name: 'What should the team do?' }).waitFor();
    await promptFocused(editor);
    assert.doesNotMatch(await editor.chat.getByRole('banner').innerText(), /\$/);
    assert.deepEqual(workspace.log(), []);
  });

  it('sends on Enter, but not on Shift+Enter or while a word is being composed', async () => {
    const { keyboard } = editor.page;
    await keyboard.type('first line');
    await prompt().dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    await keyboard.press('Shift+Enter');
    await keyboard.type('second line');
    await keyboard.press('Enter');
    await transcript().getByText('Noted.').waitFor();
    assert.deepEqual(workspace.prompts('ea'), ['first line\nsecond line']);
    assert.equal(await prompt().inputValue(), '');
  });

  it('streams Markdown, folds thoughts, and updates the plan and the context in place', async () => {
    workspace.script({
      'Fix slug': [
        { think: 'The case is never lowered.' },
        plan('in_progress', 'pending'),
        { say: 'The fault is in `src/slug.txt:2`, not in `src/none.txt`:\n\n```js\nreturn text' },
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
    await editor.say('Fix slug');
    await transcript().locator('.hljs-keyword', { hasText: 'return' }).waitFor();
    await transcript().getByText('0 of 2 done').waitFor();
    assert.equal(await transcript().getByText('never lowered').count(), 0);

    workspace.signal('rest');
    await transcript().getByText('1 of 2 done').waitFor();
    await editor.chat.getByRole('meter').getByText('25%').waitFor();
    await editor.chat.getByRole('banner').getByText('$0.42').waitFor();
    assert.equal(await transcript().getByRole('list', { name: 'Plan' }).count(), 1);
    await button('Thought').click();
    await transcript().getByText('The case is never lowered.').waitFor();
  });

  it('copies code', async () => {
    await button('Copy Code').click();
    await button('Copied').waitFor();
    const copied = await editor.page.evaluate(() => navigator.clipboard.readText());
    assert.equal(copied, "return text.toLowerCase().replace(/\\W+/g, '-');");
  });

  it('links a path only if the file exists, and opens it at its line', async () => {
    await transcript().getByRole('link', { name: 'src/slug.txt:2' }).click();
    await editor.activeTab('slug.txt').waitFor();
    await editor.page.locator('.statusbar').getByText('Ln 2, Col 1').waitFor();
    assert.equal(await transcript().getByRole('link', { name: 'src/none.txt' }).count(), 0);
  });

  it('attaches the selection from the palette, and offers it again once it is removed', async () => {
    await editor.page.keyboard.press('Shift+End');
    await button('Attach slug.txt:2').waitFor();
    await editor.runCommand('Cadre: Add Selection to Chat');
    await button('Remove slug.txt:2').click();
    await button('Attach slug.txt:2').click();
    await button('Remove slug.txt:2').waitFor();
    await editor.say('Explain this');
    assert.match(await promptWith('Explain this'), /slug\.txt, lines 2-2:\n```\n {2}return text;\n```/);
    await transcript().getByRole('link', { name: 'slug.txt:2', exact: true }).waitFor();
  });

  it('completes @file in any case, leaving out dependencies', async () => {
    await prompt().pressSequentially('Read @SLU');
    await editor.chat.getByRole('option').first().waitFor();
    assert.deepEqual(await editor.chat.getByRole('option').allTextContents(), ['slug.txtsrc']);
    await prompt().press('Enter');
    assert.equal(await prompt().inputValue(), 'Read @src/slug.txt ');
    await prompt().press('Enter');
    const uri = pathToFileURL(path.join(workspace.folder, 'src/slug.txt'));
    assert.equal(await promptWith('Read @'), `Read @src/slug.txt<${uri}>`);
  });

  it("shows a command's status and the end of its output, without escapes", async () => {
    const command = 'sh check.sh';
    workspace.write(
      'check.sh',
      `for n in $(seq 30); do printf '\\033[32mok\\033[0m %s\\n' $n; done
      until [ -e finish ]; do sleep 0.05; done`,
    );
    workspace.script({ 'Run the check': [{ run: command }] });
    await editor.say('Run the check');
    const card = transcript().getByRole('group', { name: command });
    await card.getByRole('img', { name: 'Running' }).waitFor();
    await card.getByText('ok 30').waitFor();
    workspace.write('finish', '');
    await card.getByRole('img', { name: 'Completed' }).waitFor();
    assert.match(await card.locator('pre').innerText(), /^ok 23\n/);
    await card.getByRole('button', { name: 'Show earlier output' }).click();
    assert.match(await card.locator('pre').innerText(), /^ok 1\nok 2\n/);
    await card.getByRole('button', { name: 'Show less' }).click();
  });

  it('shows an edit with its counts, and opens it in the diff editor', async () => {
    const text = SLUG.replace('  return text;', '  const lower = text.toLowerCase();\n  return lower;');
    workspace.script({ 'Make the edit': [{ write: 'src/slug.txt', text }, { say: 'The slug is lower case now.' }] });
    await editor.say('Make the edit');
    const card = transcript().getByRole('group', { name: 'Write src/slug.txt' });
    await card.getByRole('img', { name: 'Completed' }).waitFor();
    assert.match(await card.innerText(), /\+2\s+−1/);
    assert.deepEqual(await card.getByRole('deletion').allTextContents(), ['  return text;']);
    await card.getByRole('button', { name: 'Open in Diff Editor' }).click();
    await editor.activeTab('slug.txt (Changed)').waitFor();
    await editor.page.locator('.monaco-diff-editor').getByText('toLowerCase').waitFor();
    await editor.screenshot('chat-narrow');
    await editor.runCommand('View: Close All Editors in Group');
  });

  it('queues what is typed during a turn, lets it be taken back, and stops the turn', async () => {
    workspace.script({ 'Take your time': [{ waitFor: 'never' }] });
    await editor.say('Take your time');
    await workspace.waiting('ea', 'never');
    await editor.say('Forget this');
    await editor.say('Keep this');
    const queued = editor.chat.getByRole('list', { name: 'Queued messages' }).getByRole('listitem');
    await queued.getByText('Keep this').waitFor();
    await queued.filter({ hasText: 'Forget this' }).getByRole('button', { name: 'Remove from Queue' }).click();
    await queued.getByText('Forget this').waitFor({ state: 'detached' });
    await button('Stop').click();
    assert.equal(await promptWith('Keep this'), 'Keep this');
    await chatState(editor, 'Idle');
    assert.equal(await queued.count(), 0);
  });

  it('keeps a message that is refused, and says why', async () => {
    const text = 'too long '.repeat(120_000).trim();
    await editor.say(text);
    await editor.chat.getByRole('alert').getByText('put the rest in a file').waitFor();
    await until('the draft to return', async () => (await prompt().inputValue()) === text);
    await prompt().clear();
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
    const requested: string[] = [];
    editor.page.on('request', (request) => requested.push(request.url()));
    await editor.say('Be hostile');
    const message = transcript().getByRole('article').filter({ hasText: 'Still here.' });
    assert.match(await message.innerText(), /<script>document\.title/);
    assert.equal(await message.locator('script, img, iframe').count(), 0);
    const links = await message.getByRole('link').evaluateAll((all) => all.map((link) => link.getAttribute('href')));
    assert.deepEqual(links, ['https://images.invalid/pixel.png']);
    assert.deepEqual(
      requested.filter((url) => url.includes('.invalid')),
      [],
    );
    const policy = editor.chat.locator('meta[http-equiv="Content-Security-Policy"]');
    assert.match((await policy.getAttribute('content')) ?? '', /^default-src 'none'; script-src 'nonce-[^']+';/);
  });

  it("gives a crash's cause and one button that retries", async () => {
    workspace.script({ 'Fall over': [{ say: 'Half an answer' }, { crash: 'out of memory' }] });
    await editor.say('Fall over');
    const hold = editor.chat.getByRole('alert', { name: 'Crashed' });
    await hold.getByText('out of memory').waitFor();
    await transcript().getByText('Half an answer').waitFor();
    assert.deepEqual(await hold.getByRole('button').allTextContents(), ['Retry']);
    assert.equal(await editor.chat.getByText('out of memory').count(), 1);
    workspace.script({ 'Fall over': [{ say: 'Back on my feet.' }] });
    await hold.getByRole('button').click();
    await transcript().getByText('Back on my feet.').waitFor();
    await hold.waitFor({ state: 'detached' });
  });

  it('says why nothing starts while the settings are broken', async () => {
    workspace.configure({ permissions: { default: 'sometimes' } });
    const problem = editor.chat.getByRole('alert').filter({ hasText: 'permissions.default' });
    await problem.getByRole('button', { name: 'Open File' }).waitFor();
    workspace.configure({});
    await problem.waitFor({ state: 'detached' });
  });
});
