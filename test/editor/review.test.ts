import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSandbox } from '../agents/sandbox';
import { edit, say, ScriptedModel, write, type Script } from '../agents/scripted-model';
import { call, endCommands } from '../support/cli';
import { createRepository, type Repository } from '../support/repository';
import { until } from '../support/until';
import { startEditor, type Editor } from './driver/editor';

const STEPS = Array.from({ length: 6 }, (_, n) => `export const step${n} = ${n};\n`).join('');
const SOURCE = `export function greet(name) {\n  return name;\n}\n\n${STEPS}\nexport const debug = false;\n`;

describe('reviewing in the editor', function () {
  this.timeout(240_000);
  let model: ScriptedModel;
  let editor: Editor;
  let repository: Repository;
  let coder: Script;
  let worktree: string;
  const row = (name: string | RegExp) => editor.page.locator('.sidebar').getByRole('treeitem', { name });
  const newSide = () => editor.page.locator('.editor-group-container.active .editor.modified');
  const confirm = (label: string) => editor.confirm(label);
  async function noNotifications() {
    await editor.runCommand('Notifications: Show Notifications');
    await editor.page.locator('.notifications-center').getByText('No New Notifications').waitFor();
    await editor.runCommand('Notifications: Hide Notifications');
  }

  before(async () => {
    model = await ScriptedModel.start();
    repository = createRepository(
      { 'greet.js': SOURCE },
      { landing: { verify: 'node --check --input-type=module < greet.js' } },
    );
    editor = await startEditor({
      workspace: repository.folder,
      env: { HOME: createSandbox(model.url).home, CADRE_HOME: repository.home },
    });
    await editor.runCommand('Cadre: Focus on Changes View');
    for (const view of ['Projects', 'Events'])
      await editor.page.getByRole('button', { name: `${view} Section` }).click();
  });

  after(async () => {
    if (editor) await call(repository, 'stop_all');
    await Promise.all([editor?.stop(), model?.stop(), endCommands()]);
  });

  it("shows Claude Code's verified change in the multi-file diff editor, and leaves the folder alone", async () => {
    coder = model.script('Make greet say hello', [
      ({ system }) => {
        worktree = /you work in\s+(\S+)\.\s/.exec(system)[1];
        return edit(path.join(worktree, 'greet.js'), '  return name;', "  return 'hi ' + name;");
      },
      () => edit(path.join(worktree, 'greet.js'), 'export const debug = false;', 'export const debug = true;'),
      () => write(path.join(worktree, 'NOTES.md'), 'Greets.\n'),
      say('It greets now.'),
    ]);
    repository.script({
      Begin: [{ call: 'spawn_agent', args: { name: 'coder', task: 'Make greet say hello.', backend: 'claude' } }],
    });
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('Begin');
    await row(/^Change of coder, Needs review, verified/).waitFor({ timeout: 120_000 });
    await editor.page
      .locator('.notification-toast')
      .filter({ hasText: 'coder: its change needs review.' })
      .getByRole('button', { name: 'Show' })
      .click();
    await editor.activeTab(/^Review coder-\w+ \(2 files\)/).waitFor();
    await newSide().getByText('Greets.').waitFor();
    await newSide().getByText("'hi '").waitFor();
    await editor.screenshot('review-dark');
    assert.deepEqual([repository.read('greet.js'), repository.has('NOTES.md')], [SOURCE, false]);
  });

  it('reverts one hunk, and sends two comments as one message, whose fix shows in the open diff with no notification', async () => {
    const hunk = row('Hunk at line 12');
    await editor.runFromRow(hunk, 'Revert Hunk', () => hunk.waitFor({ state: 'detached' }));
    await editor.treeRow('greet.js').click();
    await editor.activeTab(/^greet\.js \(coder/).waitFor();
    for (const [line, text] of [
      ['2', 'Say hello, not hi.'],
      ['1', 'Document it.'],
    ]) {
      const number = newSide()
        .locator('.margin-view-overlays > div')
        .filter({ has: editor.page.locator('.line-numbers').getByText(line, { exact: true }) });
      await number.hover();
      await number.locator('.comment-range-glyph').first().click({ force: true });
      const form = newSide().locator('.comment-form-container').filter({ visible: true });
      await form.locator('.monaco-editor.focused').waitFor();
      await editor.page.keyboard.insertText(text);
      await form.getByRole('button', { name: 'Add Comment' }).click();
      await newSide().locator('.comment-body').getByText(text).waitFor();
    }
    await editor.setTheme('light');
    await editor.screenshot('review-comments-light');

    coder.add(
      () => edit(path.join(worktree, 'greet.js'), "  return 'hi ' + name;", "  return 'hello ' + name;"),
      say('Hello it is.'),
    );
    const asked = coder.seen.length;
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.page.locator('.editor-actions').getByRole('button', { name: 'Send Comments to Author' }).click();
    await newSide().getByText("'hello '").waitFor({ timeout: 120_000 });
    assert.match(
      coder.seen[asked].latest,
      /reverted parts[^]*greet\.js, line 2:\n> {3}return 'hi ' \+ name;\nSay hello, not hi\.\n\ngreet\.js, line 1:[^]*Document it\./,
    );
    await row(/^Change of coder, Needs review, verified, 2 files/).waitFor();
    assert.equal(await newSide().locator('.comment-body').count(), 0);
    await noNotifications();
  });

  it('lands only the accepted hunk beside the unsaved work of the user, once that is saved, and undoes it', async () => {
    await editor.runFromMenu(newSide().getByText("'hello '"), 'Accept Hunk');
    await row(/^greet\.js.*accepted/).waitFor();
    await editor.openFile('greet.js');
    await editor.page.keyboard.press('Control+End');
    await editor.page.keyboard.insertText('// Mine.\n');
    await editor.runFromRow(row(/^Change of coder/), 'Land Change', () => confirm('Land Only Accepted'));
    await row(/You have unsaved changes in greet\.js/).waitFor();
    await editor.screenshot('review-blocked-light');
    await editor.runCommand('File: Save');
    await row(/You have uncommitted work in greet\.js/).waitFor();
    repository.git('commit', '-qam', 'Mine');
    await row(/^Change of coder, Landed, verified/).waitFor();
    assert.equal(repository.read('greet.js'), `${SOURCE.replace('return name', "return 'hello ' + name")}// Mine.\n`);
    assert.deepEqual([repository.has('NOTES.md'), repository.history()[0]], [false, 'Make greet say hello.']);

    await editor.runCommand('Cadre: Undo Last Landing…');
    await confirm('Undo');
    await row(/^Change of coder, Undone/).waitFor();
    assert.equal(repository.read('greet.js'), `${SOURCE}// Mine.\n`);
    assert.deepEqual(model.problems, []);
  });

  it('restores the files to a turn from the chat, and undoes that', async () => {
    repository.script({ Scribble: [{ write: 'README.md', text: 'Scribbled.\n' }, { say: 'Scribbled it.' }] });
    await editor.treeRow('EA').click();
    await editor.say('Scribble');
    await editor.chat.getByText('1 file changed').waitFor();
    await editor.chat.getByTitle('Make the files what they were before this turn').last().click();
    await confirm('Restore');
    await editor.chat.getByText('You restored 1 file').waitFor();
    await until(
      'the restore',
      () => fs.existsSync(path.join(repository.folder, 'README.md')) && repository.read('README.md') === 'A project.\n',
    );
    await editor.screenshot('review-restore-light');
    await editor.chat.getByRole('button', { name: 'Undo' }).click();
    await confirm('Restore');
    await until(
      'the undo',
      () => fs.existsSync(path.join(repository.folder, 'README.md')) && repository.read('README.md') === 'Scribbled.\n',
    );
  });

  it('lands all that waits, and takes a blocked landing back without announcing its review again', async () => {
    for (const name of ['free', 'held']) {
      repository.script({ [`Add ${name}`]: [{ write: `${name}.txt`, text: 'Its own.\n' }, { say: 'Added.' }] });
      await call(repository, 'spawn_agent', { name, task: `Add ${name}` });
      await row(new RegExp(`^Change of ${name}, Needs review`)).waitFor();
    }
    repository.write('held.txt', 'Mine.\n');
    await editor.runCommand('Cadre: Land All Changes…');
    await confirm('Land');
    await row(/^Change of free, Landed/).waitFor();
    await row(/You have uncommitted work in held\.txt/).waitFor();

    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.runFromRow(row(/^Change of held/), 'Cancel Landing', () =>
      row(/^Change of held, Needs review/).waitFor(),
    );
    await noNotifications();
    assert.deepEqual([repository.read('free.txt'), repository.read('held.txt')], ['Its own.\n', 'Mine.\n']);
  });

  it('lands no other change when its list is refreshed under the click', async () => {
    repository.script({ 'Add other': [{ write: 'other.txt', text: 'Its own.\n' }, { say: 'Added.' }] });
    await call(repository, 'spawn_agent', { name: 'other', task: 'Add other' });
    await row(/^Change of other, Needs review/).waitFor();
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
    await row(/^Change of held/).hover();
    await row(/^Change of held/)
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
      .or(row(/You have uncommitted work in held\.txt/))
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
    const change = row(/^Change of namer, Needs review, verified, with changed tests/);
    await change.waitFor();
    await editor.runCommand('View: Close All Editors');
    await editor.runCommand('Cadre: Review Change');
    await editor.pick('namer');
    await newSide().first().getByText('The name is not old.').waitFor();
    await editor.screenshot('review-changed-tests');

    fs.writeFileSync(path.join(worktree, 'late.txt'), 'Unseen.\n');
    await editor.runCommand('Cadre: Land Change');
    await confirm('Land');
    await editor.page.locator('.notification-toast').getByText('has changed since you looked, in late.txt').waitFor();
    assert.deepEqual([repository.has('late.txt'), repository.read('name.txt')], [false, 'old\n']);
  });

  it('marks two workers that would conflict while they still work', async () => {
    for (const name of ['left', 'right']) {
      repository.script({
        [`Go ${name}`]: [{ write: 'greet.js', text: SOURCE.replace('greet', name) }, { waitFor: 'end' }],
      });
      await call(repository, 'spawn_agent', { name, task: `Go ${name}` });
    }
    await row(/^left, conflicts with right/).waitFor();
    await row(/^right, conflicts with left/).waitFor();
    await editor.setTheme('dark');
    await editor.screenshot('review-conflict-dark');
  });
});
