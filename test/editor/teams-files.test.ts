import assert from 'node:assert/strict';
import { starterTeam } from '../../src/vscode/team/starter';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { startEditor, type Editor } from './driver/editor';

describe('team files in the editor', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let editor: Editor;

  before(async () => {
    workspace = createWorkspace();
    workspace.write('.cadre/teams/plain.yaml', starterTeam('plain', []));
    workspace.write('.cadre/teams/typo.yml', 'agents:\n  - name: a\n    backend: scriptd\n');
    workspace.write('.cadre/teams/begun.json', '{\n\n}');
    editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home } });
  });

  after(() => editor?.stop());

  it('checks a JSON team against the schema, which accepts a number as an id', async () => {
    const team = { agents: [{ name: 7 }], tasks: [{ id: 1, description: 'x' }], maxConcurrency: 'two' };
    workspace.write('.cadre/teams/typed.json', JSON.stringify(team));
    await editor.openFile('typed.json');
    await editor.runCommand('View: Focus Problems');
    const problems = editor.page.locator('.markers-panel .marker-message-line');
    await problems.filter({ hasText: 'Incorrect type' }).waitFor();
    await problems.filter({ hasText: '"maxConcurrency" must be a number' }).waitFor();
    assert.equal(await problems.count(), 2);
    await editor.runCommand('View: Toggle Panel Visibility');
  });

  it("completes a JSON team's keys from the schema", async () => {
    await editor.openFile('begun.json');
    await editor.page.locator('.codelens-decoration').getByText('Plan only').waitFor();
    await editor.page.keyboard.press('ArrowDown');
    await editor.page.keyboard.press('Control+Space');
    await editor.page.locator('.suggest-widget .monaco-list-row').filter({ hasText: 'coordinator' }).waitFor();
    await editor.page.keyboard.press('Escape');
  });

  it("marks an unknown backend, and refuses the team from the editor's title with the line", async () => {
    await editor.openFile('typo.yml');
    await editor.page.locator('.squiggly-error').waitFor();
    await editor.page.locator('.editor-actions').getByRole('button', { name: 'Run Team…' }).click();
    await editor.page.locator('.notification-list-item').getByText('typo.yml:3: There is no backend').waitFor();
  });

  it('keeps the saved edits of a plan over a reload', async () => {
    workspace.write('.cadre/teams/goal.yaml', 'goal: Tidy up.\nagents: [{ name: a, backend: scripted }]\n');
    workspace.script({ 'Plan the tasks': [{ say: '[{"id": "first", "description": "Start.", "assignee": "a"}]' }] });
    const text = editor.page.locator('.editor-group-container.active .view-lines');
    await editor.runCommand('Cadre: Plan Team Without Running…');
    await editor.pick('goal.yaml');
    await editor.chat.getByRole('button', { name: 'Open Plan' }).click();
    await editor.activeTab('goal.plan.yaml').waitFor();
    await text.click();
    await editor.page.keyboard.press('Control+End');
    await editor.page.keyboard.insertText('  - { id: kept, description: Finish. }');
    await editor.page.locator('.tab.dirty').waitFor();
    await editor.runCommand('File: Save');
    await editor.page.locator('.tab.dirty').waitFor({ state: 'detached' });
    await editor.reload();
    await editor.activeTab('goal.plan.yaml').waitFor();
    await text.getByText('kept').waitFor({ timeout: 90_000 });
  });

  it('schedules a nightly run of a team', async () => {
    await editor.runCommand('View: Show Cadre');
    await editor.runCommand('Cadre: Schedule Team Run…');
    await editor.pick('plain.yaml');
    await editor.pick('Every day');
    await editor.page.locator('.quick-input-widget').getByText('A local time').waitFor();
    await editor.answer('02:00');
    await until('its row', async () => (await editor.treeRow('Run plain').innerText()).includes('every day'));
    await editor.toast('only while this window is open').getByRole('button', { name: 'Keep Running' }).waitFor();
  });
});
