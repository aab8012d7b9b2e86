import assert from 'node:assert/strict';
import path from 'node:path';
import { assertAccessible } from '../../editor/accessibility';
import { answerCard } from '../../editor/driver/chat';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { chatIn, type Chat } from './harness/chat';
import { closeWindows, openWindow, type TestWindow } from './harness/window';

const NOTES = Array.from({ length: 30 }, (_, line) => `line ${line}\n`).join('');

describe('the cards of a chat', () => {
  let workspace: Workspace;
  let cadre: TestWindow;
  let chat: Chat;

  beforeEach(async () => {
    workspace = createWorkspace({ landing: { isolation: 'worktree' }, permissions: { default: 'ask' } });
    workspace.write('src/notes.txt', NOTES);
    workspace.commit();
    cadre = await openWindow(workspace);
    chat = chatIn(await cadre.openChat());
  });
  afterEach(closeWindows);

  it('show the plan that is to be approved', async () => {
    const plan = '## Add a cache\n\n1. Measure **first**.\n2. Cache `lookup`.';
    workspace.script({ Plan: [{ ask: { title: 'Approve Plan', kind: 'switch_mode', rawInput: { plan } } }] });
    await chat.say('Plan it');
    const card = chat.card('Executive assistant');
    await card.getByRole('heading', { name: 'Add a cache' }).waitFor();
    assert.deepEqual(await card.getByRole('listitem').allTextContents(), ['Measure first.', 'Cache lookup.']);
    await card.getByRole('button', { name: 'Approve plan' }).waitFor();
    await assertAccessible(chat.page);
    await chat.tab.setTheme('light');
    await chat.page.setViewportSize({ width: 400, height: 800 });
    await chat.tab.screenshot('chat-plan');
  });

  it("give a worktree's paths as the project's, and leave most of a narrow panel to the chat", async () => {
    workspace.script({
      Edit: [{ write: 'src/notes.txt', text: NOTES.replace(/line 1\d/g, 'changed') }],
      Make: [{ run: 'touch made' }],
    });
    await cadre.call('spawn_agent', { name: 'editor', task: 'Edit' });
    await cadre.call('spawn_agent', { name: 'maker', task: 'Make' });
    await chat.card('editor').getByRole('link', { name: 'src/notes.txt', exact: true }).waitFor();
    await chat.card('maker').waitFor();
    assert.ok(!(await chat.page.locator('footer').innerText()).includes(workspace.home));
    await chat.tab.screenshot('chat-cards');
    await chat.page.setViewportSize({ width: 400, height: 800 });
    await chat.tab.setTheme('high-contrast');
    await chat.tab.screenshot('chat-cards-narrow');
    const { height } = await chat.page.locator('.requests > div').boundingBox();
    assert.ok(height < 400, `two cards take ${height} pixels`);
  });

  it('offer to restore only around a turn that has changed a file', async () => {
    workspace.script({ Make: [{ run: 'touch made' }, { say: 'Made.' }] });
    const restores = chat.button('Restore to here');
    await cadre.ask('Hello');
    await chat.transcript.getByText('Noted.').waitFor();
    await chat.state('Idle');
    assert.equal(await restores.count(), 0);
    await chat.say('Make it');
    await answerCard(chat.card('Executive assistant'), 'Allow once');
    await cadre.settle();
    await cadre.ask('Thanks');
    await chat.transcript.getByText('Noted.').nth(1).waitFor();
    await chat.state('Idle');
    assert.deepEqual(await chat.page.locator('.snapshot > span:not(.codicon)').allTextContents(), [
      'Before this turn',
      '1 file changed',
    ]);
  });

  it("send a worker the user's selection and files under the paths of its own worktree", async () => {
    await cadre.call('spawn_agent', { name: 'w', task: 'Wait' });
    await cadre.settle();
    workspace.write('later.txt', 'only in the checkout');
    const [notes, later] = ['src/notes.txt', 'later.txt'].map((file) => path.join(workspace.folder, file));
    const attachments = [{ path: notes, startLine: 1, text: 'line 0' }, { path: notes }, { path: later }];
    await cadre.call('send_input', { name: 'w', text: 'See', attachments });
    await cadre.settle();
    const own = path.join(cadre.agent('w').workdir, 'src/notes.txt');
    assert.notEqual(own, notes);
    const prompt = workspace.prompts('w').at(-1);
    for (const part of [`Selected in ${own}, lines 1-1`, `<file://${own}>`, `<file://${later}>`])
      assert.ok(prompt.includes(part), prompt);
  });
});
