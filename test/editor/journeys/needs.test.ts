import assert from 'node:assert/strict';
import { cadre, call } from '../../support/cli';
import { plan } from '../../support/goals';
import { createRepository } from '../../support/repository';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { answerCard, chatOf } from '../driver/chat';
import { journeys, openFolder } from '../driver/journey';
import { noNotifications } from '../driver/review';

journeys('an agent that needs the user', () => {
  it('notifies once that a goal is out of budget and once that it is ready, and not again after a reload', async () => {
    const repository = createRepository();
    const cost = { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 26, currency: 'USD' } };
    plan(repository, 'Write two files', {
      a: [{ write: 'a', text: 'a' }, { update: cost }],
      b: [{ write: 'b', text: 'b' }],
    });
    const editor = await openFolder(repository);
    await editor.runCommand('View: Show Cadre');
    await editor.page.locator('.statusbar').getByText('Cadre').waitFor();
    await cadre(repository, 'ask', 'Write two files');
    await editor.page.locator('.statusbar').getByText('$26.00 of $25').waitFor();
    await editor.toast('Its budget is spent').getByRole('button', { name: 'Show' }).click();
    const card = editor.chat.getByRole('group', { name: 'Permission request' });
    await card.getByText('past the budget of its goal, with another $25.').waitFor();
    await editor.chat.getByRole('banner').getByText('Out of budget').waitFor();
    await editor.screenshot('goal-out-of-budget');
    // With its chat on screen, the goal's own card would tell that it is ready.
    await editor.runCommand('View: Close All Editors');
    await cadre(repository, 'approve', (await call(repository, 'list_requests')).requests[0].id);
    await editor.toast('"Write two files" is ready').getByRole('button', { name: 'Review' }).waitFor();
    await editor.screenshot('goal-ready');
    assert.equal(await editor.page.locator('.notification-toast').count(), 1);

    await editor.reload();
    await editor.page.locator('.statusbar').getByText('$26.00 of $51').waitFor();
    await noNotifications(editor);
  });

  it('notifies of a request whose chat is not on screen, and edits an unsaved buffer without losing it', async () => {
    const workspace = createWorkspace();
    workspace.write('notes.txt', 'saved\n');
    const editor = await openFolder(workspace);
    await editor.runCommand('View: Show Cadre');
    await editor.openFile('notes.txt');
    await editor.page.keyboard.type('un');
    await editor.page.locator('.tab.dirty').waitFor();
    workspace.script({ improve: [{ read: 'notes.txt' }, { write: 'notes.txt', text: 'unsaved, improved\n' }] });
    await cadre(workspace, 'spawn', 'w', 'improve');
    await editor.rowSays('w', 'Needs permission');
    await editor.toast('w: needs permission').getByRole('button', { name: 'Show' }).click();
    await chatOf(editor, 'w');
    await answerCard(editor.chat.getByRole('group', { name: 'Permission request' }), 'Allow once');
    await until('the file to be saved', () => workspace.read('notes.txt') === 'unsaved, improved\n');
    assert.equal(workspace.tools('w').find(({ tool }) => tool === 'Read notes.txt').result, 'unsaved\n');
  });

  it('offers to sign in, and then delivers the message that was kept', async () => {
    const workspace = createWorkspace();
    const editor = await openFolder(workspace);
    await editor.runCommand('View: Show Cadre');
    await editor.runCommand('Cadre: Open Chat');
    workspace.signOut();
    await editor.say('still there?');
    await editor.rowSays('EA', 'Needs sign-in');
    await editor.screenshot('workbench-sign-in');
    await editor.chat.getByRole('button', { name: 'Sign In' }).click();
    await editor.pick('Sign in with a browser');
    await until('the message', () => workspace.prompts('ea').at(-1) === 'still there?');
  });

  it('leads from the status bar to a rate limited worker, offers only the others to take over, and hands over', async () => {
    const workspace = createWorkspace();
    workspace.configure({ backends: { other: workspace.backend } });
    const editor = await openFolder(workspace);
    await editor.runCommand('View: Show Cadre');
    workspace.script({ overdo: [{ fail: '429 Rate limit reached. Try again in 2 hours.' }] });
    await cadre(workspace, 'spawn', 'eager', 'overdo');
    await editor.page.locator('.statusbar').getByText('1 rate limited').click();
    await chatOf(editor, 'eager');
    await editor.runFromMenu(editor.treeRow('eager'), 'Hand Over to Another Agent…');
    const offered = editor.page.locator('.quick-input-list');
    await offered.getByText('Built-in', { exact: true }).waitFor();
    assert.equal(await offered.getByText('scripted', { exact: true }).count(), 0);
    workspace.script({ overdo: [{ say: 'I have finished it.' }] });
    await editor.pick('other');
    await editor.chat.getByText('other takes over from scripted.').waitFor();
    await editor.chat.getByText('I have finished it.').waitFor();
    await editor.screenshot('workbench-hand-over');
  });
});
