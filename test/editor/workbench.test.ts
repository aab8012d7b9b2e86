import assert from 'node:assert/strict';
import { cadre, call, configureBackend } from '../support/cli';
import { spawn } from '../support/host';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { chatOf } from './driver/chat';
import { startEditor, type Editor } from './driver/editor';

describe('the workbench', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let editor: Editor;

  before(async () => {
    workspace = createWorkspace({ permissions: { deny: ['touch by-file'] } });
    const settings = {
      'cadre.permissions.allow': ['touch *'],
      'cadre.permissions.deny': ['touch by-editor'],
    };
    editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home }, settings });
    await editor.runCommand('View: Show Cadre');
    await editor.page.locator('.sidebar').getByText('Tell your executive assistant').waitFor();
  });

  after(() => editor?.stop());

  it('has no command in the palette that has nothing to act on', async () => {
    const input = editor.page.locator('.quick-input-box input');
    await editor.page.keyboard.press('F1');
    for (const [typed, listed, unlisted] of [
      ['Goal', 'New Goal', 'Land Goal'],
      ['Worker', 'Spawn Worker…', 'Kill Worker…'],
      ['Run', 'Run Team…', 'Cancel Run'],
    ]) {
      await input.fill(`>Cadre: ${typed}`);
      await editor.quickPickRow(`Cadre: ${listed}`).waitFor();
      assert.equal(await editor.quickPickRow(`Cadre: ${unlisted}`).count(), 0);
    }
    await input.press('Escape');
  });

  it('says that there is nothing to do, as news and not as an error', async () => {
    await editor.runCommand('Cadre: Show Goal History…');
    await editor.toast('There is no goal yet.').locator('.codicon-info').waitFor();
  });

  it("adds the editor's rules to the file's", async () => {
    workspace.script({ rules: ['by-file', 'by-editor', 'allowed'].map((name) => ({ run: `touch ${name}` })) });
    await until(
      'the window to hold the folder',
      async () => (await cadre(workspace, 'spawn', 'w', 'rules')).code === 0,
    );
    await until('the allowed command', () => workspace.has('allowed'));
    assert.deepEqual([workspace.has('by-file'), workspace.has('by-editor')], [false, false]);
  });

  it('kills a worker with those under it after asking, and clears them from the tree', async () => {
    workspace.script({ hire: [spawn('junior', 'look around')] });
    await cadre(workspace, 'send', 'w', 'hire');
    await editor.rowSays('junior', 'Idle');
    await editor.runCommand('Cadre: Kill Worker…');
    await editor.pick('w');
    await editor.confirm('Kill');
    await editor.rowSays('junior', 'Ended');
    await editor.runCommand('Cadre: Clear Ended Workers');
    await until('the rows to go', async () => (await editor.treeRows()).length === 2);
  });

  it('completes a project and cancels an event from their rows, and shows the action log', async () => {
    await call(workspace, 'add_project', { name: 'Tidy up' });
    await call(workspace, 'schedule_event', { receiver: 'ea', payload: 'Wake up', cron: '0 9 1 1 *' });
    await editor.runFromRow(editor.treeRow('Tidy up'), 'Complete Project', () =>
      editor.treeRow('Tidy up').waitFor({ state: 'detached' }),
    );
    await editor.runFromRow(editor.treeRow('Wake up'), 'Cancel Event', () =>
      until('the rows to go', async () => (await editor.treeRows()).length === 2),
    );
    await call(workspace, 'log_justification', { action: 'tidied', justification: 'overdue' });
    await editor.runCommand('Cadre: Show Action Log');
    await editor.page.locator('.view-lines').getByText('overdue').waitFor();
  });

  it("asks before another agent ends the EA's conversation", async () => {
    await call(workspace, 'send_input', { name: 'ea', text: 'hello' });
    await call(workspace, 'await_answer');
    await configureBackend(workspace, 'other', workspace.backend);
    await editor.runCommand('Cadre: Choose Agent…');
    await editor.pick('other');
    const dialog = editor.page.getByRole('dialog').filter({ hasText: 'begins without the conversation' });
    await dialog.getByRole('button', { name: 'Cancel' }).click();
    await dialog.waitFor({ state: 'detached' });
    await editor.rowSays('EA', 'scripted');
  });

  it('tells of a scheduled run that fails', async () => {
    const agents = [{ name: 'tester', backend: { kind: 'process', command: 'false', input: 'none' } }];
    workspace.write('nightly.json', JSON.stringify({ agents, tasks: [{ id: 'test', description: 'Test.' }] }));
    await call(workspace, 'schedule_run', { file: 'nightly.json', delay_seconds: 1 });
    await editor.toast('The run of nightly has failed').getByRole('button', { name: 'Show' }).click();
    await editor.activeTab('Run: nightly').waitFor();
    await editor.runCommand('View: Close Editor');
    await editor.activeTab('Run: nightly').waitFor({ state: 'detached' });
  });

  it('tells of one that did not start, and leads to its file', async () => {
    const { id } = await call(workspace, 'schedule_run', {
      file: 'nightly.json',
      delay_seconds: 5,
      recurring_seconds: 5,
    });
    workspace.write('nightly.json', '{}');
    await editor.toast('A scheduled run of nightly.json did not start').getByRole('button', { name: 'Show' }).click();
    await editor.activeTab('nightly.json').waitFor();
    await call(workspace, 'cancel_event', { event_id: id });
    await editor.runCommand('View: Close Editor');
  });

  it("leads from the watchdog's report to its chat", async () => {
    workspace.script({ freeze: [{ waitFor: 'never' }] });
    workspace.configure({ watchdog: { backend: 'scripted' }, health: { idleWarning: 1, idleCritical: 2 } });
    await cadre(workspace, 'spawn', 'frozen', 'freeze');
    await editor.rowSays('frozen', 'Stuck');
    await editor.toast('Noted.').getByRole('button', { name: 'Open Chat' }).click();
    await chatOf(editor, 'watchdog');
    await editor.chat
      .getByText(/from Cadre/)
      .first()
      .waitFor();
  });

  it('shows a mistake in the settings file, and opens the file from there', async () => {
    workspace.configure({ limits: { maxDepth: 'deep' } });
    await editor.page
      .getByRole('tree', { name: 'Agents' })
      .getByText(/config.yaml:\d+: "limits.maxDepth" must be a number/)
      .click();
    await editor.activeTab('config.yaml').waitFor();
  });
});
