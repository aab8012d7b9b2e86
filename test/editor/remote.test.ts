import assert from 'node:assert/strict';
import { call } from '../support/cli';
import { withCluster } from '../support/cluster';
import { until } from '../support/until';
import { folderHeld, startEditor, type Editor } from './driver/editor';

describe('runners, in the editor', function () {
  this.timeout(240_000);
  const shared = withCluster();
  let editor: Editor;
  after(() => editor?.stop());

  it("names a worker's runner in its row, and lists the runners in the dashboard", async () => {
    const { cluster } = shared;
    const repository = cluster.repository(
      {},
      { agent: { default: 'scripted', runOn: 'remote' }, landing: { land: 'auto' } },
    );
    cluster.model.script({ 'Write the notes.': [{ write: 'notes.txt', text: 'Notes.\n' }, { waitFor: 'go' }] });
    editor = await startEditor({ workspace: repository.folder, env: { CADRE_HOME: repository.home } });
    await folderHeld(repository);
    await editor.runCommand('View: Show Cadre');
    await editor.runCommand('Cadre: Open Dashboard');
    const dashboard = editor.page
      .locator('iframe.webview[src*="extensionId=cadre.cadre"]')
      .contentFrame()
      .frameLocator('#active-frame');
    const runners = dashboard.getByRole('region', { name: 'Runners', exact: true });

    await call(repository, 'spawn_agent', { name: 'writer', task: 'Write the notes.' });
    await editor.rowSays('writer', 'Waiting for a runner');
    await runners.getByText('No runner is connected').waitFor();
    await editor.screenshot('runners-none');

    await cluster.addRunner('build-1', { slots: 4 });
    await editor.rowSays('writer', 'scripted on build-1');
    await cluster.addRunner('build-2', { slots: 2 });
    await runners.getByText('1 of 4 in use').waitFor();
    await runners.getByText('build-2').waitFor();
    await editor.screenshot('runners');

    cluster.model.signal('go');
    await until('its change to land', () => repository.has('notes.txt'));
    assert.equal(repository.read('notes.txt'), 'Notes.\n');
  });
});
