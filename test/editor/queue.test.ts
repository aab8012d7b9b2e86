import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, endCommands } from '../support/cli';
import { createRepository, teamOf } from '../support/repository';
import { folderHeld, startEditor, type Editor } from './driver/editor';
import { row, showChanges } from './driver/review';

describe('the merge queue in the editor', function () {
  this.timeout(180_000);
  let editor: Editor;

  after(() => Promise.all([editor?.stop(), endCommands()]));

  it("shows each change's place and the running test's output, and cancels that test", async () => {
    const script =
      '[ ! -e hangs ] || { echo "test 1 of 9"; until [ -e "$1" ]; do sleep 0.1; done; echo "test 2 of 9"; sleep 600; }';
    const repository = createRepository({ 'test.sh': script });
    const next = path.join(repository.stage, 'next');
    repository.configure({ permissions: { default: 'auto-approve' }, landing: { verify: `sh test.sh ${next}` } });
    editor = await startEditor({ workspace: repository.folder, env: { CADRE_HOME: repository.home } });
    await showChanges(editor);
    await folderHeld(repository);
    const waitFor = `until [ -e ${next}.late ]; do sleep 0.1; done`;
    const team = teamOf({ hangs: 'touch hangs', late: `${waitFor}; touch late` });
    const { run_id } = await call(repository, 'run_team', { team });
    await editor.page.locator('.pane-header').getByText('test 1 of 9').waitFor();
    fs.writeFileSync(`${next}.late`, '');
    await row(editor, /^Change of hangs .*Verifying/).waitFor();
    await row(editor, /^Change of late .*Number 1 in the queue/).waitFor();

    const test = row(editor, /^Running sh test\.sh/);
    await test.click();
    fs.writeFileSync(next, '');
    await editor.page.locator('.panel .view-lines').getByText('test 2 of 9').waitFor();
    await test.hover();
    await editor.screenshot('merge-queue');
    await test.getByRole('button', { name: 'Cancel the Running Test' }).click();
    const { tasks } = await call(repository, 'await_run', { run_id });
    assert.deepEqual(
      tasks.map(({ landing }) => landing),
      ['stopped', 'landed'],
    );
  });
});
