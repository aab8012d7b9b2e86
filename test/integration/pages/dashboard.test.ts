import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { assertAccessible } from '../../editor/accessibility';
import { answerCard } from '../../editor/driver/chat';
import { spawn } from '../../support/host';
import { until } from '../../support/until';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { nextRequest } from './harness/editor-api';
import type { Tab } from './harness/tab';
import { closeWindows, openWindow, type TestWindow } from './harness/window';

const shell = (line: string) => ({ kind: 'process', command: 'sh', args: ['-c', line], input: 'none' });

const SETTINGS = {
  backends: {
    lint: shell('echo "no findings"'),
    watch: shell('while :; do echo "compiled <b>12</b> modules"; sleep 0.2; done'),
    hang: shell('sleep 600'),
    broken: shell('echo "disk full" >&2; exit 1'),
  },
  limits: { maxWorking: 40, maxTokenBudget: 100_000 },
};

describe('the dashboard', () => {
  let workspace: Workspace;
  let cadre: TestWindow;
  let tab: Tab;
  let page: Page;

  const card = (name: string) => page.getByRole('option', { name: new RegExp(`^${name.replace(',', '')} `) });
  const region = (name: string) => page.getByRole('region', { name, exact: true });
  const names = () => page.getByRole('option').locator('strong').allTextContents();
  /** For a card it begins with the name and a comma. */
  const focused = () =>
    page.evaluate(() => {
      const { role, ariaLabel, textContent, children } = document.activeElement;
      return role === 'option' ? [...children].map((line) => line.textContent).join(', ') : (ariaLabel ?? textContent);
    });
  const keyboardOn = (label: string) =>
    until(`the keyboard to be on ${label}`, async () => (await focused()).startsWith(label));
  const shows = (amount: number) => until(`${amount} cards`, async () => (await names()).length === amount);
  const hire = (name: string, backend: string, more = {}) =>
    cadre.call('spawn_agent', { name, backend, task: `Do the work of ${name}`, ...more });

  async function open(settings = {}) {
    workspace = createWorkspace({ ...SETTINGS, ...settings });
    cadre = await openWindow(workspace);
    tab = await cadre.openDashboard();
    page = tab.page;
    await keyboardOn('Executive assistant,');
  }
  async function press(...keys: string[]) {
    for (const key of keys) await page.keyboard.press(key);
  }
  async function goTo(name: string) {
    await press('Home');
    const columns = await page
      .getByRole('option')
      .evaluateAll((cards: HTMLElement[]) => cards.filter(({ offsetTop }) => offsetTop === cards[0].offsetTop).length);
    const place = (await names()).indexOf(name);
    await press(...Array(Math.floor(place / columns)).fill('j'), ...Array(place % columns).fill('l'));
    await keyboardOn(`${name},`);
  }
  async function assertAsks(key: string, command: string, pointer = {}) {
    await press(key);
    assert.deepEqual(await nextRequest(), cadre.command(command, pointer));
  }

  afterEach(closeWindows);

  it('ranks thirty agents by need of attention, but leaves the card with the keyboard in its place', async () => {
    await open({ health: { idleWarning: 0.5, idleCritical: 1 } });
    await page.getByRole('banner').getByText('Tokens unknown of 100K').waitFor();
    await hire('watch-api', 'watch');
    await hire('migrate', 'hang');
    await Promise.all(Array.from({ length: 26 }, (_, n) => hire(`lint-${n + 1}`, 'lint')));
    await hire('deploy', 'broken');
    await shows(30);
    await card('migrate, Stuck').waitFor();
    const ranking = 'Executive assistant,deploy,migrate,watch-api';
    await until('the ranking', async () => (await names()).slice(0, 4).join() === ranking);
    await keyboardOn('Executive assistant');
    await page.getByRole('banner').getByRole('button', { name: '2 need you' }).waitFor();
    await assertAccessible(page);
    await tab.screenshot('dashboard');
  });

  it('moves by keys, shows live output as text, and drills in and out', async () => {
    await open();
    workspace.script({
      'the work of lead': ['lexer', 'grammar'].map((name) => spawn(name, 'Write it', { backend: 'hang' })),
    });
    await hire('lead', 'scripted');
    await shows(4);
    await hire('watch-api', 'watch');
    await shows(5);
    await goTo('watch-api');
    await page.getByRole('log').getByText('compiled <b>12</b> modules').first().waitFor();
    await goTo('lead');
    await press('f');
    await shows(3);
    await goTo('lexer');
    assert.deepEqual(
      await page.getByRole('navigation', { name: 'Chain of command' }).getByRole('button').allTextContents(),
      ['Executive assistant', 'lead'],
    );
    await press('Escape');
    await shows(5);
    await keyboardOn('lead,');
    await press('?');
    await page.getByRole('dialog').getByText('Spawn a worker').waitFor();
    await press('Escape');
    await keyboardOn('lead,');
  });

  it('asks the editor for a project, a worker and an event, and lists them', async () => {
    await open();
    await assertAsks('p', 'addProject');
    const { project_id } = await cadre.call('add_project', { name: 'Ship the parser' });
    await region('Projects').getByText('Ship the parser').waitFor();
    await assertAsks('n', 'spawnAgent');
    await hire('release', 'lint', { project_id });
    await region('Projects').getByText('1/1 task').waitFor();
    await assertAsks('e', 'scheduleEvent');
    const when = { delay_seconds: 7200, recurring_seconds: 7200 };
    await cadre.call('schedule_event', { receiver: 'ea', payload: 'Check the build', ...when });
    await region('Events').getByText('every 2h · to EA').waitFor();
    await page.getByRole('banner').getByText('Next event in').waitFor();
  });

  it('answers requests in the inbox, where no single key allows one', async () => {
    await open();
    workspace.script({
      'the work of scribe': [{ run: 'touch allowed' }, { write: 'plan.md', text: '# Plan\nShip on Friday.\n' }],
    });
    await hire('scribe', 'scripted');
    await card('scribe').click();
    const allow = region('Inbox').getByRole('button', { name: 'Allow once', disabled: false });
    await region('Inbox').getByText('touch allowed', { exact: true }).waitFor();
    await allow.waitFor();
    await press('i', 'Enter', 'Space', 'y');
    await keyboardOn('Inbox');
    await tab.settled();
    assert.equal((await cadre.call('list_requests', {})).requests.length, 1);
    await press('Tab', 'Tab');
    await keyboardOn('Allow once');
    await allow.waitFor();
    await press('Enter');
    await region('Inbox').locator('ins').getByText('Ship on Friday.').waitFor();
    assert.ok(workspace.has('allowed'));
    await keyboardOn('scribe,');
    await assertAccessible(page);
    await answerCard(region('Inbox').getByRole('group', { name: 'Permission request' }), 'Deny');
    await region('Inbox').getByText('No request is waiting.').waitFor();
    assert.ok(!workspace.has('plan.md'));
  });

  it('asks the editor to open, stop and kill the selected agent, and tells what has happened', async () => {
    await open();
    await hire('migrate', 'hang');
    const { key: agent } = await cadre.becomes('migrate', 'running');
    await card('migrate').click();
    await press('Enter');
    assert.deepEqual(await nextRequest(), { openChat: agent });
    await assertAsks('s', 'stopAgent', { agent });
    await assertAsks('d', 'killAgent', { agent });
    await cadre.call('kill_agent', { name: 'migrate' });
    await card('migrate, Ended').waitFor();
    await region('Since you left').getByText('migrate was killed').waitFor();
    await press('m');
    await region('Since you left').getByText('migrate was killed').waitFor({ state: 'detached' });
  });

  it("shows only the active EA's work, and asks the editor to make, switch and delete EAs", async () => {
    await open();
    const first = cadre.agent('ea').key;
    await cadre.call('add_project', { name: 'Ship the parser' });
    await hire('migrate', 'hang');
    await shows(2);
    await assertAsks('N', 'newEa');
    const { id } = await cadre.call('create_ea', { name: 'research' });
    await cadre.call('switch_ea', { ea_id: id });
    await page.getByRole('heading', { level: 1, name: 'research' }).waitFor();
    await shows(1);
    await region('Projects').getByText('No project is open.').waitFor();
    await keyboardOn('research,');
    for (const key of '[]') await assertAsks(key, 'switchEa', { agent: first });
    await assertAsks('D', 'deleteEa', { agent: cadre.mirror.overview.eas.find((ea) => ea.id === id).key });
  });

  it("shows a terminal agent's screen, and asks the editor for its terminal", async () => {
    await open();
    await cadre.call('spawn_agent', { name: 'shell', command: 'sh', task: 'echo $((6 * 7)) answers' });
    await card('shell').click();
    await page.getByRole('log').getByText('42 answers').waitFor();
    await assertAsks('Enter', 'showTerminal', { agent: cadre.agent('shell').key });
  });

  it('follows its settings', async () => {
    await open();
    await region('Events').waitFor();
    workspace.configure({ dashboard: { showEventQueue: false, sidePane: 'left', quotes: ['Slow is smooth.'] } });
    await region('Events').waitFor({ state: 'detached' });
    await page.getByRole('banner').getByText('Slow is smooth.').waitFor();
    assert.ok((await region('Inbox').boundingBox()).x < (await region('Agents').boundingBox()).x);
  });

  it('tells of a team run that has ended, and leads to its view', async () => {
    await open();
    const team = {
      name: 'nightly',
      agents: [{ name: 'checker', backend: 'lint' }],
      tasks: [{ id: 'check', assignee: 'checker', description: 'Lint it all.' }],
    };
    const { run_id: run } = await cadre.call('run_team', { team });
    await region('Since you left').getByText('nightly ran to its end').waitFor();
    await region('Team runs')
      .getByRole('button', { name: /nightly Completed · 1\/1 task/ })
      .press('Enter');
    assert.deepEqual(await nextRequest(), cadre.command('openRun', { run }));
  });
});
