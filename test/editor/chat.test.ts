import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { call, configureBackend } from '../support/cli';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { promptFocused, startChat } from './driver/chat';
import { succeeds, type Editor } from './driver/editor';

const SLUG = 'export function slug(text) {\n  return text;\n}\n';
const CODE = "return text.toLowerCase().replace(/\\W+/g, '-');";
const ANSWER = ['The fault is in `src/slug.txt:2`:', '', '```js', CODE, '```'].join('\n');

describe('a chat with one agent, in the editor', () => {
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
    workspace.script({ 'Fix slug': [{ say: ANSWER }] });
    editor = await startChat(workspace);
  });
  afterEach(async function () {
    if (this.currentTest.state === 'failed') await editor.screenshot('chat-failed');
  });
  after(() => editor?.stop());

  it('opens with the keyboard in the prompt box', async () => {
    await promptFocused(editor);
    await editor.page.keyboard.type('Fix slug');
    await editor.page.keyboard.press('Enter');
    assert.equal(await promptWith('Fix slug'), 'Fix slug');
    await transcript().getByRole('link', { name: 'src/slug.txt:2' }).waitFor();
  });

  it('copies code', async () => {
    await button('Copy Code').click();
    await button('Copied').waitFor();
    const copied = await editor.page.evaluate(() => navigator.clipboard.readText());
    assert.equal(copied, CODE);
  });

  it('opens a linked path at its line', async () => {
    await transcript().getByRole('link', { name: 'src/slug.txt:2' }).click();
    await editor.activeTab('slug.txt').waitFor();
    await editor.page.locator('.statusbar').getByText('Ln 2, Col 1').waitFor();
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

  it('opens an edit in the diff editor', async () => {
    const text = SLUG.replace('  return text;', '  const lower = text.toLowerCase();\n  return lower;');
    workspace.script({ 'Make the edit': [{ write: 'src/slug.txt', text }, { say: 'The slug is lower case now.' }] });
    await editor.say('Make the edit');
    const card = transcript().getByRole('group', { name: 'Write src/slug.txt' });
    await card.getByRole('img', { name: 'Completed' }).waitFor();
    await card.getByRole('button', { name: 'Open in Diff Editor' }).click();
    await editor.activeTab('slug.txt (Changed)').waitFor();
    await editor.page.locator('.monaco-diff-editor').getByText('toLowerCase').waitFor();
    await editor.screenshot('chat-narrow');
    await editor.runCommand('View: Close All Editors in Group');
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
    assert.match(workspace.read('chat-ea.md'), /Fix slug.*Make the edit/s);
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

  it('retries after a crash', async () => {
    workspace.script({ 'Fall over': [{ crash: 'out of memory' }] });
    await editor.say('Fall over');
    await button('Retry').waitFor();
    workspace.script({ 'Fall over': [{ say: 'Back on my feet.' }] });
    await button('Retry').click();
    await transcript().getByText('Back on my feet.').waitFor();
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
    workspace.script({ 'Spend it': [{ say: 'It is spent.' }, { tokens: [50_000, 0] }] });
    await editor.say('Spend it');
    await transcript().getByText('It is spent.').waitFor();
    workspace.configure({ limits: { maxTokenBudget: 1000 } });
    await button('Reset Budget').click();
    await button('Reset Budget').waitFor({ state: 'detached' });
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
