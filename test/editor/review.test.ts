import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { call, endCommands } from '../support/cli';
import { createRepository, type Repository } from '../support/repository';
import { until } from '../support/until';
import { startEditor, type Editor } from './driver/editor';
import { newSide, noNotifications, row, showChanges } from './driver/review';

describe('reviewing in the editor', function () {
  this.timeout(240_000);
  let editor: Editor;
  let repository: Repository;

  before(async () => {
    repository = createRepository({ 'greet.js': 'export const greet = 1;\n' }, { landing: { verify: 'true' } });
    editor = await startEditor({ workspace: repository.folder, env: { CADRE_HOME: repository.home } });
    await showChanges(editor);
  });

  after(async () => {
    if (editor) await call(repository, 'stop_all');
    await Promise.all([editor?.stop(), endCommands()]);
  });

  it('restores the files to a turn from the chat, and undoes that', async () => {
    repository.script({ Scribble: [{ write: 'README.md', text: 'Scribbled.\n' }, { say: 'Scribbled it.' }] });
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('Scribble');
    await editor.chat.getByText('1 file changed').waitFor();
    await editor.chat.getByTitle('Make the files what they were before this turn').last().click();
    await editor.confirm('Restore');
    await editor.chat.getByText('You restored 1 file').waitFor();
    await until(
      'the restore',
      () => fs.existsSync(path.join(repository.folder, 'README.md')) && repository.read('README.md') === 'A project.\n',
    );
    await editor.screenshot('review-restore');
    await editor.chat.getByRole('button', { name: 'Undo' }).click();
    await editor.confirm('Restore');
    await until(
      'the undo',
      () => fs.existsSync(path.join(repository.folder, 'README.md')) && repository.read('README.md') === 'Scribbled.\n',
    );
  });

  it('lands all that waits, and takes a blocked landing back without announcing its review again', async () => {
    for (const name of ['free', 'held']) {
      repository.script({ [`Add ${name}`]: [{ write: `${name}.txt`, text: 'Its own.\n' }, { say: 'Added.' }] });
      await call(repository, 'spawn_agent', { name, task: `Add ${name}` });
      await row(editor, new RegExp(`^Change of ${name}, Needs review`)).waitFor();
    }
    repository.write('held.txt', 'Mine.\n');
    await editor.runCommand('Cadre: Land All Changes…');
    await editor.confirm('Land');
    await row(editor, /^Change of free, Landed/).waitFor();
    await row(editor, /You have uncommitted work in held\.txt/).waitFor();

    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.runFromRow(row(editor, /^Change of held/), 'Cancel Landing', () =>
      row(editor, /^Change of held, Needs review/).waitFor(),
    );
    await noNotifications(editor);
    assert.deepEqual([repository.read('free.txt'), repository.read('held.txt')], ['Its own.\n', 'Mine.\n']);
  });

  it('lands no other change when its list is refreshed under the click', async () => {
    repository.script({ 'Add other': [{ write: 'other.txt', text: 'Its own.\n' }, { say: 'Added.' }] });
    await call(repository, 'spawn_agent', { name: 'other', task: 'Add other' });
    await row(editor, /^Change of other, Needs review/).waitFor();
    await editor.runCommand('Cadre: Review Change');
    await editor.pick('other');
    await editor.activeTab(/^Review other/).waitFor();
    const comment = { change: 'other', path: 'other.txt', side: 'new', start_line: 1, end_line: 1, text: 'Hm.' };
    // The page stands still until this is answered, while the extension host begins a refresh and forgets its rows.
    await editor.page.route('**/stand-still', async (route) => {
      await call(repository, 'add_comment', comment);
      await sleep(3000);
      await route.fulfill();
    });
    await row(editor, /^Change of held/).hover();
    await row(editor, /^Change of held/)
      .getByRole('button', { name: 'Land Change' })
      .evaluate((button: HTMLElement) => {
        const request = new XMLHttpRequest();
        request.open('GET', '/stand-still', false);
        request.send();
        button.click();
      });
    // If the refresh is late, or the command has never run before, the click reaches its own change.
    await editor
      .lostClickNotice()
      .or(row(editor, /You have uncommitted work in held\.txt/))
      .waitFor();
    assert.deepEqual(
      [await editor.page.locator('.monaco-dialog-box').count(), repository.has('other.txt')],
      [0, false],
    );
  });

  it("shows the old tests' failure above a change that edits them, and lands no file that it has not shown", async () => {
    repository.commit({
      'name.txt': 'old\n',
      'check.sh': 'grep old name.txt || { echo The name is not old.; false; }\n',
    });
    repository.configure({ permissions: { default: 'auto-approve' }, landing: { verify: 'sh check.sh' } });
    repository.script({ Rename: [{ run: 'sed -i s/old/new/g name.txt check.sh' }, { say: 'It is new.' }] });
    const { worktree } = await call(repository, 'spawn_agent', { name: 'namer', task: 'Rename' });
    const change = row(editor, /^Change of namer, Needs review, verified, with changed tests/);
    await change.waitFor();
    await editor.runCommand('View: Close All Editors');
    await editor.runCommand('Cadre: Review Change');
    await editor.pick('namer');
    await newSide(editor).first().getByText('The name is not old.').waitFor();
    await editor.screenshot('review-changed-tests');

    fs.writeFileSync(path.join(worktree, 'late.txt'), 'Unseen.\n');
    await editor.runCommand('Cadre: Land Change');
    await editor.confirm('Land');
    await editor.page.locator('.notification-toast').getByText('has changed since you looked, in late.txt').waitFor();
    assert.deepEqual([repository.has('late.txt'), repository.read('name.txt')], [false, 'old\n']);
  });

  it('marks two workers that would conflict while they still work', async () => {
    for (const name of ['left', 'right']) {
      repository.script({
        [`Go ${name}`]: [{ write: 'greet.js', text: `export const ${name} = 1;\n` }, { waitFor: 'end' }],
      });
      await call(repository, 'spawn_agent', { name, task: `Go ${name}` });
    }
    await row(editor, /^left, conflicts with right/).waitFor();
    await row(editor, /^right, conflicts with left/).waitFor();
    await editor.screenshot('review-conflict-dark');
  });
});
