import { cadre } from '../../support/cli';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { journeys, openFolder } from '../driver/journey';

journeys('the integrated terminal', () => {
  it("lets the user type into a command in the agent's terminal", async () => {
    const workspace = createWorkspace();
    const editor = await openFolder(workspace, { settings: { 'cadre.permissions.allow': ['read *', 'echo *'] } });
    await editor.runCommand('View: Show Cadre');
    workspace.script({ greet: [{ run: 'read -p "Name? " name; echo "Hello, $name"' }] });
    await cadre(workspace, 'spawn', 'w', 'greet');
    await editor.rowSays('w', 'read -p');
    await editor.runFromRow(editor.treeRow('w'), 'Show Terminal', () =>
      until('the question', async () => /^Name\?/m.test(await editor.terminalText())),
    );
    await editor.page.locator('.terminal-wrapper.active .xterm').click();
    await editor.page.keyboard.type('Ada\n');
    await until('the greeting', () => workspace.tools('w').at(-1)?.result?.output.includes('Hello, Ada'));
  });
});
