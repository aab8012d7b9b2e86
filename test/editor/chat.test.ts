import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { PNG } from 'pngjs';
import { call, configureBackend } from '../support/cli';
import { until } from '../support/until';
import { createWorkspace, type Step, type Workspace } from '../support/workspace';
import { assertAccessible } from './accessibility';
import { chatState, promptFocused, startChat } from './driver/chat';
import { succeeds, type Editor } from './driver/editor';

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

  /** Unlike `runFromMenu`, it leaves the selection as it is. */
  async function fromContextMenu(title: string) {
    await editor.page.keyboard.press('Shift+F10');
    await editor.page.getByRole('menuitem', { name: title }).hover();
    await editor.page.keyboard.press('Enter');
  }

  before(async function () {
    this.timeout(120_000);
    workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    workspace.write('src/slug.txt', SLUG);
    workspace.write('node_modules/slug/index.js', '');
    for (const file of ['one.txt', 'two.txt']) workspace.write(file, '');
    editor = await startChat(workspace);
  });
  afterEach(async function () {
    if (this.currentTest.state === 'failed') await editor.screenshot('chat-failed');
  });
  after(() => editor?.stop());

  it('opens on a welcome with the prompt box focused, and starts no agent', async () => {
    await editor.chat.getByRole('heading', { name: 'What should the team do?' }).waitFor();
    await promptFocused(editor);
    assert.doesNotMatch(await editor.chat.getByRole('banner').innerText(), /\$/);
    assert.deepEqual(workspace.log(), []);
    await assertAccessible(editor.chat);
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

  it("attaches the selection from the editor's menu, and offers it again once it is removed", async () => {
    await editor.page.keyboard.press('Shift+End');
    await button('Attach slug.txt:2').waitFor();
    await fromContextMenu('Add Selection to Cadre Chat');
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

  it('interrupts the turn with Ctrl+Enter', async () => {
    workspace.script({ 'Dig deep': [{ say: 'Digging.' }, { waitFor: 'never' }] });
    await editor.say('Dig deep');
    await transcript().getByText('Digging.').waitFor();
    await prompt().fill('Fill it in');
    await prompt().press('ControlOrMeta+Enter');
    assert.equal(await promptWith('Fill it in'), 'Fill it in');
    await transcript().getByText('Interrupted.').waitFor();
    await chatState(editor, 'Idle');
  });

  it("lists the agent's commands after a slash", async () => {
    await prompt().pressSequentially('/');
    await editor.chat.getByRole('option', { name: '/review what to look for' }).waitFor();
    await assertAccessible(editor.chat);
    await prompt().pressSequentially('rev');
    await prompt().press('Tab');
    await prompt().pressSequentially('tests');
    await prompt().press('Enter');
    assert.equal(await promptWith('/review'), '/review tests');
  });

  it('scales a pasted image down and sends it, and says why a dropped file is no image', async () => {
    await prompt().evaluate(async () => {
      const canvas = new OffscreenCanvas(3000, 1500);
      canvas.getContext('2d').fillRect(0, 0, 1500, 1500);
      await navigator.clipboard.write([new ClipboardItem({ 'image/png': await canvas.convertToBlob() })]);
    });
    await prompt().press('ControlOrMeta+V');
    await button('Remove Image').waitFor();
    await prompt().press('Enter');
    await promptWith('See the attached image.<image/png>');
    const { width, height } = PNG.sync.read(Buffer.from(workspace.log('ea').at(-1).image, 'base64'));
    assert.deepEqual([width, height], [2000, 1000]);
    await transcript().getByRole('img', { name: 'Pasted image' }).waitFor();

    await transcript().evaluate((list) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(['words'], 'notes.txt'));
      list.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    });
    await editor.chat.getByRole('alert').getByText('notes.txt cannot be read as an image').waitFor();
    await assertAccessible(editor.chat);
  });

  it('sets the model, and the mode of an unknown agent only after a warning', async () => {
    await button('Model: The quick one').press('Enter');
    await editor.pick('The thorough one');
    await button('Model: The thorough one').waitFor();
    await button('Mode: work').click();
    await editor.pick('plan');
    await button('Mode: plan').click();
    await editor.pick('work');
    await editor.confirm('Switch');
    await button('Mode: work').waitFor();
  });

  it('exports the chat, and opens the file', async () => {
    await button('Export Chat as Markdown').click();
    await editor.page
      .locator('.quick-input-widget')
      .getByRole('button', { name: /^(OK|Export)$/ })
      .click();
    await editor.activeTab('chat-ea.md').waitFor();
    assert.match(workspace.read('chat-ea.md'), /first line\nsecond line.*\/review tests/s);
    await editor.runCommand('View: Close Editor');
  });

  it("takes several files from the Explorer's menu, and a problem from the Problems view's", async () => {
    workspace.write('.cadre/teams/bad.yaml', 'agents: [{ name: a }]\nmaxConcurrency: lots\n');
    await editor.treeRow('one.txt').click({ modifiers: ['ControlOrMeta'] });
    await editor.treeRow('two.txt').click({ modifiers: ['Shift'] });
    await fromContextMenu('Add File to Cadre Chat');
    await button('Remove one.txt').click();
    await button('Remove two.txt').click();

    await editor.openFile('bad.yaml');
    await editor.runCommand('View: Focus Problems');
    // A choice is lost if the view is drawn again under its menu.
    await until('the problem to be attached', async () => {
      await editor.runFromMenu(editor.page.locator('.markers-panel').getByText(/maxConcurrency/), 'Fix with Cadre');
      return succeeds(button('Remove bad.yaml:2').waitFor({ timeout: 10_000 }));
    });
    await promptFocused(editor);
    await prompt().press('Enter');
    assert.match(
      await promptWith('Fix this problem'),
      /bad\.yaml:2: .*maxConcurrency.*```\nmaxConcurrency: lots\n```/s,
    );
    await editor.runCommand('View: Toggle Panel Visibility');
  });

  it('refuses a file that was never saved', async () => {
    await editor.runCommand('File: New Untitled Text File');
    await editor.activeTab('Untitled-1').waitFor();
    await editor.runCommand('Cadre: Add File to Cadre Chat');
    await editor.page.locator('.notification-list-item').getByText('Save this one first').waitFor();
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.runCommand('View: Close Editor');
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

  it('offers to hand over at a rate limit', async () => {
    workspace.script({ 'Hit the limit': [{ fail: '429 Rate limit reached. Try again in 2 hours.' }] });
    await editor.say('Hit the limit');
    await button('Hand Over…').click();
    await editor.page.getByPlaceholder('Which agent takes over').press('Escape');
    workspace.script({ 'Hit the limit': [{ say: 'The limit has passed.' }] });
    await button('Try Now').click();
    await transcript().getByText('The limit has passed.').waitFor();
  });

  it('offers to reset a budget that is spent', async () => {
    workspace.configure({ limits: { maxTokenBudget: 1000 } });
    await button('Reset Budget').click();
    await button('Reset Budget').waitFor({ state: 'detached' });
  });

  it('says why nothing starts while the settings are broken', async () => {
    workspace.configure({ permissions: { default: 'sometimes' } });
    const problem = editor.chat.getByRole('alert').filter({ hasText: 'permissions.default' });
    await problem.getByRole('button', { name: 'Open File' }).waitFor();
    workspace.configure({});
    await problem.waitFor({ state: 'detached' });
  });

  it('lets the user give up on a picker while its agent is slow to start', async () => {
    const { command, args } = workspace.backend;
    const wait = 'until [ -e started ]; do sleep 0.1; done; exec "$0" "$@"';
    await configureBackend(workspace, 'slow', { kind: 'acp', command: 'sh', args: ['-c', wait, command, ...args] });
    await call(workspace, 'set_backend', { backend: 'slow' });
    await button('Mode').click();
    const progress = editor.page.locator('.notification-list-item').filter({ hasText: 'Asking slow what it offers' });
    await progress.getByRole('button', { name: 'Cancel' }).click();
    await progress.waitFor({ state: 'detached' });

    workspace.write('started', '');
    await button('Mode: work').waitFor();
    assert.equal(await editor.page.getByPlaceholder(/^Choose the mode/).isVisible(), false);
  });
});
