import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { FrameLocator } from 'playwright-core';
import { dump } from 'js-yaml';
import { cadre } from '../support/cli';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { assertAccessible } from './accessibility';
import { answerCard } from './driver/chat';
import { startEditor, succeeds, type Editor } from './driver/editor';
import { WINDOW_SIZE } from './driver/launch';

const shell = (name: string, line: string) => ({
  name,
  backend: { kind: 'process', command: 'sh', args: ['-c', line], input: 'none' },
});

const RELEASE = {
  maxTokenBudget: 10_000,
  maxCostBudget: 5,
  agents: [
    { name: 'writer', backend: 'scripted' },
    shell('builder', 'echo "built <b>3</b> bundles"'),
    shell('tester', 'test -f fixed || { echo "2 tests failed" >&2; exit 1; }; echo "all tests pass"'),
  ],
  tasks: [
    { id: 'build', assignee: 'builder', description: 'Build the bundles.' },
    { id: 'notes', assignee: 'writer', description: 'Draft the release notes.', dependsOn: ['build'] },
    { id: 'test', assignee: 'tester', description: 'Run the tests.', dependsOn: ['build'] },
    { id: 'publish', assignee: 'builder', description: 'Publish it.', dependsOn: ['build', 'notes', 'test'] },
  ],
};

const PLAN = [
  { id: 'code', description: 'Write slugify.', assignee: 'coder', dependsOn: [] },
  { id: 'review', description: 'Review it.', assignee: 'reviewer', dependsOn: ['code'] },
];

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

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
    workspace.write('.cadre/teams/release.yaml', dump(RELEASE));
    const image = (mimeType: string) => ({ type: 'content', content: { type: 'image', mimeType, data: PIXEL } });
    const content = [image('image/png'), image('image/svg+xml')];
    workspace.script({
      'Draft the release notes': [
        { call: 'memory_set', args: { key: 'version', value: '2.1.0' } },
        { update: { sessionUpdate: 'tool_call', toolCallId: 's', title: 'Screenshot', status: 'completed', content } },
        { waitFor: 'drafted' },
        { run: 'touch notes.md' },
        { say: 'The notes are **ready**.' },
        { tokens: [8000, 500] },
      ],
      'Plan the tasks': [{ say: JSON.stringify(PLAN) }],
      'Write the final answer': [{ say: 'Slugify is **done**.' }],
    });
    const settings = { 'editor.autoClosingBrackets': 'never', 'editor.quickSuggestions': { other: 'off' } };
    editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home }, settings });
    view = pages().first().contentFrame().frameLocator('#active-frame');
    await editor.runCommand('View: Show Cadre');
  });

  after(() => editor?.stop());

  it('runs a team from the palette, and shows its graph and its members as they work', async () => {
    await editor.runCommand('Cadre: Run Team…');
    await editor.pick('release.yaml');
    for (const name of ['build, Completed', 'notes, Running', 'test, Failed', 'publish, Failed'])
      await task(name).waitFor();
    await editor.treeRow('release').getByText('1/4 tasks, 2 failed').waitFor();
    assert.deepEqual(
      (await editor.treeRows()).map(({ level, label }) => `${level} ${label}`),
      ['1 project', '2 EA', '3 release', '4 writer', '4 builder', '4 tester'],
    );
    await task('build, Completed').click();
    await view.getByRole('region', { name: 'Task build' }).getByText('built <b>3</b> bundles').waitFor();
  });

  it("opens a member's chat, which shows its images and leads back to the run", async () => {
    await task('notes, Running').click();
    await button('Open Chat').click();
    const images = chat().getByRole('img', { name: 'Image from Screenshot' });
    await until('the one safe image', () => images.evaluate((image: HTMLImageElement) => image.naturalWidth === 1));
    await chat().getByRole('link', { name: 'release' }).click();
    await editor.activeTab('Run: release').waitFor();
    await close('writer');
  });

  it('reaches a failed task by keyboard, and retries it with what it took down', async () => {
    await task('test, Failed').click();
    await editor.page.keyboard.press('Home');
    await view.getByRole('region', { name: 'Task build' }).waitFor();
    await editor.page.keyboard.press('ArrowDown');
    await view.getByRole('region', { name: /Task (notes|test)/ }).waitFor();
    await task('test, Failed').click();
    await view.getByRole('region', { name: 'Task test' }).getByText('2 tests failed').waitFor();
    await assertAccessible(view);
    await editor.screenshot('teams-graph-dark');
    workspace.write('fixed', '');
    await editor.page.keyboard.press('Tab');
    await view.getByRole('region', { name: 'Task test' }).and(view.locator(':focus')).waitFor();
    for (const key of ['Tab', 'Tab', 'Enter']) await editor.page.keyboard.press(key);
    await task('test, Completed').waitFor();
  });

  it('leads to a member that needs permission', async () => {
    workspace.signal('drafted');
    await view.getByRole('alert').filter({ hasText: 'writer: needs permission' }).getByRole('button').click();
    await answerCard(chat().getByRole('group', { name: 'Permission request' }), 'Allow once');
    await close('writer');
    await editor.runCommand('Notifications: Clear All Notifications');
    await task('publish, Completed').waitFor();
    await phase('Completed');
  });

  it('shows attempts on a timeline, and spend against the budget with the unknown as unknown', async () => {
    await view.getByRole('tab', { name: 'Tasks' }).press('ArrowRight');
    const attempts = view.getByRole('group', { name: 'tester' });
    await attempts.getByRole('option', { name: /attempt 1, Failed/ }).waitFor();
    await attempts.getByRole('option', { name: /attempt 2, Completed/ }).waitFor();
    await assertAccessible(view);
    await editor.screenshot('teams-timeline-dark');
    await editor.setTheme('light');
    await tab('Spend');
    await view.getByText('80% of its budget').waitFor();
    await view.getByRole('group', { name: 'Token budget' }).getByText('8.5K of 10K').waitFor();
    await view.getByRole('group', { name: 'Cost budget' }).getByText('Unknown of $5.00').waitFor();
    const cells = await view
      .getByRole('row', { name: /^writer/ })
      .getByRole('cell')
      .allTextContents();
    assert.deepEqual(cells.slice(1), ['8,000', '500', 'unknown']);
    await assertAccessible(view);
    await editor.screenshot('teams-spend-light');
  });

  it('fits each of its tabs into a narrow window', async () => {
    await editor.page.setViewportSize({ ...WINDOW_SIZE, width: 720 });
    try {
      await until('a narrow page', () => view.locator('html').evaluate((page) => page.clientWidth < 480));
      await tab('Tasks');
      const toggle = await button('Show as List').boundingBox();
      const graph = await view.getByRole('listbox', { name: 'Task graph' }).boundingBox();
      assert.ok(toggle.y + toggle.height <= graph.y, 'the button covers the graph');
      for (const name of ['Tasks', 'Timeline', 'Memory', 'Runs', 'Spend']) {
        await tab(name);
        await view.getByRole('tab', { name, selected: true }).waitFor();
        await editor.screenshot(`teams-narrow-${name.toLowerCase()}`);
        assert.equal(await view.locator('html').evaluate((page) => page.scrollWidth - page.clientWidth), 0, name);
      }
    } finally {
      await editor.page.setViewportSize(WINDOW_SIZE);
    }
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
    await answer('Its goal', 'Add a slugify utility.');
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
    await answer('Its goal', 'Just a plan.');
    await phase('Planned');
    await button('Save as Team File…').click();
    await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await editor.activeTab('pair-plan.yaml').waitFor();
    assert.match(workspace.read('.cadre/teams/pair-plan.yaml'), /goal: Just a plan[^]*id: review/);
  });

  it('lists 2,000 tasks instead of drawing them', async () => {
    const tasks = Array.from({ length: 2000 }, (_, index) => ({
      id: `t${index}`,
      description: `Check module ${index}.`,
      dependsOn: index === 0 ? [] : ['t0'],
    }));
    const team = { agents: [shell('gate', 'exit 1')], tasks };
    workspace.write('.cadre/teams/sweep.json', JSON.stringify(team));
    await editor.setTheme('high-contrast');
    await editor.runCommand('Cadre: Run Team…');
    await editor.pick('sweep.json');
    await task('t0, Failed').click();
    await editor.page.keyboard.press('End');
    await task('t1999, Failed').waitFor();
    assert.ok((await view.getByRole('option').count()) < 100);
    await assertAccessible(view);
    await editor.screenshot('teams-list-high-contrast');
    await view.getByRole('textbox', { name: 'Filter tasks' }).fill('t1234');
    await until('one match', async () => (await view.getByRole('option').count()) === 1);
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
