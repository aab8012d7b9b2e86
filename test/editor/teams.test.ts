import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { FrameLocator } from 'playwright-core';
import { dump } from 'js-yaml';
import { RELEASE, shell } from '../integration/pages/harness/release';
import { cadre } from '../support/cli';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { assertAccessible } from './accessibility';
import { answerCard } from './driver/chat';
import { startEditor, succeeds, type Editor } from './driver/editor';

const PLAN = [
  { id: 'code', description: 'Write slugify.', assignee: 'coder', dependsOn: [] },
  { id: 'review', description: 'Review it.', assignee: 'reviewer', dependsOn: ['code'] },
];

describe('teams in the editor', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let editor: Editor;
  /** The run view, which is the first page that these tests open. */
  let view: FrameLocator;

  const pages = () => editor.page.locator('iframe.webview[src*="extensionId=cadre.cadre"]');
  const chat = () => pages().nth(1).contentFrame().frameLocator('#active-frame');
  const task = (name: string) => view.getByRole('option', { name: new RegExp(`^${name},`) });
  const button = (name: string) => view.getByRole('button', { name, exact: true });
  const tab = (name: string) => view.getByRole('tab', { name }).click();
  const phase = (text: string) => view.getByRole('banner').getByText(text, { exact: true }).waitFor();
  const code = () => editor.page.locator('.editor-group-container.active .monaco-editor');
  const lens = (title: string) => code().locator('.codelens-decoration a').filter({ hasText: title });
  const close = (label: string) =>
    editor.page.locator('.tab').filter({ hasText: label }).locator('.tab-actions a').click();
  const call = async (operation: string, input = {}) =>
    JSON.parse((await cadre(workspace, 'call', operation, JSON.stringify(input))).stdout);

  async function answer(prompt: string, text: string) {
    await editor.page.locator('.quick-input-widget').getByText(prompt).first().waitFor();
    await editor.answer(text);
  }
  async function append(text: string) {
    await code().locator('.view-lines').click();
    await editor.page.keyboard.press('Control+End');
    await editor.page.keyboard.insertText(text);
  }

  before(async () => {
    workspace = createWorkspace();
    workspace.write('.cadre/teams/release.yaml', dump({ agents: RELEASE.agents, tasks: RELEASE.tasks }));
    workspace.script({
      'Draft the release notes': [
        { call: 'memory_set', args: { key: 'version', value: '2.1.0' } },
        { waitFor: 'drafted' },
        { run: 'touch notes.md' },
        { say: 'The notes are **ready**.' },
      ],
      'Plan the tasks': [{ say: JSON.stringify(PLAN) }],
      'Write the final answer': [{ say: 'Slugify is **done**.' }],
    });
    const settings = { 'editor.autoClosingBrackets': 'never', 'editor.quickSuggestions': { other: 'off' } };
    editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home }, settings });
    view = pages().first().contentFrame().frameLocator('#active-frame');
    await editor.setTheme('light');
    await editor.runCommand('View: Show Cadre');
  });

  after(() => editor?.stop());

  it('runs a team from the palette, and shows its members in the tree', async () => {
    await editor.runCommand('Cadre: Run Team…');
    await editor.pick('release.yaml');
    await task('notes, Running').waitFor();
    await editor.treeRow('release').getByText('1/4 tasks, 2 failed').waitFor();
    assert.deepEqual(
      (await editor.treeRows()).map(({ level, label }) => `${level} ${label}`),
      ['1 project', '2 EA', '3 release', '4 writer', '4 builder', '4 tester'],
    );
  });

  it("opens a member's chat, which leads back to the run", async () => {
    await task('notes, Running').click();
    await button('Open Chat').click();
    await chat().getByRole('link', { name: 'release' }).click();
    await editor.activeTab('Run: release').waitFor();
    await close('writer');
  });

  it('leads to a member that needs permission', async () => {
    workspace.write('fixed', '');
    await task('test, Failed').click();
    await view
      .getByRole('region', { name: 'Task test' })
      .getByRole('button', { name: /^Retry/ })
      .click();
    workspace.signal('drafted');
    await view.getByRole('alert').filter({ hasText: 'writer: needs permission' }).getByRole('button').click();
    await answerCard(chat().getByRole('group', { name: 'Permission request' }), 'Allow once');
    await close('writer');
    await editor.runCommand('Notifications: Clear All Notifications');
    await task('publish, Completed').waitFor();
    await phase('Completed');
  });

  it("adds to a run's shared memory, edits an entry in an editor, and deletes one", async () => {
    const entry = (key: string) => view.getByRole('group', { name: key, exact: true });
    await tab('Memory');
    await entry('version').getByText('writer').waitFor();
    await button('Add Entry…').click();
    await answer('Its key', 'channel');
    await answer('Its value', 'beta');
    await entry('channel').getByText('beta').waitFor();
    // A click that comes just as an input box closes does not always leave its editor in front.
    await until('the entry to be the active editor', async () => {
      await entry('version').getByRole('button', { name: 'Edit' }).click();
      return succeeds(editor.activeTab('version').waitFor({ timeout: 3000 }));
    });
    await append('-rc');
    await editor.page.keyboard.press('Control+s');
    await entry('version').getByText('2.1.0-rc').waitFor();
    await close('version');
    await entry('channel').getByRole('button', { name: 'Delete' }).click();
    await editor.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Delete' }).click();
    await entry('channel').waitFor({ state: 'detached' });
  });

  it("edits the EA's shared memory from the palette", async () => {
    await editor.runCommand('Cadre: Edit Shared Memory…');
    await editor.pick('Add an entry…');
    await answer('Its key', 'style');
    await answer('Its value', 'terse');
    await until('the entry', async () => (await call('memory_list')).entries[0]?.value === 'terse');
  });

  it('makes a new team, and marks a mistake on its line', async () => {
    await editor.runCommand('Cadre: New Team…');
    await answer('Its name', 'pair');
    await lens('Plan only').waitFor();
    await append('tasks: [{ id: a, description: x, dependsOn: a, assignee: reviewer }]');
    await lens('Plan only').waitFor({ state: 'detached' });
    await editor.runCommand('View: Focus Problems');
    const line = workspace.read('.cadre/teams/pair.yaml').split('\n').length;
    await editor.page.getByRole('treeitem', { name: new RegExp(`cycle: a → a.* at line ${line} `) }).waitFor();
    await editor.runCommand('View: Toggle Panel Visibility');
    await editor.runCommand('File: Revert File');
  });

  it('saves the file, asks for a goal, and runs the plan as the user has edited it', async () => {
    await append('maxConcurrency: 2');
    await lens('Run').click();
    await answer("The team's goal", 'Add a slugify utility.');
    await task('review, Pending').waitFor();
    assert.match(workspace.read('.cadre/teams/pair.yaml'), /maxConcurrency: 2/);
    await editor.page.locator('.statusbar').getByText('1 needs you').waitFor();
    await editor.screenshot('teams-approval-light');

    await button('Edit').click();
    await editor.activeTab('pair.plan.yaml').waitFor();
    await append('  - { id: docs, description: Document it., dependsOn: reviw }');
    await code().locator('.squiggly-error').first().waitFor();
    for (const key of ['ArrowLeft', 'ArrowLeft', 'ArrowLeft', 'e']) await editor.page.keyboard.press(key);
    await lens('Approve and Run').click();
    await task('docs, Completed').waitFor();
    await view.getByRole('region', { name: 'Final answer' }).getByText('Slugify is done.').waitFor();
    assert.equal(await editor.page.locator('.tab').filter({ hasText: 'plan.yaml' }).count(), 0);
    assert.deepEqual(fs.readdirSync(path.join(workspace.folder, '.cadre/teams')), ['pair.yaml', 'release.yaml']);
    await assertAccessible(view);
    await editor.screenshot('teams-answer-light');
  });

  it('notifies of a plan that is not on screen, cancels its run from the tree, and resumes it', async () => {
    for (const row of ['release', 'pair'].map((run) => editor.treeRow(run)))
      await editor.runFromRow(row, 'Clear Run from the Tree', () => row.waitFor({ state: 'detached' }));
    await call('run_team', { file: '.cadre/teams/pair.yaml', goal: 'Again.', approve_plan: true });
    const toast = editor.page.locator('.notification-list-item').filter({ hasText: 'pair: its plan needs approval' });
    await toast.getByRole('button', { name: 'Show' }).click();
    await phase('Needs approval');
    await editor.runFromRow(editor.treeRow('pair'), 'Cancel Run', () => phase('Cancelled'));
    await button('Resume').click();
    await button('Approve').click();
    await phase('Completed');
  });

  it('only plans, and saves the plan as a team file', async () => {
    await editor.page.locator('.tab').filter({ hasText: 'pair.yaml' }).click();
    await lens('Plan only').click();
    await answer("The team's goal", 'Just a plan.');
    await phase('Planned');
    await button('Save as Team File…').click();
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await editor.activeTab('pair-plan.yaml').waitFor();
    assert.match(workspace.read('.cadre/teams/pair-plan.yaml'), /goal: Just a plan[^]*id: review/);
  });

  it('runs a team from a JSON file', async () => {
    const team = { agents: [shell('gate', 'exit 1')], tasks: [{ id: 'check', description: 'Check it.' }] };
    workspace.write('.cadre/teams/sweep.json', JSON.stringify(team));
    await editor.setTheme('high-contrast');
    await editor.runCommand('Cadre: Run Team…');
    await editor.pick('sweep.json');
    await task('check, Failed').waitFor();
    await assertAccessible(view);
  });

  it('goes to a past run, and is there again after a reload', async () => {
    await tab('Runs');
    await view.getByRole('button', { name: /^release/ }).click();
    await task('notes, Completed').click();
    await view.getByRole('link', { name: 'Open in Editor' }).click();
    await code().getByText('**ready**').waitFor();
    await close('notes (Output)');
    await editor.reload();
    await view.getByRole('region', { name: 'Task notes' }).getByText('The notes are ready.').waitFor();
    assert.equal(await button('Open Chat').count(), 0);
    await view.locator('body').evaluate(() => document.fonts.ready.then(() => undefined));
    await editor.screenshot('teams-graph-high-contrast');
    await editor.runCommand('Cadre: Show Runs');
    await editor.pick('sweep');
    await editor.activeTab('Run: sweep').waitFor();
  });
});
