import assert from 'node:assert/strict';
import fs from 'node:fs';
import { cadre } from '../../support/cli';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { journeys, openWindow } from '../driver/journey';

journeys('the first run', () => {
  it('explains itself in an untrusted workspace, and runs nothing until that is trusted', async () => {
    const workspace = createWorkspace();
    const settings = { 'security.workspace.trust.enabled': true, 'security.workspace.trust.startupPrompt': 'never' };
    const editor = await openWindow({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home }, settings });
    await editor.runCommand('View: Show Cadre');
    await editor.runCommand('Cadre: Open Chat');
    await editor.page.locator('.notification-list-item').getByText('runs nothing until you trust').waitFor();
    assert.deepEqual(fs.readdirSync(workspace.home), ['config.yaml']);

    await editor.page.locator('.sidebar').getByRole('button', { name: 'Manage Workspace Trust' }).click();
    await editor.page
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await until(
      'the window to hold the folder',
      async () => (await cadre(workspace, 'send', 'ea', 'hello')).code === 0,
    );
  });
});
