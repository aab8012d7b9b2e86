import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { call } from '../support/cli';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { assertAccessible } from './accessibility';
import { answerCard } from './driver/chat';
import { startEditor, type Editor } from './driver/editor';

const shell = (line: string) => ({ kind: 'process', command: 'sh', args: ['-c', line], input: 'none' });
const SETTINGS = {
  backends: {
    lint: shell('echo "no findings"'),
    hang: shell('sleep 600'),
    broken: shell('echo "disk full" >&2; exit 1'),
  },
  terminal: { namePrefix: 'crew/' },
  health: { idleWarning: 3, idleCritical: 8 },
};

const STAFF = { migrate: 'hang', deploy: 'broken', scribe: 'scripted' };

describe('the dashboard, in the editor', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let editor: Editor;
  let view: FrameLocator;

  const page = (n: number) =>
    editor.page
      .locator('iframe.webview[src*="extensionId=cadre.cadre"]')
      .nth(n)
      .contentFrame()
      .frameLocator('#active-frame');
  const card = (name: string) => view.getByRole('option', { name: new RegExp(`^${name.replace(',', '')} `) });
  const region = (name: string) => view.getByRole('region', { name, exact: true });
  const names = () => view.getByRole('option').locator('strong').allTextContents();
  /** For a card it begins with the name and a comma. */
  const focused = () =>
    view.locator('body').evaluate(() => {
      const { role, ariaLabel, textContent, children } = document.activeElement;
      if (!document.hasFocus()) return '';
      return role === 'option' ? [...children].map((line) => line.textContent).join(', ') : (ariaLabel ?? textContent);
    });
  const keyboardOn = (label: string) =>
    until(`the keyboard to be on ${label}`, async () => (await focused()).startsWith(label));
  const keyboardOnCards = () => until('the keyboard to be on a card', async () => /^[\w -]+, /.test(await focused()));
  const shows = (amount: number) => until(`${amount} cards`, async () => (await names()).length === amount);

  async function press(...keys: string[]) {
    for (const key of keys) await editor.page.keyboard.press(key);
  }
  /** Answers the input box or quick pick that says `prompt`. */
  async function answer(prompt: string, text: string) {
    const widget = editor.page.locator('.quick-input-widget');
    await widget.getByText(prompt).or(widget.getByPlaceholder(prompt)).filter({ visible: true }).first().waitFor();
    await widget.locator('.quick-input-box input').fill(text);
    if (await widget.getByPlaceholder(prompt).isVisible())
      await widget.locator('.monaco-list-row.focused').getByText(text).first().waitFor();
    await widget.locator('.monaco-inputbox.error').waitFor({ state: 'detached' });
    await editor.pagesBlurred();
    await widget.locator('.quick-input-box input').press('Enter');
  }
  async function goTo(name: string) {
    await keyboardOnCards();
    await press('Home');
    const columns = await view
      .getByRole('option')
      .evaluateAll((cards: HTMLElement[]) => cards.filter(({ offsetTop }) => offsetTop === cards[0].offsetTop).length);
    const place = (await names()).indexOf(name);
    await press(...Array(Math.floor(place / columns)).fill('j'), ...Array(place % columns).fill('l'));
    await keyboardOn(`${name},`);
  }

  before(async () => {
    workspace = createWorkspace(SETTINGS);
    workspace.script({ 'ask to write': [{ write: 'plan.md', text: '# Plan\nShip on Friday.\n' }] });
    editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home } });
    await editor.runCommand('View: Show Cadre');
    await editor.runCommand('Cadre: Open Dashboard');
    view = page(0);
    await card('Executive assistant').waitFor();
  });

  afterEach(async function () {
    if (this.currentTest.state === 'failed')
      await editor.screenshot(`dashboard-failed-${this.currentTest.title.split(' ')[0]}`);
  });

  after(() => editor?.stop());

  it('opens with the keyboard on a card, and counts what needs the user as the status bar does', async () => {
    await keyboardOn('Executive assistant');
    for (const [name, backend] of Object.entries(STAFF))
      await call(workspace, 'spawn_agent', { name, backend, task: `Do the work of ${name}` });
    await card('migrate, Stuck').waitFor();
    await view.getByRole('banner').getByRole('button', { name: '2 need you' }).waitFor();
    await editor.page.locator('.statusbar').getByText('2 need you').waitFor();
  });

  it('adds a project, spawns a worker for it and schedules an event', async () => {
    await keyboardOnCards();
    await press('p');
    await answer('Its name', 'Ship the parser');
    await region('Projects').getByText('Ship the parser').waitFor();
    await keyboardOnCards();
    await press('n');
    await answer('Its name', 'release');
    await answer('Which agent is', 'lint');
    await answer('Its task', 'Check the release');
    await answer('For which project?', 'Ship');
    await region('Projects').getByText('1/1 task').waitFor();
    await keyboardOnCards();
    await press('e');
    await answer('Who gets the event?', 'Executive');
    await answer('What it is told', 'Check the build');
    await answer('When?', 'Every so often');
    await answer('How far apart', '2h');
    await region('Events').getByText('every 2h · to EA').waitFor();
    await view.getByRole('banner').getByText('Next event in').waitFor();
    await editor.treeRow('Check the build').waitFor();
    await editor.treeRow('Ship the parser').click();
    await editor.page.getByRole('tree', { name: 'Projects' }).getByText('Check the release').waitFor();
  });

  it('is accessible in each theme, with a request in the inbox', async () => {
    await card('scribe').click();
    await call(workspace, 'send_input', { name: 'scribe', text: 'ask to write' });
    await region('Inbox').locator('ins').getByText('Ship on Friday.').waitFor();
    for (const theme of ['light', 'high-contrast', 'dark'] as const) {
      await editor.setTheme(theme);
      await view.locator(`body.vscode-${theme}`).waitFor();
      await assertAccessible(view);
      await editor.screenshot(`dashboard-${theme}`);
    }
    await answerCard(region('Inbox').getByRole('group', { name: 'Permission request' }), 'Deny');
    await region('Inbox').getByText('No request is waiting.').waitFor();
  });

  it('stops and kills the selected agent', async () => {
    await goTo('migrate');
    await press('s');
    await card('migrate, Stuck').waitFor({ state: 'detached' });
    await press('d');
    await editor.confirm('Kill');
    await card('migrate, Ended').waitFor();
  });

  it('makes, switches and deletes EAs', async () => {
    await keyboardOnCards();
    await press('N');
    await answer('Its name', 'research');
    await answer('What it is for', 'Reads papers');
    await view.getByRole('heading', { level: 1, name: 'research' }).waitFor();
    await shows(1);
    await keyboardOn('research,');
    await editor.screenshot('dashboard-eas');
    await press(']');
    await shows(5);
    await keyboardOnCards();
    await press('[');
    await keyboardOn('research,');
    await press('D');
    await editor.confirm('Delete');
    await view.getByRole('heading', { level: 1, name: 'Executive assistant' }).waitFor();
    await shows(5);
  });

  it("saves the EA's notes from an editor, and opens its prompt", async () => {
    await editor.runCommand("Cadre: Edit EA's Notes");
    await editor.activeTab('Notes.md').waitFor();
    await editor.page.locator('.editor-group-container.active .view-lines').click();
    await editor.page.keyboard.insertText('Ship on Fridays.');
    await press('ControlOrMeta+s');
    await until('the notes', async () => (await call(workspace, 'read_notes')).notes.includes('Ship on Fridays.'));
    await editor.runCommand("Cadre: Show EA's Prompt");
    await editor.page
      .locator('.view-lines')
      .getByText(/executive\sassistant/i)
      .first()
      .waitFor();
    await editor.runCommand('Cadre: Open Dashboard');
    await keyboardOnCards();
  });

  it('spawns a terminal agent, and opens its terminal', async () => {
    await editor.runCommand('Cadre: Spawn Terminal Agent…');
    await answer('Its name', 'shell');
    await answer('The interactive program', 'sh');
    await answer('What to type', 'echo $((6 * 7)) answers');
    await answer('For which project?', 'No project');
    await card('shell').click();
    await view.getByRole('log').getByText('42 answers').waitFor();
    await press('Enter');
    await until('the terminal', async () => (await editor.terminalText()).includes('42 answers'));
    await editor.page.locator('.part.panel').getByText('crew/migrate').first().waitFor();
    await editor.runCommand('View: Toggle Panel Visibility');
    await card('shell').click();
  });

  it('comes back after a reload with the same card selected', async () => {
    await goTo('scribe');
    await editor.reload();
    await view.getByRole('option', { name: /^scribe /, selected: true }).waitFor();
  });

  it('opens a chat beside it, whose draft an event leaves alone', async () => {
    await card('scribe').press('Enter');
    const prompt = page(1).getByRole('textbox', { name: /^Message/ });
    await prompt.fill('half a thou');
    await call(workspace, 'schedule_event', { receiver: 'scribe', payload: 'Time for the stand-up', delay_seconds: 0 });
    await page(1).getByText('Scheduled event from').waitFor();
    await editor.page.keyboard.type('ght');
    assert.equal(await prompt.inputValue(), 'half a thought');
    await editor.screenshot('dashboard-narrow');
  });

  it('leads from a team run to its view', async () => {
    const team = {
      name: 'nightly',
      agents: [{ name: 'checker', backend: 'lint' }],
      tasks: [{ id: 'check', assignee: 'checker', description: 'Lint it all.' }],
    };
    await call(workspace, 'run_team', { team });
    await region('Team runs')
      .getByRole('button', { name: /nightly Completed · 1\/1 task/ })
      .press('Enter');
    await editor.activeTab('Run: nightly').waitFor();
  });
});
