import assert from 'node:assert/strict';
import path from 'node:path';
import { cadre, call } from '../support/cli';
import { spawn } from '../support/host';
import { allGone } from '../support/processes';
import { startSlack, TOKENS, type SlackServer } from '../support/slack-server';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { answerCard } from './driver/chat';
import { startEditor, type Editor } from './driver/editor';

const OWNER = 'UOWNER001';

describe('the team outside the window', function () {
  this.timeout(240_000);
  let workspace: Workspace;
  let slack: SlackServer;
  let editor: Editor;

  const open = (more = {}) =>
    startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home, ...slack.address }, ...more });
  const toast = (text: string) => editor.page.locator('.notification-list-item').filter({ hasText: text });
  const dialog = () => editor.page.locator('.monaco-dialog-box');
  const inBackground = () => editor.page.locator('.statusbar').getByText('In background');
  const waits = (signal: string) => workspace.log().filter(({ waitsFor }) => waitsFor === signal);
  async function step(number: number, text: string) {
    await editor.page.locator('.quick-input-title').getByText(`(${number}/4)`).waitFor();
    if (number === 4) await editor.screenshot('slack-setup');
    await editor.answer(text);
  }

  before(async () => {
    slack = await startSlack();
    workspace = createWorkspace({ backends: { parrot: { kind: 'builtin', model: 'vscode/aviary/parrot' } } });
    const extensions = [path.join(__dirname, 'chat-tools-extension')];
    editor = await open({ extensions, settings: { 'cadre.permissions.allow': ['echo *'] } });
    await editor.runCommand('View: Show Cadre');
  });

  after(async () => {
    await editor?.stop();
    await cadre(workspace, 'serve', '--stop');
    await slack.close();
  });

  it("offers Cadre's tools to the editor's own chat", async () => {
    await editor.runCommand('Test: List EAs by Chat Tool');
    const text = await until('the result', () => workspace.has('chat-tools.json') && workspace.read('chat-tools.json'));
    const { tools, result } = JSON.parse(text);
    assert.ok(tools.includes('mcp_cadre_spawn_agent') && !tools.includes('mcp_cadre_answer_request'), tools.join());
    assert.equal(JSON.parse(result).eas[0].name, 'Default');
  });

  it('sets Slack up, and answers there', async () => {
    await editor.runCommand('Cadre: Set Up Slack…');
    await editor.pick('I have the tokens');
    await step(2, TOKENS.bot);
    await step(3, TOKENS.app);
    await step(4, OWNER);
    await toast('Slack is set up. Write to Cadre in "Example"').waitFor();
    assert.deepEqual(await slack.thread((await slack.write(OWNER, 'hello')).ts, 1), ['Noted.']);
    await editor.runCommand('Notifications: Clear All Notifications');
  });

  it('moves to the background in mid-task, after naming who depends on the window', async () => {
    workspace.script({
      'ship it': [spawn('builder', 'build the thing'), { say: 'Delegated.' }],
      'build the thing': [
        { waitFor: 'moved' },
        { run: 'echo compiled-$((6 * 7))' },
        { run: 'touch tested' },
        { waitFor: 'closed' },
        { run: 'touch shipped' },
        { say: 'SHIPPED' },
      ],
      SHIPPED: [{ say: 'It has shipped.' }],
    });
    await call(workspace, 'add_chat_agent', { name: 'polly', backend: 'parrot' });
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('ship it');
    const { pid } = await workspace.waiting('builder', 'moved');
    await editor.runCommand('Cadre: Keep Running in Background');
    await dialog().getByText("polly: the editor's model vscode/aviary/parrot").waitFor();
    await dialog()
      .getByText(/resumed with their conversations: .*builder/)
      .waitFor();
    await editor.screenshot('background-question');
    await dialog().getByRole('button', { name: 'Move' }).click();
    await inBackground().waitFor();
    await allGone([pid]);
    await until('the builder to be resumed', () => waits('moved').length === 2);
    await editor.treeRow('project').getByText('in background').waitFor();
    await editor.screenshot('background-moved');
  });

  it("keeps the window's inbox, terminals and dashboard working, with its settings", async () => {
    await editor.runCommand('Notifications: Clear All Notifications');
    workspace.script({ 'build the thing': [{ say: 'Begun a third time.' }] });
    workspace.signal('moved');
    await editor.treeRow('builder').getByText('Needs permission').waitFor();
    await editor.chat.getByText('touch tested').first().waitFor();
    await answerCard(editor.chat.getByRole('group', { name: 'Permission request' }), 'Allow once');
    await workspace.waiting('builder', 'closed');
    await editor.runCommand('Cadre: Show Terminal');
    await editor.pick('builder');
    await until('the output', async () => (await editor.terminalText()).includes('compiled-42'));
    await editor.runCommand('View: Close All Editors');
    await editor.runCommand('Cadre: Open Dashboard');
    await editor.chat.getByText('build the thing').first().waitFor();
    await editor.screenshot('background-attached');
  });

  it('finishes the task after the window has closed, with an approval from Slack, and shows it in a new window', async () => {
    await editor.closeWindow();
    await editor.stop();
    workspace.signal('closed');
    await slack.click(OWNER, await slack.card('touch shipped'), 'Allow once');
    assert.equal((await call(workspace, 'await_answer')).output, 'It has shipped.');
    assert.ok(workspace.has('shipped'));

    editor = await open({ settings: { 'cadre.slack.allowedUsers': [OWNER] } });
    await editor.runCommand('View: Show Cadre');
    await editor.treeRow('builder').getByText('Idle').waitFor();
    await editor.runCommand('Cadre: Open Chat');
    await editor.chat.getByText('It has shipped.').waitFor();
    await inBackground().waitFor();
    await editor.screenshot('background-new-window');
  });

  it('disconnects the background controller from Slack', async () => {
    await slack.thread((await slack.write(OWNER, 'good morning')).ts, 1);
    await editor.runCommand('Cadre: Disconnect Slack');
    await until('the connection to end', () => slack.open().length === 0);
    await editor.page.locator('.statusbar').getByText('Slack is disconnected').waitFor();
    await editor.runCommand('Notifications: Clear All Notifications');
  });

  it('stops the background controller, and goes on with its work in the window', async () => {
    workspace.script({ 'one more': [{ waitFor: 'back' }, { say: 'Done in the window.' }] });
    await editor.say('one more');
    const { pid } = await workspace.waiting('ea', 'back');
    await editor.runCommand('Cadre: Stop Background Controller');
    await dialog().getByText('1 agent is at work').waitFor();
    await editor.screenshot('background-stop');
    await dialog().getByRole('button', { name: 'Go On in This Window' }).click();
    await editor.page.locator('.statusbar').getByText('now end with the window').waitFor();
    await inBackground().waitFor({ state: 'hidden' });
    await allGone([pid]);
    workspace.signal('back');
    await editor.chat.getByText('Done in the window.').waitFor();
    assert.match((await cadre(workspace, 'serve', '--stop')).stderr, /held by a VS Code window/);
  });
});
