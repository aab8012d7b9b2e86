import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { says, type calls, type startModel } from '../../support/builtin-model';
import { until } from '../../support/until';
import type { Workspace } from '../../support/workspace';
import { chatState } from './chat';
import type { Editor } from './editor';

const FAULT = { file: 'src/words.js', right: '.toLowerCase()', wrong: '.toUpperCase()' };

interface Scene {
  /** Its open chat is with the built-in agent. */
  editor: Editor;
  /** It holds the example project. */
  workspace: Workspace;
  model: Awaited<ReturnType<typeof startModel>>;
}

/** Breaks a test, and has the built-in agent mend it with calls that are written by `call`. */
export async function fixTheTest({ editor, workspace, model }: Scene, call: typeof calls, mark: string) {
  const testsPass = () => spawnSync(process.execPath, ['--test'], { cwd: workspace.folder }).status === 0;
  workspace.write(FAULT.file, workspace.read(FAULT.file).replace(FAULT.right, FAULT.wrong));
  assert.equal(testsPass(), false);
  const edit = { path: path.join(workspace.folder, FAULT.file), old_str: FAULT.wrong, new_str: FAULT.right };
  model.script(
    call('execute_bash', { command: 'npm test' }),
    call('str_replace_editor', { command: 'str_replace', ...edit }),
    call('execute_bash', { command: `npm test && echo ${mark}-$((6 * 7))` }),
    says(`The test passes again (${mark}).`),
  );
  await editor.say('Fix the failing test.');
  await editor.chat.getByText(`The test passes again (${mark}).`).first().waitFor();
  await chatState(editor, 'Idle');
  assert.equal(testsPass(), true);
  assert.match(model.last(), /fail [1-9].*fail 0/);
  await editor.runCommand('Cadre: Show Terminal');
  await editor.pick('Executive assistant');
  await until('the command in the terminal', async () => (await editor.terminalText()).includes(`${mark}-42`));
  await editor.screenshot(`builtin-${mark}`);
}
