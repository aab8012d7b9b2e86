import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { quoteCommand } from '../../src/system/shell-line';
import { startModel } from '../support/builtin-model';
import { scratchDir } from '../support/scratch';
import { createWorkspace } from '../support/workspace';
import { startEditor, type Editor } from './driver/editor';
import { bareEnvironment, step, ticked } from './driver/first-run';

describe('a clean editor with no folder, no agent, no key and no Node.js', function () {
  this.timeout(180_000);
  let editor: Editor;
  let model: Awaited<ReturnType<typeof startModel>>;
  let bin: string;
  const checked = (name: string) =>
    editor.page.locator('.quick-input-list').getByRole('option', { name: new RegExp(`^${name},`) });

  before(async () => {
    model = await startModel();
    const env = bareEnvironment();
    bin = env.PATH;
    editor = await startEditor({ env });
    await editor.runCommand('Cadre: Get Started');
    await step(editor, 'agent').getByRole('button', { name: 'Choose Agent' }).waitFor();
  });

  after(() => Promise.all([editor?.stop(), model?.stop()]));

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
    await step(editor, 'agent').getByText('choose a model').click();
    await editor.pick('OpenAI-compatible server…');
    await editor.page.locator('.quick-input-message').getByText('address').waitFor();
    await editor.answer(`${model.url}/v1`);
    await editor.answerTo('API key for', '');
    await editor.pick('tiny');
    await editor.page.locator('.statusbar').getByText('Your executive assistant runs on Built-in.').waitFor();
    await ticked(editor, 'agent');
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
  });
});
