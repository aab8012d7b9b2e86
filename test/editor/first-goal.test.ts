import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { writeFiles } from '../agents/sandbox';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import type { Editor } from './driver/editor';
import { bareEnvironment, step, ticked } from './driver/first-run';
import { journeys, openWindow } from './driver/journey';

async function press(editor: Editor, id: string, button: string) {
  await step(editor, id).click();
  await step(editor, id).getByRole('button', { name: button }).click();
}

journeys('a new user', () => {
  it('leads from an empty window with no Node.js to an agent, the example, review and a first goal', async () => {
    const env = bareEnvironment();
    const editor = await openWindow({ env, settings: { 'security.workspace.trust.enabled': true } });
    await editor.runCommand('View: Show Cadre');
    await editor.page.locator('.sidebar').getByText('Get started').click();
    await step(editor, 'agent').getByRole('button', { name: 'Choose Agent' }).waitFor();
    await editor.screenshot('first-run-walkthrough');

    writeFiles(env.HOME, { '.cadre/config.yaml': JSON.stringify({ backends: { mine: createWorkspace().backend } }) });
    await step(editor, 'agent').getByRole('button', { name: 'Choose Agent' }).click();
    await editor.pick('mine');
    await editor.page.locator('.statusbar').getByText('runs on mine').waitFor();

    await editor.reload(() => press(editor, 'example', 'Try the Example'));
    await editor.page.getByRole('button', { name: /^Yes, I trust/ }).click({ timeout: 90_000 });
    await editor.chat.getByRole('option', { name: 'report, Completed' }).waitFor({ timeout: 120_000 });
    await editor.screenshot('first-run-example');
    const copy = path.join(
      env.TMPDIR,
      fs.readdirSync(env.TMPDIR).find((name) => name.startsWith('cadre-example-')),
      'words',
    );
    const git = (...args: string[]) => execFileSync('git', args, { cwd: copy, encoding: 'utf8' }).trim();
    const branch = git('for-each-ref', '--format=%(refname)', 'refs/heads/cadre/goal');
    const files = git('ls-tree', '-r', '--name-only', branch);
    assert.match(files, /^API\.md$[^]*^test\/examples\.test\.js$/m);

    // A walkthrough that is still open would be drawn again by the command, and fold the step that was just pressed.
    await editor.runCommand('View: Close All Editors');
    await until('every tab to close', async () => (await editor.page.locator('.tab').count()) === 0);
    await editor.runCommand('Cadre: Get Started');
    await ticked(editor, 'example');
    await press(editor, 'review', 'Review a Goal');
    await editor.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Ready, verified' }).click();
    await editor.activeTab(/^Review .* \(3 files\)/).waitFor();
    await editor.runCommand('Cadre: Get Started');
    await press(editor, 'goal', 'Open Chat');
    await editor.say('Hello');
    await editor.chat.getByText('Noted.').waitFor();
    await editor.runCommand('Cadre: Get Started');
    await Promise.all(['goal', 'review'].map((id) => ticked(editor, id)));
  });
});
