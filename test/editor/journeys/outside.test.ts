import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, call, serve } from '../../support/cli';
import { spawn } from '../../support/host';
import { allGone } from '../../support/processes';
import { until } from '../../support/until';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { journeys, openFolder } from '../driver/journey';

journeys('other clients and hosts', () => {
  let workspace: Workspace;
  beforeEach(() => {
    workspace = createWorkspace({ backends: { parrot: { kind: 'builtin', model: 'vscode/aviary/parrot' } } });
  });
  afterEach(() => cadre(workspace, 'serve', '--stop'));

  it("offers Cadre's tools to the editor's own chat", async () => {
    const editor = await openFolder(workspace);
    await editor.runCommand('Test: List EAs by Chat Tool');
    const text = await until('the result', () => workspace.has('chat-tools.json') && workspace.read('chat-tools.json'));
    const { tools, result } = JSON.parse(text);
    assert.ok(tools.includes('mcp_cadre_spawn_agent') && !tools.includes('mcp_cadre_answer_request'), tools.join());
    assert.equal(JSON.parse(result).eas[0].name, 'Default');
  });

  it('moves to the background in mid-task, after naming who depends on the window, and outlasts the window', async () => {
    const editor = await openFolder(workspace);
    const dialog = editor.page.locator('.monaco-dialog-box');
    const inBackground = editor.page.locator('.statusbar').getByText('In background');
    await editor.runCommand('View: Show Cadre');
    workspace.script({
      'ship it': [spawn('builder', 'build the thing'), { say: 'Delegated.' }],
      'build the thing': [{ waitFor: 'moved' }, { say: 'SHIPPED' }],
      SHIPPED: [{ say: 'It has shipped.' }],
    });
    await call(workspace, 'add_chat_agent', { name: 'polly', backend: 'parrot' });
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('ship it');
    const { pid } = await workspace.waiting('builder', 'moved');
    await editor.runCommand('Cadre: Keep Running in Background');
    await dialog.getByText("polly: the editor's model vscode/aviary/parrot").waitFor();
    await dialog.getByText(/resumed with their conversations: .*builder/).waitFor();
    await editor.screenshot('background-question');
    await dialog.getByRole('button', { name: 'Move' }).click();
    await inBackground.waitFor();
    await allGone([pid]);
    await until(
      'the builder to be resumed',
      () => workspace.log('builder').filter(({ waitsFor }) => waitsFor).length === 2,
    );
    await editor.treeRow('project').getByText('in background').waitFor();
    await editor.screenshot('background-moved');

    await editor.closeWindow();
    workspace.signal('moved');
    assert.equal((await call(workspace, 'await_answer')).output, 'It has shipped.');
  });

  it('stops the background controller, and goes on with its work in the window', async () => {
    assert.equal((await cadre(workspace, 'serve', '--detach')).code, 0);
    const editor = await openFolder(workspace);
    const dialog = editor.page.locator('.monaco-dialog-box');
    const inBackground = editor.page.locator('.statusbar').getByText('In background');
    await inBackground.waitFor();
    await editor.runCommand('Cadre: Open Chat');
    workspace.script({ 'one more': [{ waitFor: 'back' }, { say: 'Done in the window.' }] });
    await editor.say('one more');
    const { pid } = await workspace.waiting('ea', 'back');
    await editor.runCommand('Cadre: Stop Background Controller');
    await dialog.getByText('1 agent is at work').waitFor();
    await editor.screenshot('background-stop');
    await dialog.getByRole('button', { name: 'Go On in This Window' }).click();
    await editor.page.locator('.statusbar').getByText('now end with the window').waitFor();
    await inBackground.waitFor({ state: 'hidden' });
    await allGone([pid]);
    workspace.signal('back');
    await editor.chat.getByText('Done in the window.').waitFor();
    assert.match((await cadre(workspace, 'serve', '--stop')).stderr, /held by a VS Code window/);
  });

  it('gives each of several folders its own controller, as folders come and go and hosts change', async () => {
    const first = createWorkspace({}, 'first');
    const second = { ...first, folder: path.join(first.folder, '..', 'second') };
    fs.mkdirSync(second.folder);
    const file = path.join(first.stage, 'both.code-workspace');
    const list = (...members: Workspace[]) =>
      fs.writeFileSync(file, JSON.stringify({ folders: members.map(({ folder }) => ({ path: folder })) }));
    list(first);
    const editor = await openFolder(first, { workspace: file });
    const shows = (expected: string) =>
      until(
        `the tree to show ${expected}`,
        async () => (await editor.treeRows()).map(({ label }) => label).join() === expected,
      );
    await editor.runCommand('View: Show Cadre');
    await cadre(first, 'spawn', 'one', 'x');

    const server = await serve(second);
    await cadre(second, 'spawn', 'two', 'x');
    list(first, second);
    await shows('first,EA,one,second,EA,two');

    server.child.kill('SIGTERM');
    await server.done;
    await until('the window to take over', async () => (await cadre(second, 'spawn', 'three', 'x')).code === 0);
    await shows('first,EA,one,second,EA,two,three');
    const { pid } = await until('three to start', () => first.log('three')[0]);

    list(first);
    await shows('first,EA,one');
    await allGone([pid]);
    await serve(second);
    assert.equal((await cadre(first, 'send', 'one', 'still here')).code, 0);
  });
});
