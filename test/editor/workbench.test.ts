import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, call, configureBackend, endCommands, serve } from '../support/cli';
import { spawn } from '../support/host';
import { allGone } from '../support/processes';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { answerCard, chatOf } from './driver/chat';
import { startEditor, type Editor } from './driver/editor';

describe('the workbench', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let editor: Editor;

  const state = (label: string, text: string) => editor.treeRow(label).getByText(text).waitFor();
  const toast = (text: string) => editor.page.locator('.notification-list-item').filter({ hasText: text });
  const inline = (label: string, action: string, outcome: () => Promise<unknown>) =>
    editor.runFromRow(editor.treeRow(label), action, outcome);

  before(async () => {
    workspace = createWorkspace({ permissions: { deny: ['touch by-file'] } });
    workspace.write('notes.txt', 'saved\n');
    const settings = {
      'cadre.permissions.allow': ['read *', 'echo *', 'touch *'],
      'cadre.permissions.deny': ['touch by-editor'],
    };
    editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home }, settings });
    await editor.runCommand('View: Show Cadre');
  });

  after(() => editor?.stop());

  it('starts no agent when the folder opens', async () => {
    await editor.page.locator('.sidebar').getByText('Tell your executive assistant').waitFor();
    await editor.page.locator('.statusbar').getByText('Cadre').waitFor();
    assert.deepEqual(workspace.log(), []);
  });

  it('spawns a worker from the palette, and stops it from its row', async () => {
    workspace.script({
      'the task': [{ call: 'update_agent_status', args: { status: 'Halfway' } }, { waitFor: 'never' }],
    });
    await editor.runCommand('Cadre: Spawn Worker…');
    await editor.page.locator('.quick-input-widget').getByText('Its name').waitFor();
    await editor.answer('w');
    await editor.pick('scripted');
    await editor.page.locator('.quick-input-widget').getByText('Its task').waitFor();
    await editor.answer('the task');
    await state('w', 'Halfway');
    await editor.page.locator('.statusbar').getByText('1 working').waitFor();
    await inline('w', 'Stop', () => state('w', 'Idle'));
  });

  it("adds the editor's rules to the file's", async () => {
    workspace.script({ rules: ['by-file', 'by-editor', 'allowed'].map((name) => ({ run: `touch ${name}` })) });
    await cadre(workspace, 'send', 'w', 'rules');
    await until('the allowed command', () => workspace.has('allowed'));
    assert.deepEqual([workspace.has('by-file'), workspace.has('by-editor')], [false, false]);
  });

  it("lets the user type into a command in the agent's terminal", async () => {
    workspace.script({ greet: [{ run: 'read -p "Name? " name; echo "Hello, $name"' }] });
    await cadre(workspace, 'send', 'w', 'greet');
    await state('w', 'read -p');
    await inline('w', 'Show Terminal', () =>
      until('the question', async () => /^Name\?/m.test(await editor.terminalText())),
    );
    await editor.page.locator('.terminal-wrapper.active .xterm').click();
    await editor.page.keyboard.type('Ada\n');
    await until('the greeting', () => workspace.tools('w').at(-1).result?.output.includes('Hello, Ada'));
  });

  it('notifies of a request whose chat is not on screen, and edits an unsaved buffer without losing it', async () => {
    await editor.openFile('notes.txt');
    await editor.page.keyboard.type('un');
    await editor.page.locator('.tab.dirty').waitFor();
    workspace.script({ improve: [{ read: 'notes.txt' }, { write: 'notes.txt', text: 'unsaved, improved\n' }] });
    await cadre(workspace, 'send', 'w', 'improve');
    await state('w', 'Needs permission');
    await toast('w: needs permission').getByRole('button', { name: 'Show' }).click();
    await chatOf(editor, 'w');
    await answerCard(editor.chat.getByRole('group', { name: 'Permission request' }), 'Allow once');
    await until('the file to be saved', () => workspace.read('notes.txt') === 'unsaved, improved\n');
    assert.equal(workspace.tools('w').find(({ tool }) => tool === 'Read notes.txt').result, 'unsaved\n');
  });

  it('ends the agents at a reload, brings the tree back, and resumes on a click', async () => {
    workspace.script({
      hire: [spawn('junior', 'hold on')],
      'hold on': [{ background: 'sleep 600' }, { waitFor: 'go' }],
    });
    await cadre(workspace, 'send', 'w', 'hire');
    await workspace.waiting('junior', 'go');
    await state('w', 'Waiting for workers');
    const pids = workspace.log().map((event) => event.background ?? event.pid);
    await editor.reload();
    await allGone(pids);
    await state('junior', 'Interrupted');
    assert.deepEqual(
      (await editor.treeRows()).map(({ level, label }) => `${level} ${label}`),
      ['1 project', '2 EA', '3 w', '4 junior'],
    );
    await editor.screenshot('workbench-interrupted');

    workspace.signal('go');
    await toast('closed with 1 agent at work').getByRole('button', { name: 'Resume' }).click();
    await until('the report', () => workspace.prompts('w').at(-1).startsWith('[Report from junior]'));
  });

  it('kills a worker with those under it after asking, and clears them from the tree', async () => {
    await editor.runCommand('Cadre: Kill Worker…');
    await editor.pick('w');
    await editor.confirm('Kill');
    await state('junior', 'Ended');
    await editor.runCommand('Cadre: Clear Ended Workers');
    await until('the rows to go', async () => (await editor.treeRows()).length === 2);
  });

  it('completes a project and cancels an event from their rows, and shows the action log', async () => {
    await call(workspace, 'add_project', { name: 'Tidy up' });
    await call(workspace, 'schedule_event', { receiver: 'ea', payload: 'Wake up', cron: '0 9 1 1 *' });
    await inline('Tidy up', 'Complete Project', () => editor.treeRow('Tidy up').waitFor({ state: 'detached' }));
    await inline('Wake up', 'Cancel Event', () =>
      until('the rows to go', async () => (await editor.treeRows()).length === 2),
    );
    await call(workspace, 'log_justification', { action: 'tidied', justification: 'overdue' });
    await editor.runCommand('Cadre: Show Action Log');
    await editor.page.locator('.view-lines').getByText('overdue').waitFor();
  });

  it('shows each EA with its own workers, and switches from its row', async () => {
    const { id } = await call(workspace, 'create_ea', { name: 'research' });
    await state('Default', 'active');
    await inline('research', 'Switch EA', () => state('research', 'active'));
    await cadre(workspace, 'spawn', 'reader', 'x');
    await editor.treeRow('reader').waitFor();
    assert.deepEqual(
      (await editor.treeRows()).map(({ level, label }) => `${level} ${label}`),
      ['1 project', '2 Default', '2 research', '3 reader'],
    );
    await editor.treeRow('research').click();
    await chatOf(editor, 'research');
    await call(workspace, 'delete_ea', { ea_id: id });
    await chatOf(editor, 'Executive assistant');
  });

  it('offers to sign in, and then delivers the message that was kept', async () => {
    await cadre(workspace, 'call', 'await_answer');
    await editor.runCommand('Cadre: New Conversation');
    await chatOf(editor, 'Executive assistant');
    workspace.signOut();
    await editor.say('still there?');
    await state('EA', 'Needs sign-in');
    await editor.screenshot('workbench-sign-in');
    await editor.chat.getByRole('button', { name: 'Sign In' }).click();
    await editor.pick('Sign in with a browser');
    await until('the message', () => workspace.prompts('ea').at(-1) === 'still there?');
  });

  it("asks before another agent ends the EA's conversation", async () => {
    await cadre(workspace, 'call', 'await_answer');
    await configureBackend(workspace, 'other', workspace.backend);
    await editor.runCommand('Cadre: Choose Agent…');
    await editor.pick('other');
    const dialog = editor.page.getByRole('dialog').filter({ hasText: 'begins without the conversation' });
    await dialog.getByRole('button', { name: 'Cancel' }).click();
    await dialog.waitFor({ state: 'detached' });
    await state('EA', 'scripted');
  });

  it('leads from the status bar to a rate limited worker, offers only the others to take over, and hands over', async () => {
    workspace.script({ overdo: [{ fail: '429 Rate limit reached. Try again in 2 hours.' }] });
    await cadre(workspace, 'spawn', 'eager', 'overdo');
    await editor.page.locator('.statusbar').getByText('1 rate limited').click();
    await chatOf(editor, 'eager');
    await editor.runFromMenu(editor.treeRow('eager'), 'Hand Over to Another Agent…');
    const offered = editor.page.locator('.quick-input-list');
    await offered.getByText('Built-in', { exact: true }).waitFor();
    assert.equal(await offered.getByText('scripted', { exact: true }).count(), 0);
    workspace.script({ overdo: [{ say: 'I have finished it.' }] });
    await editor.pick('other');
    await editor.chat.getByText('other takes over from scripted.').waitFor();
    await editor.chat.getByText('I have finished it.').waitFor();
    await editor.screenshot('workbench-hand-over');
    await call(workspace, 'kill_agent', { name: 'eager' });
  });

  it('tells of a scheduled run that fails', async () => {
    const agents = [{ name: 'tester', backend: { kind: 'process', command: 'false', input: 'none' } }];
    workspace.write('nightly.json', JSON.stringify({ agents, tasks: [{ id: 'test', description: 'Test.' }] }));
    await call(workspace, 'schedule_run', { file: 'nightly.json', delay_seconds: 1 });
    await toast('The run of nightly has failed').getByRole('button', { name: 'Show' }).click();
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
    await toast('A scheduled run of nightly.json did not start').getByRole('button', { name: 'Show' }).click();
    await editor.activeTab('nightly.json').waitFor();
    await call(workspace, 'cancel_event', { event_id: id });
    await editor.runCommand('View: Close Editor');
  });

  it("leads from the watchdog's report to its chat", async () => {
    workspace.script({ freeze: [{ waitFor: 'never' }] });
    workspace.configure({ watchdog: { backend: 'scripted' }, health: { idleWarning: 1, idleCritical: 2 } });
    await cadre(workspace, 'spawn', 'frozen', 'freeze');
    await state('frozen', 'Stuck');
    await toast('Noted.').getByRole('button', { name: 'Open Chat' }).click();
    await chatOf(editor, 'watchdog');
    await editor.chat
      .getByText(/from Cadre/)
      .first()
      .waitFor();
  });

  it('shows a mistake in the settings file, and opens the file from there', async () => {
    workspace.configure({ limits: { maxDepth: 'deep' } });
    await editor.page
      .locator('.sidebar')
      .getByText(/config.yaml:\d+: "limits.maxDepth" must be a number/)
      .click();
    await editor.activeTab('config.yaml').waitFor();
  });
});

describe('a workspace with several folders', function () {
  this.timeout(120_000);
  let editor: Editor;
  after(() => Promise.all([editor?.stop(), endCommands()]));

  it('gives each its own controller, as folders come and go and hosts change', async () => {
    const first = createWorkspace({}, 'first');
    const second = { ...first, folder: path.join(first.folder, '..', 'second') };
    fs.mkdirSync(second.folder);
    const file = path.join(first.stage, 'both.code-workspace');
    const list = (...members: Workspace[]) =>
      fs.writeFileSync(file, JSON.stringify({ folders: members.map(({ folder }) => ({ path: folder })) }));
    const shows = (expected: string) =>
      until(
        `the tree to show ${expected}`,
        async () => (await editor.treeRows()).map(({ label }) => label).join() === expected,
      );
    list(first);
    editor = await startEditor({ workspace: file, env: { CADRE_HOME: first.home } });
    await editor.runCommand('View: Show Cadre');
    await until('the window to hold the folder', async () => (await cadre(first, 'spawn', 'one', 'x')).code === 0);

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

describe('an untrusted workspace', function () {
  this.timeout(120_000);
  let editor: Editor;
  after(() => editor?.stop());

  it('explains itself and runs nothing until it is trusted', async () => {
    const workspace = createWorkspace();
    const settings = { 'security.workspace.trust.enabled': true, 'security.workspace.trust.startupPrompt': 'never' };
    editor = await startEditor({ workspace: workspace.folder, env: { CADRE_HOME: workspace.home }, settings });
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
