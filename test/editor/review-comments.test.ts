import assert from 'node:assert/strict';
import path from 'node:path';
import { createSandbox } from '../agents/sandbox';
import { edit, say, ScriptedModel, write } from '../agents/scripted-model';
import { createGreeter, SOURCE } from './driver/greeter';
import { journeys, openFolder } from './driver/journey';
import { newSide, noNotifications, row, showChanges } from './driver/review';

journeys('commenting on a change', () => {
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => model.stop());

  it("shows Claude Code's change as a diff, reverts a hunk, and sends two comments as one message, whose fix shows with no notification", async () => {
    const repository = createGreeter();
    const editor = await openFolder(repository, { env: { HOME: createSandbox(model.url).home } });
    await showChanges(editor);
    let worktree: string;
    const coder = model.script('Make greet say hello', [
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
    await editor.chat.getByText('Ready, verified').waitFor({ timeout: 120_000 });
    await row(editor, /^Change of coder, Needs review, verified/).click();
    await editor.activeTab(/^Review coder-\w+ \(2 files\)/).waitFor();
    await newSide(editor).getByText('Greets.').waitFor();
    await newSide(editor).getByText("'hi '").waitFor();
    await editor.screenshot('review-dark');
    assert.deepEqual([repository.read('greet.js'), repository.has('NOTES.md')], [SOURCE, false]);

    const hunk = row(editor, 'Hunk at line 12');
    await editor.runFromRow(hunk, 'Revert Hunk', () => hunk.waitFor({ state: 'detached' }));
    await editor.treeRow('greet.js').click();
    await editor.activeTab(/^greet\.js \(coder/).waitFor();
    for (const [line, text] of [
      ['2', 'Say hello, not hi.'],
      ['1', 'Document it.'],
    ]) {
      const number = newSide(editor)
        .locator('.margin-view-overlays > div')
        .filter({ has: editor.page.locator('.line-numbers').getByText(line, { exact: true }) });
      await number.hover();
      await number.locator('.comment-range-glyph').first().click({ force: true });
      const form = newSide(editor).locator('.comment-form-container').filter({ visible: true });
      await form.locator('.monaco-editor.focused').waitFor();
      await editor.page.keyboard.insertText(text);
      await form.getByRole('button', { name: 'Add Comment' }).click();
      await newSide(editor).locator('.comment-body').getByText(text).waitFor();
    }
    await editor.screenshot('review-comments');

    coder.add(
      () => edit(path.join(worktree, 'greet.js'), "  return 'hi ' + name;", "  return 'hello ' + name;"),
      say('Hello it is.'),
    );
    const asked = coder.seen.length;
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.page.locator('.editor-actions').getByRole('button', { name: 'Send Comments to Author' }).click();
    await newSide(editor).getByText("'hello '").waitFor({ timeout: 120_000 });
    assert.match(
      coder.seen[asked].latest,
      /reverted parts[^]*greet\.js, line 2:\n> {3}return 'hi ' \+ name;\nSay hello, not hi\.\n\ngreet\.js, line 1:[^]*Document it\./,
    );
    await row(editor, /^Change of coder, Needs review, verified, 2 files/).waitFor();
    assert.equal(await newSide(editor).locator('.comment-body').count(), 0);
    await noNotifications(editor);
    assert.deepEqual(model.problems, []);
  });
});
