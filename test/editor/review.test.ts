import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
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
    await row(editor, /^Change of held/).hover();
    await editor.page.getByRole('button', { name: 'Land All Changes…' }).click();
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
    for (const name of ['meant', 'other']) {
      repository.script({ [`Add ${name}`]: [{ write: `${name}.txt`, text: 'Its own.\n' }, { say: 'Added.' }] });
      await call(repository, 'spawn_agent', { name, task: `Add ${name}` });
      await row(editor, new RegExp(`^Change of ${name}, Needs review`)).waitFor();
    }
    // Before a command's first run VS Code waits for its extension, and the refresh would be over by then.
    await editor.runCommand('Cadre: Land Change');
    await editor.page.getByPlaceholder('Which change should land?').press('Escape');
    await row(editor, /^Change of other/).click();
    await editor.activeTab(/^Review other/).waitFor();

    // The extension host forgets a view's rows, and then sends the view's id to have the page ask for new ones.
    // The click comes as the page reads that message, so it is sure to reach the host while the rows are gone.
    await editor.page.evaluate(() => {
      const { parse } = JSON;
      JSON.parse = (text, reviver) => {
        if (text === '["cadre.changes"]') {
          JSON.parse = parse;
          document.querySelector<HTMLElement>('[aria-label^="Change of meant"] [aria-label^="Land Change"]').click();
        }
        return parse(text, reviver);
      };
    });
    const comment = { change: 'meant', path: 'meant.txt', side: 'new', start_line: 1, end_line: 1, text: 'Hm.' };
    await call(repository, 'add_comment', comment);

    const dialog = editor.page.locator('.monaco-dialog-box');
    const landed = row(editor, /^Change of (meant|other), Landed/);
    await editor.lostClickNotice().or(dialog).or(landed).first().waitFor();
    assert.deepEqual(
      {
        notices: await editor.lostClickNotice().count(),
        dialogs: await dialog.allInnerTexts(),
        landed: ['meant.txt', 'other.txt'].filter(repository.has),
      },
      { notices: 1, dialogs: [], landed: [] },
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
    await change.click();
    // VS Code reuses the editors of an earlier review, so their order in the DOM is not the order on screen.
    const topOf = async (text: string) => (await newSide(editor).getByText(text).boundingBox())?.y;
    await until(
      'the failure to stand above the changed test',
      async () => (await topOf('The name is not old.')) < (await topOf('grep new name.txt')),
    );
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
