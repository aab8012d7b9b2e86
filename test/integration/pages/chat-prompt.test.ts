import assert from 'node:assert/strict';
import { PNG } from 'pngjs';
import { assertAccessible } from '../../editor/accessibility';
import { until } from '../../support/until';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { chatIn, type Chat } from './harness/chat';
import { nextRequest } from './harness/editor-api';
import { closeWindows, openWindow, type TestWindow } from './harness/window';

describe("the chat's prompt box", () => {
  let workspace: Workspace;
  let cadre: TestWindow;
  let chat: Chat;
  const promptWith = (text: string) =>
    until(`a prompt with "${text}"`, () => workspace.prompts('ea').find((sent) => sent.includes(text)));

  beforeEach(async () => {
    workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
    cadre = await openWindow(workspace);
    chat = chatIn(await cadre.openChat());
  });
  afterEach(closeWindows);

  it('opens on a welcome with the prompt box focused, and starts no agent', async () => {
    await chat.page.getByRole('heading', { name: 'What should the team do?' }).waitFor();
    await chat.promptFocused();
    assert.doesNotMatch(await chat.page.getByRole('banner').innerText(), /\$/);
    assert.deepEqual(workspace.log(), []);
    await assertAccessible(chat.page);
  });

  it('sends on Enter, but not on Shift+Enter or while a word is being composed', async () => {
    const { keyboard } = chat.page;
    await chat.promptFocused();
    await keyboard.type('first line');
    await chat.prompt.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
    await keyboard.press('Shift+Enter');
    await keyboard.type('second line');
    await keyboard.press('Enter');
    await chat.transcript.getByText('Noted.').waitFor();
    assert.deepEqual(workspace.prompts('ea'), ['first line\nsecond line']);
    assert.equal(await chat.prompt.inputValue(), '');
  });

  it('queues what is typed during a turn, lets it be taken back, and stops the turn', async () => {
    workspace.script({ 'Take your time': [{ waitFor: 'never' }] });
    await chat.say('Take your time');
    await workspace.waiting('ea', 'never');
    await chat.say('Forget this');
    await chat.say('Keep this');
    const queued = chat.page.getByRole('list', { name: 'Queued messages' }).getByRole('listitem');
    await queued.getByText('Keep this').waitFor();
    await queued.filter({ hasText: 'Forget this' }).getByRole('button', { name: 'Remove from Queue' }).click();
    await queued.getByText('Forget this').waitFor({ state: 'detached' });
    await chat.button('Stop').click();
    await chat.state('Paused');
    await cadre.call('resume_agent', { name: 'ea' });
    assert.equal(await promptWith('Keep this'), 'Keep this');
    await chat.state('Idle');
    assert.equal(await queued.count(), 0);
  });

  it('interrupts the turn with Ctrl+Enter', async () => {
    workspace.script({ 'Dig deep': [{ say: 'Digging.' }, { waitFor: 'never' }] });
    await chat.say('Dig deep');
    await chat.transcript.getByText('Digging.').waitFor();
    await chat.prompt.fill('Fill it in');
    await chat.prompt.press('ControlOrMeta+Enter');
    assert.equal(await promptWith('Fill it in'), 'Fill it in');
    await chat.transcript.getByText('Interrupted.').waitFor();
    await chat.state('Idle');
  });

  it("lists the agent's commands after a slash", async () => {
    await chat.prompt.pressSequentially('/');
    await chat.page.getByRole('option', { name: '/review what to look for' }).waitFor();
    await assertAccessible(chat.page);
    await chat.prompt.pressSequentially('rev');
    await chat.prompt.press('Tab');
    await chat.prompt.pressSequentially('tests');
    await chat.prompt.press('Enter');
    assert.equal(await promptWith('/review'), '/review tests');
  });

  it('scales a pasted image down and sends it, and says why a dropped file is no image', async () => {
    await chat.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await chat.prompt.evaluate(async () => {
      const canvas = new OffscreenCanvas(3000, 1500);
      canvas.getContext('2d').fillRect(0, 0, 1500, 1500);
      await navigator.clipboard.write([new ClipboardItem({ 'image/png': await canvas.convertToBlob() })]);
    });
    await chat.prompt.press('ControlOrMeta+V');
    await chat.button('Remove Image').waitFor();
    await chat.prompt.press('Enter');
    await promptWith('See the attached image.<image/png>');
    const { width, height } = PNG.sync.read(Buffer.from(workspace.log('ea').at(-1).image, 'base64'));
    assert.deepEqual([width, height], [2000, 1000]);
    await chat.transcript.getByRole('img', { name: 'Pasted image' }).waitFor();

    await chat.transcript.evaluate((list) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(['words'], 'notes.txt'));
      list.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    });
    await chat.page.getByRole('alert').getByText('notes.txt cannot be read as an image').waitFor();
    await assertAccessible(chat.page);
  });

  it('keeps a message that is refused, and says why', async () => {
    const text = 'too long '.repeat(120_000).trim();
    await chat.say(text);
    await chat.page.getByRole('alert').getByText('put the rest in a file').waitFor();
    await until('the draft to return', async () => (await chat.prompt.inputValue()) === text);
    await chat.prompt.clear();
  });

  it('asks the editor for the pickers of the mode and the model, and shows what was chosen', async () => {
    const { key: agent } = cadre.agent('ea');
    await cadre.ask('Hello');
    await chat.button('Model: The quick one').press('Enter');
    assert.deepEqual(await nextRequest(), cadre.command('setModel', { agent }));
    await cadre.call('set_model', { name: 'ea', model: 'thorough' });
    await chat.button('Model: The thorough one').waitFor();
    await chat.button('Mode: work').click();
    assert.deepEqual(await nextRequest(), cadre.command('setMode', { agent }));
    await cadre.call('set_mode', { name: 'ea', mode: 'plan' });
    await chat.button('Mode: plan').waitFor();
  });
});
