import assert from 'node:assert/strict';
import { call } from '../support/cli';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { assertAccessible } from './accessibility';
import { answerCard, chatOf, chatState, promptFocused, startChat } from './driver/chat';
import type { Editor } from './driver/editor';

describe('the chats of a team', () => {
  let workspace: Workspace;
  let editor: Editor;
  const transcript = () => editor.chat.getByRole('region', { name: 'Transcript' });
  const prompt = () => editor.chat.getByRole('textbox');
  const card = (asker: string) => editor.chat.getByRole('group', { name: `Permission request from ${asker}` });
  const chatTabs = () => editor.page.locator('.tabs-container .tab').filter({ hasNotText: 'notes.txt' });
  const crumb = (name: string) => editor.chat.getByRole('navigation').getByRole('button', { name });

  before(async function () {
    this.timeout(120_000);
    workspace = createWorkspace();
    workspace.write('notes.txt', 'one\ntwo\n');
    workspace.script({
      'Build the service': [
        { think: 'One worker can lead this.' },
        { say: 'I will hand the **API** to a worker, who may split it further.' },
        { call: 'spawn_agent', args: { name: 'api', task: 'Write the endpoints' } },
      ],
      'Write the endpoints': [
        { call: 'spawn_agent', args: { name: 'db', task: 'Describe the schema' } },
        { run: 'touch api.txt' },
        { say: 'The endpoints are written.' },
      ],
      'Describe the schema': [
        { write: 'notes.txt', text: 'one\nusers and posts\n' },
        { say: 'I left the schema alone.' },
      ],
    });
    editor = await startChat(workspace);
  });
  after(() => editor?.stop());

  it('asks for every agent under the EA, saying who asks and exactly what for', async () => {
    await editor.say('Build the service');
    await transcript().getByRole('group', { name: 'Spawned api' }).waitFor();
    await card('api').getByText('touch api.txt', { exact: true }).waitFor();
    await card('api').getByText('Always allow covers: touch api.txt').waitFor();
    await card('db').getByRole('insertion').getByText('users and posts').waitFor();
    assert.equal(await prompt().count(), 1);
  });

  it('takes its colours from the theme, and is accessible in each', async () => {
    const backgrounds = new Set<string>();
    for (const theme of ['light', 'high-contrast', 'dark'] as const) {
      await editor.setTheme(theme);
      const body = editor.chat.locator(`body.vscode-${theme}`);
      backgrounds.add(await body.evaluate((element) => getComputedStyle(element).backgroundColor));
      await assertAccessible(editor.chat);
      await editor.screenshot(`chat-${theme}`);
    }
    assert.equal(backgrounds.size, 3);
  });

  it('keeps the room of a request that is answered elsewhere, for as long as the pointer is on it', async () => {
    workspace.script({ 'Touch one more': [{ run: 'touch late' }] });
    await call(workspace, 'spawn_agent', { name: 'late', task: 'Touch one more' });
    await card('late').evaluate((element) => element.scrollIntoView({ block: 'nearest' }));
    await card('late').getByText('wants to run').hover();
    const place = await card('late').boundingBox();
    await call(workspace, 'kill_agent', { name: 'late' });
    const ended = editor.chat.getByRole('group', { name: 'Ended request from late' });
    assert.deepEqual(await ended.boundingBox(), place);
    await assertAccessible(editor.chat);
    await editor.screenshot('chat-request-ended');
    await editor.page.locator('.statusbar').hover();
    await ended.waitFor({ state: 'detached' });
  });

  it('takes no answer while its tab is behind another', async () => {
    const allow = card('api').getByRole('button', { name: 'Allow once', includeHidden: true });
    await until('the card to take answers', () => allow.isEnabled());
    await editor.runCommand('File: New Untitled Text File');
    await until('the card to take none', () => allow.isDisabled());
    await editor.runCommand('View: Close Editor');
    await until('the card to take answers again', () => allow.isEnabled());
  });

  it('switches agent in one tab, and keeps a draft for each', async () => {
    await prompt().fill('for the EA');
    await card('db').getByRole('link', { name: 'db' }).click();
    await chatOf(editor, 'db');
    await promptFocused(editor);
    await transcript().getByText('Task from api').waitFor();
    assert.equal(await card('api').count(), 0);
    assert.equal(await prompt().inputValue(), '');
    await prompt().fill('for db');

    await crumb('Executive assistant').click();
    await chatOf(editor, 'Executive assistant');
    assert.equal(await prompt().inputValue(), 'for the EA');
    assert.equal(await chatTabs().count(), 1);
  });

  it('restores the transcript, the draft and the questions when it is closed and opened mid-turn', async () => {
    await editor.runCommand('View: Close Editor');
    await chatTabs().waitFor({ state: 'detached' });
    await editor.runCommand('Cadre: Open Chat');
    await transcript().getByText('Build the service').waitFor();
    await card('api').waitFor();
    await card('db').waitFor();
    assert.equal(await prompt().inputValue(), 'for the EA');
  });

  it('gives each asker its own answer by keyboard, and a reason with a denial', async () => {
    await answerCard(card('db'), 'Give a reason…');
    await card('db').getByRole('textbox').fill('Use a new file');
    await card('db').getByRole('textbox').press('Enter');
    await until('the reason to reach db', () =>
      workspace.prompts('db').some((sent) => sent.includes('Use a new file')),
    );
    await card('db').waitFor({ state: 'detached' });
    await promptFocused(editor);
    const always = card('api').getByRole('button', { name: 'Always allow' });
    await until('Shift+Tab to reach the button', async () => {
      await editor.page.keyboard.press('Shift+Tab');
      return always.evaluate((element) => element === document.activeElement);
    });
    await until('Enter to be taken', async () => {
      if (await always.evaluateAll(([button]) => button === document.activeElement))
        await editor.page.keyboard.press('Enter');
      return workspace.has('api.txt');
    });
    await transcript().getByText('Report from api').waitFor();
    assert.equal(workspace.read('notes.txt'), 'one\ntwo\n');
  });

  it('asks no more for what is always allowed, but again for what was allowed once', async () => {
    workspace.script({ 'Touch them': [{ run: 'touch api.txt' }, { run: 'touch b' }, { run: 'touch b' }] });
    await editor.say('Touch them');
    const request = card('Executive assistant').filter({ hasText: 'touch b' });
    await answerCard(request, 'Allow once');
    await transcript().getByRole('group', { name: 'touch b' }).nth(1).waitFor();
    await answerCard(request, 'Deny');
    await transcript().getByText('You denied touch b').waitFor();
    await transcript().getByText('You allowed touch b').waitFor();
    await chatState(editor, 'Idle');
  });

  it("returns to the same agent's chat and draft after a reload", async () => {
    await transcript().getByRole('link', { name: 'api' }).first().click();
    await transcript().getByRole('link', { name: 'db' }).first().click();
    await chatOf(editor, 'db');
    await editor.reload();
    await chatOf(editor, 'db');
    await transcript().getByText('You denied Write notes.txt — Use a new file').waitFor();
    assert.equal(await prompt().inputValue(), 'for db');
  });

  it('begins a new conversation for the agent whose chat is on screen', async () => {
    await editor.runCommand('Cadre: New Conversation');
    await transcript().getByText('conversation begins.').waitFor();
    await chatOf(editor, 'db');
  });

  it('is read-only once its agent is killed, and goes to the EA when that is dismissed', async () => {
    await call(workspace, 'kill_agent', { name: 'api' });
    await editor.chat.getByText('db has ended, so this chat is read-only.').waitFor();
    assert.equal(await prompt().count(), 0);
    await editor.runCommand('Cadre: Clear Ended Workers');
    await chatOf(editor, 'Executive assistant');
    await transcript().getByRole('link', { name: 'api' }).first().click();
    await editor.chat.getByRole('alert').getByText('That agent was dismissed').waitFor();
  });

  it('opens no second tab when a reload left the first one behind another', async () => {
    await prompt().fill('still mine');
    await editor.openFile('notes.txt');
    await editor.reload();
    await editor.activeTab('notes.txt').waitFor();
    await editor.runCommand('Cadre: Open Chat');
    await chatOf(editor, 'Executive assistant');
    assert.equal(await prompt().inputValue(), 'still mine');
    assert.equal(await chatTabs().count(), 1);
  });
});
