import assert from 'node:assert/strict';
import { cadre } from '../../support/cli';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { answerCard, chatOf } from '../driver/chat';
import { journeys, openFolder } from '../driver/journey';

journeys('an agent that needs the user', () => {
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
