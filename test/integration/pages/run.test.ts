import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { assertAccessible } from '../../editor/accessibility';
import { answerCard } from '../../editor/driver/chat';
import { PNG } from '../../support/images';
import { shellAgent, writeTeam } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace, type Step, type Workspace } from '../../support/workspace';
import { chatIn } from './harness/chat';
import { nextRequest } from './harness/editor-api';
import type { Tab } from './harness/tab';
import { closeWindows, openWindow, type TestWindow } from './harness/window';

const shell = (name: string, line: string) => shellAgent(name, line, { input: 'none' });

const RELEASE = {
  name: 'release',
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

const SET_VERSION: Step = { call: 'memory_set', args: { key: 'version', value: '2.1.0' } };
const FINISH: Step[] = [{ say: 'The notes are **ready**.' }, { tokens: [8000, 500] }];

describe('the run view', () => {
  let workspace: Workspace;
  let cadre: TestWindow;
  let run: string;
  let tab: Tab;
  let page: Page;

  const task = (name: string) => page.getByRole('option', { name: new RegExp(`^${name},`) });
  const button = (name: string) => page.getByRole('button', { name, exact: true });
  const sheet = (name: string) => page.getByRole('tab', { name }).click();
  const phase = (text: string) => page.getByRole('banner').getByText(text, { exact: true }).waitFor();

  async function start(team: object) {
    ({ run_id: run } = await cadre.call('run_team', { file: writeTeam(workspace, team) }));
    tab = await cadre.openRun(run);
    page = tab.page;
  }
  /** Starts the release, in which the writer takes these steps and the tests fail until the file `fixed` exists. */
  function release(...steps: Step[]) {
    workspace.script({ 'Draft the release notes': steps });
    return start(RELEASE);
  }

  beforeEach(async () => {
    workspace = createWorkspace();
    cadre = await openWindow(workspace);
  });
  afterEach(closeWindows);

  it("shows the graph as the team works, and a task's output as text", async () => {
    await release({ waitFor: 'never' });
    for (const name of ['build, Completed', 'notes, Running', 'test, Failed', 'publish, Failed'])
      await task(name).waitFor();
    await task('build, Completed').click();
    await page.getByRole('region', { name: 'Task build' }).getByText('built <b>3</b> bundles').waitFor();
    await tab.screenshot('run');
    await page.getByRole('link', { name: 'Open in Editor' }).click();
    const output = 'cadre-output:/build (Output)#1';
    assert.deepEqual(await nextRequest(), { command: 'vscode.open', args: [output, { viewColumn: 'beside' }] });
  });

  it("leads to a member's chat, which shows its images and leads back to the run", async () => {
    const image = (mimeType: string) => ({ type: 'content', content: { type: 'image', mimeType, data: PNG } });
    const content = [image('image/png'), image('image/svg+xml')];
    await release(
      { update: { sessionUpdate: 'tool_call', toolCallId: 's', title: 'Screenshot', status: 'completed', content } },
      { waitFor: 'never' },
    );
    await task('notes, Running').click();
    await button('Open Chat').click();
    const { key } = cadre.agent('writer');
    assert.deepEqual(await nextRequest(), { openChat: key });
    const chat = await cadre.openChat(key);
    const images = chat.page.getByRole('img', { name: 'Image from Screenshot' });
    await until('the one safe image', () => images.evaluate((image: HTMLImageElement) => image.naturalWidth === 1));
    await chat.page.getByRole('link', { name: 'release' }).click();
    assert.deepEqual(await nextRequest(), cadre.command('openRun', { run }));
  });

  it('reaches a failed task by keyboard, and retries it with what it took down', async () => {
    await release({ waitFor: 'drafted' });
    await task('test, Failed').click();
    await page.keyboard.press('Home');
    await page.getByRole('region', { name: 'Task build' }).waitFor();
    await page.keyboard.press('ArrowDown');
    await page.getByRole('region', { name: /Task (notes|test)/ }).waitFor();
    await task('test, Failed').click();
    await page.getByRole('region', { name: 'Task test' }).getByText('2 tests failed').waitFor();
    await assertAccessible(page);
    workspace.write('fixed', '');
    await page.keyboard.press('Tab');
    await page.getByRole('region', { name: 'Task test' }).and(page.locator(':focus')).waitFor();
    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await task('test, Completed').waitFor();
    workspace.signal('drafted');
    await task('publish, Completed').waitFor();
  });

  it('leads to a member that needs permission', async () => {
    workspace.write('fixed', '');
    await release({ run: 'touch notes.md' }, ...FINISH);
    await task('notes, Needs you').click();
    await page.getByRole('region', { name: 'Task notes' }).getByText('Needs you').waitFor();
    await phase('Needs you');
    await tab.screenshot('run-waiting');
    await page.getByRole('alert').filter({ hasText: 'writer: needs permission' }).getByRole('button').click();
    const { key } = cadre.agent('writer');
    assert.deepEqual(await nextRequest(), { openChat: key });
    await answerCard(chatIn(await cadre.openChat(key)).card('writer'), 'Allow once');
    await task('publish, Completed').waitFor();
    await phase('Completed');
  });

  it('shows attempts on a timeline, and spend against the budget with the unknown as unknown', async () => {
    await release(...FINISH);
    await phase('Failed');
    workspace.write('fixed', '');
    await cadre.call('retry_task', { run_id: run, task: 'test' });
    await phase('Completed');
    await page.getByRole('tab', { name: 'Tasks' }).press('ArrowRight');
    const attempts = page.getByRole('group', { name: 'tester' });
    await attempts.getByRole('option', { name: /attempt 1, Failed/ }).waitFor();
    await attempts.getByRole('option', { name: /attempt 2, Completed/ }).waitFor();
    await assertAccessible(page);
    await tab.setTheme('light');
    await sheet('Spend');
    await page.getByText('80% of its budget').waitFor();
    await page.getByRole('group', { name: 'Token budget' }).getByText('8.5K of 10K').waitFor();
    await page.getByRole('group', { name: 'Cost budget' }).getByText('Unknown of $5.00').waitFor();
    const cells = await page
      .getByRole('row', { name: /^writer/ })
      .getByRole('cell')
      .allTextContents();
    assert.deepEqual(cells.slice(1), ['8,000', '500', 'unknown']);
    await assertAccessible(page);
  });

  it('fits each of its tabs into a narrow window', async () => {
    await release(SET_VERSION, ...FINISH);
    await page.setViewportSize({ width: 370, height: 800 });
    await task('test, Failed').click();
    await phase('Failed');
    const toggle = await button('Show as List').boundingBox();
    const graph = await page.getByRole('listbox', { name: 'Task graph' }).boundingBox();
    assert.ok(toggle.y + toggle.height <= graph.y, 'the button covers the graph');
    for (const name of ['Tasks', 'Timeline', 'Memory', 'Runs', 'Spend']) {
      await sheet(name);
      await page.getByRole('tab', { name, selected: true }).waitFor();
      await tab.screenshot(`run-narrow-${name.toLowerCase()}`);
      assert.equal(await page.locator('html').evaluate((html) => html.scrollWidth - html.clientWidth), 0, name);
    }
  });

  it('follows the shared memory, and asks the editor to add, edit and delete an entry', async () => {
    const entry = (key: string) => page.getByRole('group', { name: key, exact: true });
    await release(SET_VERSION, ...FINISH);
    await sheet('Memory');
    await entry('version').getByText('writer').waitFor();
    await button('Add Entry…').click();
    assert.deepEqual(await nextRequest(), { inputBox: 'Its key' });
    await entry('version').getByRole('button', { name: 'Edit' }).click();
    assert.deepEqual(await nextRequest(), { showDocument: 'cadre-memory:/version' });
    await cadre.call('memory_set', { run_id: run, key: 'version', value: '2.1.0-rc' });
    await entry('version').getByText('2.1.0-rc').waitFor();
    await entry('version').getByRole('button', { name: 'Delete' }).click();
    assert.deepEqual(await nextRequest(), { warning: 'Delete "version" from the shared memory?' });
  });

  it('lists 2,000 tasks instead of drawing them', async () => {
    const tasks = Array.from({ length: 2000 }, (_, index) => ({
      id: `t${index}`,
      description: `Check module ${index}.`,
      dependsOn: index === 0 ? [] : ['t0'],
    }));
    await start({ agents: [shell('gate', 'exit 1')], tasks });
    await tab.setTheme('high-contrast');
    await task('t0, Failed').click();
    await page.keyboard.press('End');
    await task('t1999, Failed').waitFor();
    assert.ok((await page.getByRole('option').count()) < 100);
    await assertAccessible(page);
    await page.getByRole('textbox', { name: 'Filter tasks' }).fill('t1234');
    await until('one match', async () => (await page.getByRole('option').count()) === 1);
  });
});
