import assert from 'node:assert/strict';
import { says, startModel } from '../support/builtin-model';
import { createWorkspace } from '../support/workspace';
import { promptFocused, startChat } from './driver/chat';
import type { Editor } from './driver/editor';

describe('the built-in agent, chosen by its model', function () {
  this.timeout(120_000);
  let model: Awaited<ReturnType<typeof startModel>>;
  let editor: Editor;

  async function chooseModel(key: string, id: string) {
    await promptFocused(editor);
    await editor.runCommand('Cadre: Choose Model…');
    await editor.pick('OpenAI-compatible server…');
    await editor.answerTo('address', `${model.url}/v1`);
    await editor.answerTo('API key for', key);
    await editor.pick('Another model…');
    await editor.answerTo("The model's id", id);
    await editor.page.locator('.statusbar').getByText(`openai-compatible/${id}`).waitFor();
  }

  async function ask(question: string) {
    model.script(says(`An answer to "${question}"`));
    await editor.say(question);
    await editor.chat.getByText(`An answer to "${question}"`).waitFor();
    const { headers, body } = model.requests.at(-1);
    return [headers.authorization, JSON.parse(body).model];
  }

  before(async () => {
    model = await startModel();
    editor = await startChat(createWorkspace());
  });
  after(async () => {
    await editor?.stop();
    await model?.stop();
  });
  afterEach(async function () {
    if (this.currentTest?.state === 'failed') await editor.screenshot('connection-failure');
  });

  it('is asked for its key, and takes the next goal from the agent that had it', async () => {
    await chooseModel('first', 'small');
    assert.deepEqual(await ask('Who is there?'), ['Bearer first', 'small']);
  });

  it("goes on after the window's connection has dropped, and follows the new window's key and model", async () => {
    // A page that cannot take leave of the server leaves its extension host behind, and the folder with it.
    await editor.page.evaluate('WebSocket.prototype.send = () => {}');
    await editor.page.reload();
    await editor.runCommand('Cadre: Open Chat');
    assert.deepEqual(await ask('Still there?'), ['Bearer first', 'small']);
    await editor.runCommand('Cadre: Open Chat');
    await chooseModel('second', 'large');
    assert.deepEqual(await ask('And now?'), ['Bearer second', 'large']);
  });
});
