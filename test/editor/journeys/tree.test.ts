import assert from 'node:assert/strict';
import { cadre, call } from '../../support/cli';
import { spawn } from '../../support/host';
import { allGone } from '../../support/processes';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { chatOf } from '../driver/chat';
import { journeys, openFolder } from '../driver/journey';

journeys('the tree of agents', () => {
  it('starts no agent when the folder opens, spawns a worker from the palette, and stops it from its row', async () => {
    const workspace = createWorkspace();
    const editor = await openFolder(workspace);
    await editor.runCommand('View: Show Cadre');
    await editor.page.locator('.sidebar').getByText('Tell your executive assistant').waitFor();
    await editor.page.locator('.statusbar').getByText('Cadre').waitFor();
    assert.deepEqual(workspace.log(), []);

    workspace.script({
      'the task': [{ call: 'update_agent_status', args: { status: 'Halfway' } }, { waitFor: 'never' }],
    });
    await editor.runCommand('Cadre: Spawn Worker…');
    await editor.answerTo('Its name', 'w');
    await editor.pick('scripted');
    await editor.answerTo('Its task', 'the task');
    await editor.rowSays('w', 'Halfway');
    await editor.page.locator('.statusbar').getByText('1 working').waitFor();
    await editor.runFromRow(editor.treeRow('w'), 'Stop', () => editor.rowSays('w', 'Idle'));
  });

  it('shows each EA with its own workers, and switches from its row', async () => {
    const workspace = createWorkspace();
    const editor = await openFolder(workspace);
    await editor.runCommand('View: Show Cadre');
    const { id } = await call(workspace, 'create_ea', { name: 'research' });
    await editor.rowSays('Default', 'active');
    await editor.runFromRow(editor.treeRow('research'), 'Switch EA', () => editor.rowSays('research', 'active'));
    await cadre(workspace, 'spawn', 'reader', 'x');
    await editor.treeRow('reader').waitFor();
    assert.deepEqual(await editor.outline(), ['1 project', '2 Default', '2 research', '3 reader']);
    await editor.openRow(editor.treeRow('research'), () => chatOf(editor, 'research'));
    await call(workspace, 'delete_ea', { ea_id: id });
    await chatOf(editor, 'Executive assistant');
  });

  it('ends the agents at a reload, brings the tree back, and resumes on a click', async () => {
    const workspace = createWorkspace();
    const editor = await openFolder(workspace);
    await editor.runCommand('View: Show Cadre');
    workspace.script({
      hire: [spawn('junior', 'hold on')],
      'hold on': [{ background: 'sleep 600' }, { waitFor: 'go' }],
    });
    await cadre(workspace, 'spawn', 'w', 'hire');
    await workspace.waiting('junior', 'go');
    await editor.rowSays('w', 'Waiting for workers');
    const pids = workspace.log().map((event) => event.background ?? event.pid);
    await editor.reload();
    await allGone(pids);
    await editor.rowSays('junior', 'Interrupted');
    assert.deepEqual(await editor.outline(), ['1 project', '2 EA', '3 w', '4 junior']);
    await editor.screenshot('workbench-interrupted');

    workspace.signal('go');
    await editor.toast('closed with 1 agent at work').getByRole('button', { name: 'Resume' }).click();
    await until('the report', () => workspace.prompts('w').at(-1).startsWith('[Report from junior]'));
  });
});
