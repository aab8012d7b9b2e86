import assert from 'node:assert/strict';
import { assertAccessible } from '../../editor/accessibility';
import { answerCard } from '../../editor/driver/chat';
import { spawn } from '../../support/host';
import { until } from '../../support/until';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { chatIn, type Chat } from './harness/chat';
import { closeWindows, openWindow, type TestWindow } from './harness/window';

describe('the chats of a team', () => {
  let workspace: Workspace;
  let cadre: TestWindow;
  let chat: Chat;
  const crumb = (name: string) => chat.page.getByRole('navigation').getByRole('button', { name });

  /** Leaves two requests open: one from api, which is under the EA, and one from db, which is under api. */
  async function buildTheService() {
    await chat.say('Build the service');
    await chat.card('api').waitFor();
    await chat.card('db').waitFor();
  }

  beforeEach(async () => {
    workspace = createWorkspace();
    workspace.write('notes.txt', 'one\ntwo\n');
    workspace.script({
      'Build the service': [
        { think: 'One worker can lead this.' },
        { say: 'I will hand the **API** to a worker, who may split it further.' },
        spawn('api', 'Write the endpoints'),
      ],
      'Write the endpoints': [
        spawn('db', 'Describe the schema'),
        { run: 'touch api.txt' },
        { say: 'The endpoints are written.' },
      ],
      'Describe the schema': [
        { write: 'notes.txt', text: 'one\nusers and posts\n' },
        { say: 'I left the schema alone.' },
      ],
    });
    cadre = await openWindow(workspace);
    chat = chatIn(await cadre.openChat());
  });
  afterEach(closeWindows);

  it('asks for every agent under the EA, saying who asks and exactly what for', async () => {
    await buildTheService();
    await chat.transcript.getByRole('group', { name: 'Spawned api' }).waitFor();
    await chat.card('api').getByText('touch api.txt', { exact: true }).waitFor();
    await chat.card('api').getByText('Always allow covers: touch api.txt').waitFor();
    await chat.card('db').getByRole('insertion').getByText('users and posts').waitFor();
    assert.equal(await chat.prompt.count(), 1);
    await assertAccessible(chat.page);
    await chat.tab.screenshot('chat');
  });

  it('keeps the room of a request that is answered elsewhere, for as long as the pointer is on it', async () => {
    workspace.script({ 'Touch one more': [{ run: 'touch late' }] });
    await cadre.call('spawn_agent', { name: 'late', task: 'Touch one more' });
    await chat.card('late').evaluate((element) => element.scrollIntoView({ block: 'nearest' }));
    await chat.card('late').getByText('wants to run').hover();
    const place = await chat.card('late').boundingBox();
    await cadre.call('kill_agent', { name: 'late' });
    const ended = chat.page.getByRole('group', { name: 'Ended request from late' });
    assert.deepEqual(await ended.boundingBox(), place);
    await assertAccessible(chat.page);
    await chat.page.getByRole('banner').hover();
    await ended.waitFor({ state: 'detached' });
  });

  it('switches from agent to agent, and keeps a draft for each', async () => {
    await buildTheService();
    await chat.prompt.fill('for the EA');
    await chat.card('db').getByRole('link', { name: 'db' }).click();
    await chat.shows('db');
    await chat.promptFocused();
    await chat.transcript.getByText('Task from api').waitFor();
    assert.equal(await chat.card('api').count(), 0);
    assert.equal(await chat.prompt.inputValue(), '');
    await chat.prompt.fill('for db');

    await crumb('Executive assistant').click();
    await chat.shows('Executive assistant');
    assert.equal(await chat.prompt.inputValue(), 'for the EA');
    await chat.card('db').getByRole('link', { name: 'db' }).click();
    await chat.shows('db');
    assert.equal(await chat.prompt.inputValue(), 'for db');
  });

  it('gives each asker its own answer by keyboard, and a reason with a denial', async () => {
    await buildTheService();
    await answerCard(chat.card('db'), 'Give a reason…');
    await chat.card('db').getByRole('textbox').fill('Use a new file');
    await chat.card('db').getByRole('textbox').press('Enter');
    await until('the reason to reach db', () =>
      workspace.prompts('db').some((sent) => sent.includes('Use a new file')),
    );
    await chat.card('db').waitFor({ state: 'detached' });
    await chat.promptFocused();
    const always = chat.card('api').getByRole('button', { name: 'Always allow' });
    await until('Shift+Tab to reach the button', async () => {
      await chat.page.keyboard.press('Shift+Tab');
      return always.evaluate((element) => element === document.activeElement);
    });
    await until('Enter to be taken', async () => {
      if (await always.evaluateAll(([button]) => button === document.activeElement))
        await chat.page.keyboard.press('Enter');
      return workspace.has('api.txt');
    });
    await chat.transcript.getByText('Report from api').waitFor();
    assert.equal(workspace.read('notes.txt'), 'one\ntwo\n');
  });

  it('asks no more for what is always allowed, but again for what was allowed once', async () => {
    workspace.script({
      'Touch them': [{ run: 'touch a' }, { run: 'touch a' }, { run: 'touch b' }, { run: 'touch b' }],
    });
    await chat.say('Touch them');
    await answerCard(chat.card('Executive assistant'), 'Always allow');
    const request = chat.card('Executive assistant').filter({ hasText: 'touch b' });
    await answerCard(request, 'Allow once');
    await chat.transcript.getByRole('group', { name: 'touch b' }).nth(1).waitFor();
    await answerCard(request, 'Deny');
    await chat.transcript.getByText('You denied touch b').waitFor();
    await chat.transcript.getByText('You allowed touch b').waitFor();
    await chat.state('Idle');
  });

  it('is read-only once its agent is killed, and goes to the EA when that is dismissed', async () => {
    workspace.script({ 'Write the endpoints': [{ say: 'The endpoints are written.' }] });
    const link = chat.transcript.getByRole('link', { name: 'api' }).first();
    await cadre.ask('Build the service');
    await link.click();
    await chat.shows('api');
    await cadre.call('kill_agent', { name: 'api' });
    await chat.page.getByText('api has ended, so this chat is read-only.').waitFor();
    assert.equal(await chat.page.getByRole('textbox').count(), 0);
    await cadre.call('dismiss_agents', {});
    await chat.shows('Executive assistant');
    await link.click();
    await chat.page.getByRole('alert').getByText('That agent was dismissed').waitFor();
  });
});
