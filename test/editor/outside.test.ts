import assert from 'node:assert/strict';
import { cadre, call } from '../support/cli';
import { spawn } from '../support/host';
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
  const inBackground = () => editor.page.locator('.statusbar').getByText('In background');
  const waits = (signal: string) => workspace.log().filter(({ waitsFor }) => waitsFor === signal);
  async function step(number: number, text: string) {
    await editor.page.locator('.quick-input-title').getByText(`(${number}/4)`).waitFor();
    if (number === 4) await editor.screenshot('slack-setup');
    await editor.answer(text);
  }

  before(async () => {
    slack = await startSlack();
    workspace = createWorkspace();
    editor = await open({ settings: { 'cadre.permissions.allow': ['echo *'] } });
    await editor.runCommand('View: Show Cadre');
  });

  after(async () => {
    await editor?.stop();
    await cadre(workspace, 'serve', '--stop');
    await slack.close();
  });

  it('sets Slack up, and answers there', async () => {
    await editor.runCommand('Cadre: Set Up Slack…');
    await editor.pick('I have the tokens');
    await step(2, TOKENS.bot);
    await step(3, TOKENS.app);
    await step(4, OWNER);
    await editor.toast('Slack is set up. Write to Cadre in "Example"').waitFor();
    assert.deepEqual(await slack.thread((await slack.write(OWNER, 'hello')).ts, 1), ['Noted.']);
    await editor.runCommand('Notifications: Clear All Notifications');
  });

  it("keeps the window's inbox, terminals and dashboard working in the background, with its settings", async () => {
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
    await editor.runCommand('Cadre: Open Chat');
    await editor.say('ship it');
    await workspace.waiting('builder', 'moved');
    await editor.runCommand('Cadre: Keep Running in Background');
    await editor.page.getByRole('dialog').getByRole('button', { name: 'Move' }).click();
    await inBackground().waitFor();
    await until('the builder to be resumed', () => waits('moved').length === 2);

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
});
