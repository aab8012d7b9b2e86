import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { calls, refuses, says, startModel } from '../../support/builtin-model';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { promptFocused } from '../driver/chat';
import type { Editor } from '../driver/editor';
import { fixTheTest } from '../driver/fix-the-test';
import { journeys, openFolder } from '../driver/journey';

const SETTINGS = { agent: { default: 'builtin' }, permissions: { default: 'auto-approve' } };

const shown = (editor: Editor, text: string | RegExp) => editor.chat.getByText(text).first().waitFor();

async function openChat(workspace: Workspace): Promise<Editor> {
  const editor = await openFolder(workspace);
  await editor.runCommand('Cadre: Open Chat');
  // The chat takes the keyboard as it loads, which would close a quick pick.
  await promptFocused(editor);
  return editor;
}

journeys('the built-in agent', () => {
  let model: Awaited<ReturnType<typeof startModel>>;
  beforeEach(async () => (model = await startModel()));
  afterEach(() => model.stop());

  it('leads from no model through a refused key to an answer, with one button each', async () => {
    const editor = await openChat(createWorkspace(SETTINGS));
    model.script(refuses(401, 'Invalid API Key'), says('Here at last.'));
    await editor.say('Are you there?');
    await shown(editor, /has no model/);
    await editor.chat.getByRole('button', { name: 'Choose' }).click();
    await editor.page.locator('.quick-input-list').getByText('Anthropic…').waitFor();
    await editor.screenshot('builtin-choose-model');
    await editor.pick('OpenAI-compatible server…');
    await editor.answerTo('address', `${model.url}/v1`);
    await editor.answerTo('API key for', '');
    await editor.pick('tiny');

    await shown(editor, /wants a valid API key/);
    await editor.chat.getByRole('button', { name: 'Set API Key' }).click();
    await editor.answerTo('API key for', 'dummy');
    await shown(editor, 'Here at last.');
    assert.deepEqual(
      model.requests.map(({ headers }) => headers.authorization),
      [undefined, 'Bearer dummy'],
    );
    await editor.screenshot('builtin-first-answer');
  });

  it('fixes a failing test by native calls, in a terminal that the user sees', async () => {
    const builtin = { model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` } };
    const workspace = createWorkspace({ ...SETTINGS, builtin });
    fs.cpSync(path.resolve(__dirname, '../../../examples/project'), workspace.folder, { recursive: true });
    await fixTheTest({ editor: await openChat(workspace), workspace, model }, calls, 'native');
  });

  it('runs on a model that another extension offers', async () => {
    const editor = await openChat(createWorkspace(SETTINGS));
    await editor.runCommand('Cadre: Choose Model…');
    await editor.pick('Parrot');
    await editor.page.locator('.statusbar').getByText('vscode/aviary/parrot').waitFor();
    await editor.say('Count the crackers.');
    await shown(editor, /The parrot heard:.*42 crackers/s);
    await editor.screenshot('builtin-editor-model');
  });
});
