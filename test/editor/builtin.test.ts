import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { clickAt, serveBoard } from '../integration/gui/board';
import { calls, says, startModel, type ModelStep } from '../support/builtin-model';
import { closeAll, pdfOf, serveHttp } from '../support/plugin-rig';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { answerCard, chatState, promptFocused } from './driver/chat';
import { startEditor, type Editor } from './driver/editor';
import { fixTheTest } from './driver/fix-the-test';

const EXAMPLES = path.resolve(__dirname, '../../examples');

function inCodeEnv(name: string, input: object): ModelStep {
  const parameters = Object.entries(input).map(([key, value]) => `<parameter=${key}>${value}</parameter>`);
  return says(
    `<think>On to ${name}.</think>\n<code_env>\n<function=${name}>${parameters.join('')}</function>\n</code_env>`,
  );
}

describe('the built-in agent in the editor', () => {
  let model: Awaited<ReturnType<typeof startModel>>;
  let workspace: Workspace;
  let editor: Editor;
  const configure = (builtin = {}) =>
    workspace.configure({ agent: { default: 'builtin' }, permissions: { default: 'auto-approve' }, builtin });
  const shown = (text: string | RegExp) => editor.chat.getByText(text).first().waitFor();

  async function newConversation() {
    await editor.runCommand('Cadre: New Conversation');
    const transcript = editor.chat.getByRole('region', { name: 'Transcript' });
    await until('a new conversation', async () =>
      (await transcript.innerText()).trim().endsWith('conversation begins.'),
    );
  }

  before(async function () {
    this.timeout(120_000);
    model = await startModel();
    workspace = createWorkspace();
    fs.cpSync(path.join(EXAMPLES, 'project'), workspace.folder, { recursive: true });
    configure();
    editor = await startEditor({
      workspace: workspace.folder,
      env: { CADRE_HOME: workspace.home },
      extensions: [path.join(EXAMPLES, 'plugin-extension')],
    });
    await editor.runCommand('Cadre: Open Chat');
    // The chat takes the keyboard as it loads, which would close a quick pick.
    await promptFocused(editor);
  });
  after(async () => {
    await editor?.stop();
    await model?.stop();
    await closeAll();
  });
  afterEach(async function () {
    if (this.currentTest?.state === 'failed') await editor.screenshot('builtin-failure');
  });

  it('asks for a model when it is chosen without one', async () => {
    await editor.runCommand('Cadre: Choose Agent…');
    await editor.pick('Built-in');
    await editor.page.getByPlaceholder('Which model does the built-in agent use?').waitFor();
    await editor.pick('OpenAI-compatible server…');
    await editor.answerTo('address', `${model.url}/v1`);
    await editor.answerTo('API key for', '');
    await editor.pick('tiny');
    await editor.page.locator('.statusbar').getByText('runs on Built-in').waitFor();
  });

  it('uses a plugin that another extension has registered', async () => {
    model.script(calls('time_in', { zone: 'Asia/Tokyo' }), says('That is the time in Tokyo.'));
    await editor.say('What time is it in Tokyo?');
    await shown('That is the time in Tokyo.');
    assert.match(model.last(), /Never guess the time.*Japan Standard Time/);
    await chatState(editor, 'Idle');
  });

  it('reads a PDF with consent, drives a browser, and shows each step with its point', async function () {
    this.timeout(120_000);
    const board = await serveBoard();
    const docs = await serveHttp((_request, response) => response.end(pdfOf('Bin the card.')));
    configure({ gui: { loopIntervalInMs: 0, screenSize: { width: 800, height: 400 } } });
    model.script(
      calls('LinkReader', { url: docs.url }),
      calls('navigate', { content: board.url }),
      calls('click', { point: '640 100' }),
      calls('drag', { start_point: '100 120', end_point: '500 120' }),
      says('The card is in the bin.'),
    );
    await editor.say('Do as the PDF says.');
    await shown(/has a loopback address/);
    await answerCard(editor.chat.getByRole('group', { name: 'Permission request' }), 'Allow once');
    await shown('The card is in the bin.');
    await chatState(editor, 'Idle');
    await board.saw(...clickAt('640 100'), 'drop card');
    assert.match(model.last(), /Bin the card\./);

    const step = editor.chat.getByRole('group', { name: 'Drag', exact: true });
    await step
      .getByRole('img', { name: /^Acted at 12\.5% from the left and 30\.0% from the top, then at 62\.5%/ })
      .waitFor();
    const ring = await step.evaluate((card) => {
      const [image, mark] = ['img', 'circle'].map((tag) => card.querySelector(tag).getBoundingClientRect());
      return [(mark.x + mark.width / 2 - image.x) / image.width, (mark.y + mark.height / 2 - image.y) / image.height];
    });
    assert.ok(Math.abs(ring[0] - 0.125) < 0.01 && Math.abs(ring[1] - 0.3) < 0.01, `The ring is at ${ring}.`);
    await editor.screenshot('gui-steps');
  });

  it('fixes it in code_env', async () => {
    configure({ dialect: 'code_env' });
    await newConversation();
    await fixTheTest({ editor, workspace, model }, inCodeEnv, 'code_env');
    assert.equal(JSON.parse(model.last()).tools, undefined);
  });
});
