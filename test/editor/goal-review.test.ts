import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, endCommands } from '../support/cli';
import { plan } from '../support/goals';
import { createRepository, numbered, type Repository } from '../support/repository';
import { until } from '../support/until';
import { folderHeld, startEditor, type Editor } from './driver/editor';
import { goalRow, newSide, noNotifications, row, showChanges } from './driver/review';

const VERIFY = 'if [ -e broken ]; then echo The base is broken.; exit 1; fi; echo 3 tests passed';

describe('reviewing a goal in the editor', function () {
  this.timeout(120_000);
  let editor: Editor;
  let repository: Repository;
  let goal: string;
  const action = (name: string) => editor.page.locator('.editor-actions').getByRole('button', { name });
  const shown = (text: string) => newSide(editor).getByText(text).filter({ visible: true }).first();
  const viewed = (name: RegExp, checked: boolean) => row(editor, name).getByRole('checkbox', { checked });
  const worktreeOf = async (change: string) => (await call(repository, 'get_change', { change })).change.worktree;

  before(async () => {
    const files = { 'greet.txt': 'hi\n', 'old.txt': numbered(20) };
    repository = createRepository(files, { landing: { verify: VERIFY } });
    editor = await startEditor({ workspace: repository.folder, env: { CADRE_HOME: repository.home } });
    await showChanges(editor);
    await folderHeld(repository);
    plan(repository, 'Greet politely', {
      greeter: [{ write: 'greet.txt', text: 'hello\n' }],
      mover: [{ run: 'mv old.txt new.txt' }],
    });
    const { id, name, thread } = await call(repository, 'open_goal', { text: 'Greet politely' });
    await call(repository, 'send_on_thread', { name, thread, text: 'Greet politely' });
    await call(repository, 'await_goal', { goal: (goal = id) });
  });

  afterEach(async function () {
    if (this.currentTest.state === 'failed') await editor.screenshot(`failed-${this.currentTest.title.slice(0, 20)}`);
  });

  after(async () => {
    if (editor) await call(repository, 'stop_all');
    await Promise.all([editor?.stop(), endCommands()]);
  });

  it('opens a goal as one diff under its summary, with a rename as one file, and marks a file as viewed', async () => {
    // Until the side bar has caught up, its rows move.
    await goalRow(editor, 'Goal: Greet politely, Ready, verified').waitFor();
    await row(editor, /^new\.txt, renamed from old\.txt/).waitFor();
    await row(editor, /^Goal Greet politely, 2 changes/).click();
    await editor.activeTab(/^Review greet-politely-\w+ \(3 files\)/).waitFor();
    await shown('3 tests passed').waitFor();
    await editor.runFromMenu(shown('hello'), 'Mark File as Viewed');
    await viewed(/^greet\.txt/, true).waitFor();
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.screenshot('goal-review');
  });

  it("makes the user's edit part of the change, and keeps a comment on its line", async () => {
    await call(repository, 'add_comment', { change: 'greeter', path: 'greet.txt', start_line: 1, text: 'Too curt.' });
    await shown('Too curt.').waitFor();
    await shown('hello').click();
    await editor.page.keyboard.press('Home');
    await editor.page.keyboard.insertText('Mine\n');
    await editor.page.keyboard.press('Control+s');
    await until('the edit to be verified', async () => {
      const { branch, verified } = await call(repository, 'get_goal', { goal });
      return verified && repository.git('show', `${branch}:greet.txt`).startsWith('Mine');
    });
    const topOf = async (text: string) => (await shown(text).boundingBox())?.y;
    await until('the comment to be under its line', async () => (await topOf('hello')) < (await topOf('Too curt.')));
    await viewed(/^greet\.txt/, false).waitFor();
    await row(editor, /^Change of greeter, Needs review, verified/).waitFor();
    await noNotifications(editor);
    await viewed(/^new\.txt/, false).click();
    await editor.screenshot('goal-review-edited');
  });

  it('shows only what has changed since the user sent comments', async () => {
    repository.script({ 'Too curt': [{ run: 'echo kindly >> greet.txt' }] });
    await action('Send Comments to Author').click();
    await shown('kindly').waitFor();
    await call(repository, 'await_goal', { goal });
    await action('Show What Changed Since You Last Looked').click();
    await editor.activeTab(/since you last looked \(1 file\)/).waitFor();
    await shown('kindly').waitFor();
    await viewed(/^new\.txt/, true).waitFor();
    await editor.screenshot('goal-review-news');
  });

  it('shows one commit, and opens a terminal on the branch', async () => {
    await action('Review Goal Commit by Commit…').click();
    await editor.pick('Job of mover');
    await editor.activeTab(/of 2: Job of mover \(1 file\)/).waitFor();
    await action('Try Goal…').click();
    await editor.pick('Open a Terminal');
    await editor.page.locator('.terminal.xterm.focus').waitFor();
    await editor.page.keyboard.type('git branch --show-current\n');
    await until('the branch', async () => (await editor.terminalText()).includes(`cadre/goal/${goal}`));
    await editor.screenshot('goal-review-try');
    await editor.runCommand('Terminal: Kill All Terminals');
  });

  it('follows edits and new files in a worktree, and lands what it has shown', async () => {
    await editor.runCommand('View: Close All Editors');
    await row(editor, /^Goal Greet politely/).click();
    await shown('kindly').waitFor();
    const worktree = await worktreeOf('greeter');
    await until('the edit to show', async () => {
      fs.writeFileSync(path.join(worktree, 'greet.txt'), 'Mine\nby hand\n');
      return shown('by hand').isVisible();
    });
    fs.writeFileSync(path.join(worktree, 'added.txt'), 'Added later.\n');
    await editor.toast('1 new file: added.txt').getByRole('button', { name: 'Show' }).click();
    await editor.activeTab(/\(4 files\)/).waitFor();
    await shown('Added later.').waitFor();
    assert.equal(await editor.page.getByRole('tab', { name: /^Review / }).count(), 1);

    await editor.page.setViewportSize({ width: 800, height: 900 });
    await editor.screenshot('goal-review-narrow');
    await editor.page.setViewportSize({ width: 1400, height: 900 });

    await action('Land Goal').click();
    await row(editor, /^Change of greeter, Landed/).waitFor();
    assert.deepEqual([repository.read('greet.txt'), repository.has('added.txt')], ['Mine\nby hand\n', true]);
  });

  it('lands a goal again after its landing was undone', async () => {
    await call(repository, 'undo_landing', {});
    await row(editor, /^Change of greeter, Undone/).waitFor();
    await action('Land Goal').click();
    await row(editor, /^Change of greeter, Landed/).waitFor();
    assert.equal(repository.read('greet.txt'), 'Mine\nby hand\n');
  });

  it('undoes the revert of a hunk', async () => {
    repository.script({ 'Add two': [{ run: 'echo 1 > one.txt; echo 2 > two.txt' }] });
    await call(repository, 'spawn_agent', { name: 'adder', task: 'Add two' });
    await row(editor, /^Change of adder, Needs review/).waitFor();
    const file = row(editor, /^one\.txt/);
    await editor.runFromRow(file, 'Revert Hunk', () => file.waitFor({ state: 'detached' }));
    await editor.toast('Reverted 1 hunk').getByRole('button', { name: 'Undo' }).click();
    await file.waitFor();
  });

  it('opens the evidence for a base that fails by itself', async () => {
    repository.commit({ broken: '' });
    repository.script({ Rest: [{ say: 'Rested.' }] });
    await call(repository, 'spawn_agent', { name: 'idler', task: 'Rest' });
    await row(editor, /fails verify by itself/).click();
    await editor.page.locator('.editor-instance').getByText('The base is broken.').first().waitFor();
  });
});
