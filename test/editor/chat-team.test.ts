import assert from 'node:assert/strict';
import { call } from '../support/cli';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { assertAccessible } from './accessibility';
import { answerCard, chatOf, chatState, promptFocused, startChat } from './driver/chat';
import type { Editor } from './driver/editor';

describe('the chats of a team, in the editor', () => {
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
    await editor.say('Build the service');
    for (const asker of ['api', 'db']) await card(asker).waitFor();
  });
  after(() => editor?.stop());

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

  it('takes no answer while its tab is behind another', async () => {
    const allow = card('api').getByRole('button', { name: 'Allow once', includeHidden: true });
    await until('the card to take answers', () => allow.isEnabled());
    await editor.runCommand('File: New Untitled Text File');
    await until('the card to take none', () => allow.isDisabled());
    await editor.runCommand('View: Close Editor');
    await until('the card to take answers again', () => allow.isEnabled());
  });

  it('switches agent in one tab', async () => {
    await prompt().fill('for the EA');
    await card('db').getByRole('link', { name: 'db' }).click();
    await chatOf(editor, 'db');
    await promptFocused(editor);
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

  it('takes the answers to the questions that it has restored', async () => {
    await answerCard(card('db'), 'Give a reason…');
    await card('db').getByRole('textbox').fill('Use a new file');
    await card('db').getByRole('textbox').press('Enter');
    await card('db').waitFor({ state: 'detached' });
    await answerCard(card('api'), 'Allow once');
    await transcript().getByText('Report from api').waitFor();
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

  it('goes to the EA when its agent is cleared from the palette', async () => {
    await call(workspace, 'kill_agent', { name: 'api' });
    await editor.chat.getByText('db has ended').waitFor();
    await editor.runCommand('Cadre: Clear Ended Workers');
    await chatOf(editor, 'Executive assistant');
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
