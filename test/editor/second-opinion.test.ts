import assert from 'node:assert/strict';
import { call, endCommands } from '../support/cli';
import { plan } from '../support/goals';
import { approval, configure, createReferee, judgeFor, NO_BAD, objection, RIVALS } from '../support/opinions';
import { createRepository } from '../support/repository';
import { until } from '../support/until';
import { startChat } from './driver/chat';
import type { Editor } from './driver/editor';
import { newSide, row, showChanges } from './driver/review';

describe('a second opinion in the editor', function () {
  this.timeout(240_000);
  let editor: Editor;
  let repository: ReturnType<typeof createRepository>;
  let critic: ReturnType<typeof createReferee>;
  const card = () => editor.chat.getByRole('region', { name: /^Goal: / });
  const action = (name: string) => editor.page.locator('.editor-actions').getByRole('button', { name });
  const shown = (text: string) => newSide(editor).getByText(text).filter({ visible: true }).first();

  const press = (name: string) =>
    card().locator('.buttons[aria-disabled=false]').getByRole('button', { name, exact: true }).click();

  before(async () => {
    [repository, critic] = [createRepository(), createReferee()];
    configure(repository, {
      backends: { ...RIVALS, critic: critic.backend, umpire: judgeFor('3') },
      landing: { verify: NO_BAD, reviewer: 'critic', maxRetries: 1 },
    });
    editor = await startChat(repository);
    await showChanges(editor);
  });

  afterEach(async function () {
    if (this.currentTest.state === 'failed') await editor.screenshot(`failed-${this.currentTest.title.slice(0, 20)}`);
  });

  after(async () => {
    if (editor) await call(repository, 'stop_all');
    await Promise.all([editor?.stop(), endCommands()]);
  });

  it("shows the reviewer at work, its verdict on the goal's card, and its remark on its line", async () => {
    plan(repository, 'Greet them kindly please', { greeter: [{ run: 'echo helo > greeting' }] });
    repository.script({ 'A typo.': [{ run: 'echo hello > greeting' }] });
    critic.script({
      '+helo': [{ waitFor: 'go' }, objection('A typo.')],
      '+hello': [approval({ comments: [{ path: 'greeting', line: 1, text: 'A capital would be nicer.' }] })],
    });
    await editor.say('Greet them kindly please');
    await card().getByText('Waits for an opinion').waitFor();
    await critic.waiting('reviewer', 'go');
    await editor.screenshot('opinion-at-work');
    critic.signal('go');
    await card().getByRole('button', { name: 'Land on main' }).waitFor();
    await card().getByText('Its reviewer, critic, has approved it.').waitFor();
    await editor.screenshot('opinion-card');
    await press('Review');
    await editor.page
      .getByRole('treeitem', { name: /critic.*A capital would be nicer/ })
      .first()
      .waitFor();
    await editor.runCommand('View: Toggle Panel Visibility');
    await shown('From the reviewer').waitFor();
    await editor.screenshot('opinion-review');
    await call(repository, 'add_comment', { change: 'greeter', path: 'greeting', start_line: 1, text: 'Mine.' });
    await shown('Mine.').hover();
    // Only the user's own comment has this button.
    await newSide(editor).getByRole('button', { name: 'Delete Comment' }).click();
    await shown('Mine.').waitFor({ state: 'hidden' });
    await action('Land Goal').click();
    await until('the landing', () => repository.history().length === 2);
    await editor.runCommand('View: Close All Editors');
  });

  it('has three agents try a task, compares two attempts side by side, and lands the one that the user picks', async () => {
    plan(repository, 'Answer the question now', { w: [] });
    critic.script({ 'Job of w.': [approval()] });
    await editor.runCommand('Cadre: Open Chat');
    await editor.chat.getByRole('button', { name: 'Best of Several…' }).click();
    for (const name of Object.keys(RIVALS)) await editor.quickPickRow(name).click();
    await editor.page.getByRole('button', { name: 'OK', exact: true }).click();
    await editor.quickPickRow('No judge').waitFor();
    await editor.pick('umpire');
    await editor.chat.getByRole('button', { name: 'Best of 3' }).waitFor();
    await editor.say('Answer the question now');
    await card().getByText('It is the most thorough.').waitFor();
    await row(editor, /^Change of w-2, Not chosen, brief/).waitFor();
    await editor.screenshot('attempts-card');

    await press('Compare Attempts');
    await editor.pick('w-2');
    await editor.activeTab(/^Review w-2-\w+ · against w-1-/).waitFor();
    await action('Pick This Attempt').waitFor();
    await editor.screenshot('attempts-compared');
    await action('Pick This Attempt').click();
    await row(editor, /^Change of w-1, Not chosen/).waitFor();
    await row(editor, /^Change of w-2, Needs review, verified/).waitFor();
    await row(editor, /^Goal Answer the question now/).click();
    await shown('You picked it.').waitFor();
    await editor.screenshot('attempts-picked');
    await action('Land Goal').click();
    await until('the landing', () => repository.history().length === 3);
    assert.equal(repository.read('answer'), '1\n');
  });
});
