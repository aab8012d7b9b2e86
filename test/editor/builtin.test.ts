import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { clickAt, serveBoard } from '../integration/gui/board';
import { calls, refuses, says, startModel, type ModelStep } from '../support/builtin-model';
import { closeAll, pdfOf, serveHttp } from '../support/plugin-rig';
import { until } from '../support/until';
import { createWorkspace, type Workspace } from '../support/workspace';
import { answerCard, chatState, promptFocused } from './driver/chat';
import { startEditor, type Editor } from './driver/editor';

const EXAMPLES = path.resolve(__dirname, '../../examples');
const FAULT = { file: 'src/words.js', right: '.toLowerCase()', wrong: '.toUpperCase()' };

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
  const press = (name: string) => editor.chat.getByRole('button', { name }).click();
  const testsPass = () => spawnSync(process.execPath, ['--test'], { cwd: workspace.folder }).status === 0;

  async function answerBox(prompt: RegExp, text: string) {
    await editor.page.locator('.quick-input-message').filter({ hasText: prompt }).waitFor();
    await editor.answer(text);
  }

  async function newConversation() {
    await editor.runCommand('Cadre: New Conversation');
    const transcript = editor.chat.getByRole('region', { name: 'Transcript' });
    await until('a new conversation', async () =>
      (await transcript.innerText()).trim().endsWith('conversation begins.'),
    );
  }

  async function fixTheTest(call: (name: string, input: object) => ModelStep, mark: string) {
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
    await shown(`The test passes again (${mark}).`);
    await chatState(editor, 'Idle');
    assert.equal(testsPass(), true);
    assert.match(model.last(), /fail [1-9].*fail 0/);
    await editor.runCommand('Cadre: Show Terminal');
    await editor.pick('Executive assistant');
    await until('the command in the terminal', async () => (await editor.terminalText()).includes(`${mark}-42`));
    await editor.screenshot(`builtin-${mark}`);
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
      extensions: [path.join(EXAMPLES, 'plugin-extension'), path.join(__dirname, 'builtin-model-extension')],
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
    await editor.page.getByPlaceholder('Which model does the built-in agent use?').press('Escape');
  });

  it('leads from no model through a refused key to an answer, with one button each', async () => {
    model.script(refuses(401, 'Invalid API Key'), says('Here at last.'));
    await editor.say('Are you there?');
    await shown(/has no model/);
    await press('Choose');
    await editor.page.locator('.quick-input-list').getByText('Anthropic…').waitFor();
    await editor.screenshot('builtin-choose-model');
    await editor.pick('OpenAI-compatible server…');
    await answerBox(/address/, `${model.url}/v1`);
    await editor.pick('tiny');

    await shown(/wants a valid API key/);
    await press('Sign In');
    await answerBox(/API key for/, 'dummy');
    await shown('Here at last.');
    assert.deepEqual(
      model.requests.map(({ headers }) => headers.authorization),
      [undefined, 'Bearer dummy'],
    );
    await editor.screenshot('builtin-first-answer');
  });

  it('fixes a failing test by native calls, in a terminal that the user sees', () => fixTheTest(calls, 'native'));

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
    await fixTheTest(inCodeEnv, 'code_env');
    assert.equal(JSON.parse(model.last()).tools, undefined);
  });

  it('runs on a model that another extension offers', async () => {
    configure();
    await editor.runCommand('Cadre: Choose Model…');
    await editor.pick('Parrot');
    await editor.page.locator('.statusbar').getByText('vscode/aviary/parrot').waitFor();
    await newConversation();
    await editor.say('Count the crackers.');
    await shown(/The parrot heard:.*42 crackers/s);
    await editor.screenshot('builtin-editor-model');
  });
});
