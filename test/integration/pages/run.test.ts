import assert from 'node:assert/strict';
import { assertAccessible } from '../../editor/accessibility';
import { answerCard } from '../../editor/driver/chat';
import { chatIn } from './harness/chat';
import { nextRequest } from './harness/editor-api';
import { FINISH, SET_VERSION } from './harness/release';
import { withRunView } from './harness/run-view';

describe('the run view', () => {
  const { view, release, task, button, sheet, phase } = withRunView();

  it("shows the graph as the team works, and a task's output as text", async () => {
    await release({ waitFor: 'never' });
    for (const name of ['build, Completed', 'notes, Running', 'test, Failed', 'publish, Failed'])
      await task(name).waitFor();
    await task('build, Completed').click();
    await view.page.getByRole('region', { name: 'Task build' }).getByText('built <b>3</b> bundles').waitFor();
    await view.tab.screenshot('run');
    await view.page.getByRole('link', { name: 'Open in Editor' }).click();
    const output = 'cadre-output:/build (Output)#1';
    assert.deepEqual(await nextRequest(), { command: 'vscode.open', args: [output, { viewColumn: 'beside' }] });
  });

  it('reaches a failed task by keyboard, and retries it with what it took down', async () => {
    await release({ waitFor: 'drafted' });
    await task('test, Failed').click();
    await view.page.keyboard.press('Home');
    await view.page.getByRole('region', { name: 'Task build' }).waitFor();
    await view.page.keyboard.press('ArrowDown');
    await view.page.getByRole('region', { name: /Task (notes|test)/ }).waitFor();
    await task('test, Failed').click();
    await view.page.getByRole('region', { name: 'Task test' }).getByText('2 tests failed').waitFor();
    await assertAccessible(view.page);
    view.workspace.write('fixed', '');
    await view.page.keyboard.press('Tab');
    await view.page.getByRole('region', { name: 'Task test' }).and(view.page.locator(':focus')).waitFor();
    for (const key of ['Tab', 'Tab', 'Enter']) await view.page.keyboard.press(key);
    await task('test, Completed').waitFor();
    view.workspace.signal('drafted');
    await task('publish, Completed').waitFor();
  });

  it('leads to a member that needs permission', async () => {
    view.workspace.write('fixed', '');
    await release({ run: 'touch notes.md' }, ...FINISH);
    await task('notes, Needs you').click();
    await view.page.getByRole('region', { name: 'Task notes' }).getByText('Needs you').waitFor();
    await phase('Needs you');
    await view.tab.screenshot('run-waiting');
    await view.page.getByRole('alert').filter({ hasText: 'writer: needs permission' }).getByRole('button').click();
    const { key } = view.cadre.agent('writer');
    assert.deepEqual(await nextRequest(), { openChat: key });
    await answerCard(chatIn(await view.cadre.openChat(key)).card('writer'), 'Allow once');
    await task('publish, Completed').waitFor();
    await phase('Completed');
  });

  it('follows the shared memory, and asks the editor to add, edit and delete an entry', async () => {
    const entry = (key: string) => view.page.getByRole('group', { name: key, exact: true });
    await release(SET_VERSION, ...FINISH);
    await sheet('Memory');
    await entry('version').getByText('writer').waitFor();
    await button('Add Entry…').click();
    assert.deepEqual(await nextRequest(), { inputBox: 'Its key' });
    await entry('version').getByRole('button', { name: 'Edit' }).click();
    assert.deepEqual(await nextRequest(), { showDocument: 'cadre-memory:/version' });
    await view.cadre.call('memory_set', { run_id: view.run, key: 'version', value: '2.1.0-rc' });
    await entry('version').getByText('2.1.0-rc').waitFor();
    await entry('version').getByRole('button', { name: 'Delete' }).click();
    assert.deepEqual(await nextRequest(), { warning: 'Delete "version" from the shared memory?' });
  });
});
