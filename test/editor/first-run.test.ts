import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { quoteCommand } from '../../src/system/shell-line';
import { writeFiles } from '../agents/sandbox';
import { startModel } from '../support/builtin-model';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { startEditor, type Editor } from './driver/editor';

describe('a clean editor with no folder, no agent, no key and no Node.js', function () {
  this.timeout(180_000);
  let editor: Editor;
  let model: Awaited<ReturnType<typeof startModel>>;
  let tmp: string;
  let bin: string;
  let cadreHome: string;
  const step = (id: string) => editor.page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const ticked = (id: string) => step(id).locator('.codicon.complete').waitFor();
  const checked = (name: string) =>
    editor.page.locator('.quick-input-list').getByRole('option', { name: new RegExp(`^${name},`) });
  const toast = (text: string) => editor.page.locator('.notification-list-item').filter({ hasText: text });
  async function press(id: string, button: string) {
    await step(id).click();
    await step(id).getByRole('button', { name: button }).click();
  }

  before(async () => {
    const home = scratchDir();
    bin = scratchDir();
    model = await startModel();
    tmp = scratchDir();
    cadreHome = path.join(home, '.cadre');
    for (const program of ['git', 'sh']) fs.symlinkSync(which.sync(program), path.join(bin, program));
    writeFiles(home, { '.profile': `export PATH=${bin}\n` });
    const settings = { 'security.workspace.trust.enabled': true };
    editor = await startEditor({ env: { HOME: home, PATH: bin, TMPDIR: tmp }, settings });
  });

  after(() => Promise.all([editor?.stop(), model?.stop()]));

  it('leads from the empty view to the walkthrough', async () => {
    await editor.runCommand('View: Show Cadre');
    await editor.page.locator('.sidebar').getByText('Get started').click();
    await step('agent').getByRole('button', { name: 'Choose Agent' }).waitFor();
    await editor.screenshot('first-run-walkthrough');
  });

  it('lists what is missing with its fix, and goes to the fix that is picked', async () => {
    await editor.runCommand('Cadre: Check Set-up');
    await editor.page.getByPlaceholder('Not ready yet').waitFor({ timeout: 60_000 });
    await editor.screenshot('first-run-check');
    assert.match(await checked('Gemini').innerText(), /missing[^]*Node\.js/);
    await checked('Cursor').click();
    await editor.page.getByRole('dialog').getByText('cursor.com/install').waitFor();
    await editor.page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();
  });

  it('puts the EA on the built-in agent when a model is chosen, and ticks that step', async () => {
    await step('agent').getByText('choose a model').click();
    await editor.pick('OpenAI-compatible server…');
    await editor.page.locator('.quick-input-message').getByText('address').waitFor();
    await editor.answer(`${model.url}/v1`);
    await editor.pick('tiny');
    await editor.page.locator('.statusbar').getByText('Your executive assistant runs on Built-in.').waitFor();
    await ticked('agent');
  });

  it('makes the agent that is chosen the default', async () => {
    writeFiles(cadreHome, { 'config.yaml': JSON.stringify({ backends: { mine: createWorkspace().backend } }) });
    await step('agent').getByRole('button', { name: 'Choose Agent' }).click();
    await editor.pick('mine');
    await editor.page.locator('.statusbar').getByText('runs on mine').waitFor();
  });

  it('runs an installer in the terminal once that is confirmed, and then lists its agent as ready', async () => {
    const { command, args } = createWorkspace().backend;
    const agent = path.join(scratchDir(), 'cursor-agent');
    fs.writeFileSync(agent, `#!/bin/sh\nexec ${quoteCommand([command, ...args])}\n`, { mode: 0o755 });
    // It stands in for the vendor's site, and prints an installer.
    fs.writeFileSync(path.join(bin, 'curl'), `#!/bin/sh\necho ${which.sync('cp')} ${agent} ${bin}\n`, { mode: 0o755 });
    fs.symlinkSync(which.sync('bash'), path.join(bin, 'bash'));
    await editor.runCommand('Cadre: Check Set-up');
    await editor.page.getByPlaceholder('Pick an agent to use it').waitFor({ timeout: 60_000 });
    await checked('Cursor').filter({ hasText: 'missing' }).click();
    await editor.confirm('Install');
    await editor.page.getByPlaceholder('Pick an agent to use it').waitFor({ timeout: 60_000 });
    assert.match(await checked('Cursor').innerText(), /ready/);
    await editor.screenshot('first-run-installed');
    await editor.page.locator('.quick-input-box input').press('Escape');
    await editor.runCommand('View: Toggle Panel Visibility');
  });

  it('runs the example on a scratch copy once that is trusted, and lands both of its changes', async () => {
    await press('example', 'Try the Example');
    await editor.page.getByRole('button', { name: /^Yes, I trust/ }).click({ timeout: 90_000 });
    await editor.chat.getByRole('option', { name: 'report, Completed' }).waitFor({ timeout: 120_000 });
    await editor.screenshot('first-run-example');
    const copy = path.join(
      tmp,
      fs.readdirSync(tmp).find((name) => name.startsWith('cadre-example-')),
      'words',
    );
    const files = execFileSync('git', ['ls-tree', '-r', '--name-only', 'main'], { cwd: copy, encoding: 'utf8' });
    assert.match(files, /^API\.md$[^]*^test\/examples\.test\.js$/m);
  });

  it('goes on to a first goal, for the agent that was chosen, and to review', async () => {
    // A walkthrough that is still open would be drawn again by the command, and fold the step that was just pressed.
    await editor.runCommand('View: Close All Editors');
    await until('every tab to close', async () => (await editor.page.locator('.tab').count()) === 0);
    await editor.runCommand('Cadre: Get Started');
    await ticked('example');
    await press('review', 'Review a Change');
    await editor.pick('reference');
    await editor.activeTab(/^Review reference/).waitFor();
    await editor.runCommand('Cadre: Get Started');
    await press('goal', 'Open Chat');
    await editor.say('Hello');
    await editor.chat.getByText('Noted.').waitFor();
    await editor.runCommand('Cadre: Get Started');
    await Promise.all(['goal', 'review'].map(ticked));
  });

  it('schedules a nightly run of the team', async () => {
    await editor.runCommand('Cadre: Schedule Team Run…');
    await editor.pick('keyless.yaml');
    await editor.pick('Every day');
    await editor.page.locator('.quick-input-widget').getByText('A local time').waitFor();
    await editor.answer('02:00');
    await until('its row', async () => (await editor.treeRow('Run keyless').innerText()).includes('every day'));
    await toast('only while this window is open').getByRole('button', { name: 'Keep Running' }).waitFor();
  });

  it('says that there is nothing to do, as news and not as an error', async () => {
    await editor.runCommand('Cadre: Hand Over to Another Agent…');
    await toast('No agent is rate limited.').locator('.codicon-info').waitFor();
  });
});
