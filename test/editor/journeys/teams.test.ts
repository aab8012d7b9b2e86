import { starterTeam } from '../../../src/vscode/team/starter';
import { createWorkspace } from '../../support/workspace';
import { journeys, openFolder } from '../driver/journey';

journeys('a team file', () => {
  it("runs the starter for a machine with no agent from the Explorer's menu", async () => {
    const workspace = createWorkspace();
    workspace.write('.cadre/teams/plain.yaml', starterTeam('plain', []));
    const editor = await openFolder(workspace);
    await editor.openFile('plain.yaml');
    await editor.page.locator('.codelens-decoration').getByText('Run').waitFor();

    await editor.runFromMenu(editor.treeRow('plain.yaml'), 'Run Team…');
    await editor.chat.getByRole('option', { name: 'commits, Completed' }).waitFor();
  });

  it('runs what was only planned, asking which plan is meant once it has been edited', async () => {
    const workspace = createWorkspace();
    workspace.write('.cadre/teams/goal.yaml', 'goal: Tidy up.\nagents: [{ name: a, backend: scripted }]\n');
    workspace.script({ 'Plan the tasks': [{ say: '[{"id": "first", "description": "Start.", "assignee": "a"}]' }] });
    const editor = await openFolder(workspace);
    const view = editor.chat;
    await editor.runCommand('Cadre: Plan Team Without Running…');
    await editor.pick('goal.yaml');
    await view.getByRole('button', { name: 'Open Plan' }).click();
    await editor.activeTab('goal.plan.yaml').waitFor();
    await editor.page.locator('.editor-group-container.active .view-lines').click();
    await editor.page.keyboard.press('Control+End');
    await editor.page.keyboard.insertText('  - { id: added, description: Finish. }');
    await editor.page.locator('.tab.dirty').waitFor();
    await view.getByRole('button', { name: 'Run', exact: true }).click();
    await editor.confirm('Run the Edited Plan');
    await view.getByRole('option', { name: 'added, Completed' }).waitFor();

    await editor.runCommand('Cadre: Run Plan');
    await editor.consent(editor.quickPickRow('goal'));
    await view.getByRole('option', { name: 'added, Completed' }).waitFor({ state: 'detached' });
    await view.getByRole('option', { name: 'first, Completed' }).waitFor();
  });
});
