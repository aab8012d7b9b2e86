import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { createSandbox, writeFiles } from '../agents/sandbox';
import { cadre, edit, say, ScriptedModel, shell, think, waitFor, write } from '../agents/scripted-model';
import { allGone, descendantsOf } from '../support/processes';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { answerCard } from './driver/chat';
import { startEditor, type Editor } from './driver/editor';

const PATIENCE_MS = 180_000;
const GOAL = 'Add a slugify function to this library, with tests and docs.';
const SLUGIFY = "exports.slugify = (text) => text.toLowerCase().match(/[a-z0-9]+/g).join('-');\n";
const TEST = `const { slugify } = require('./slugify');
require('node:test')('joins words', () => require('node:assert').equal(slugify('Hello, World'), 'hello-world'));
`;
const OUTCOME = `**\`slugify\` is in, and its test passes.**

- \`slugify.js\` has the function.
- \`slugify.test.js\` checks it with \`node --test\`.
- \`README.md\` and \`CHANGELOG.md\` describe it.`;

function scriptTeam(model: ScriptedModel, folder: string) {
  const file = (name: string) => path.join(folder, name);
  const spawn = (name: string, backend: string, task: string) =>
    cadre('spawn_agent', { name, backend, task, isolation: 'none' });
  const tasks = {
    code: 'Write slugify.js, which exports slugify(text).',
    docs: 'Describe slugify in the README, and have the changelog updated.',
    changelog: 'Create CHANGELOG.md with an entry for slugify.',
    tests: 'Write slugify.test.js and run it.',
  };
  return {
    ea: model.script(GOAL, [
      think('The code and the docs touch different files. The tests need the code first.'),
      spawn('code', 'codex', tasks.code),
      spawn('docs', 'gemini', tasks.docs),
      waitFor(['[Report from code]'], 'The code and the docs are under way. Tests follow once the code is in.'),
      spawn('tests', 'opencode', tasks.tests),
      waitFor(['[Report from docs]', '[Report from tests]'], 'The code is in. I am waiting for the rest.'),
      say(OUTCOME),
    ]),
    code: model.script(tasks.code, [write(file('slugify.js'), SLUGIFY), say('I wrote `slugify.js`.')]),
    docs: model.script(tasks.docs, [
      spawn('changelog', 'claude', tasks.changelog),
      edit(file('README.md'), 'Nothing here yet.', '`slugify(text)` turns a title into a URL slug.'),
      waitFor(['[Report from changelog]'], 'Waiting for the changelog.'),
      say('The README and the changelog describe `slugify`.'),
    ]),
    changelog: model.script(tasks.changelog, [
      write(file('CHANGELOG.md'), '- Add `slugify`.\n'),
      say('The entry is in.'),
    ]),
    tests: model.script(tasks.tests, [
      write(file('slugify.test.js'), TEST),
      shell('node --test --test-reporter=tap'),
      ({ latest }) => say(/# pass 1/.test(latest) ? 'The test passes.' : `The test failed: ${latest}`),
    ]),
  };
}

describe('a goal carried out by real agents', function () {
  this.timeout(2 * PATIENCE_MS);
  let model: ScriptedModel;
  let editor: Editor;
  let folder: string;
  let scripts: ReturnType<typeof scriptTeam>;
  let git: (...args: string[]) => string;

  const card = (asker: string) => editor.chat.getByRole('group', { name: `Permission request from ${asker}` });
  const shown = (asker: string, text: string) => card(asker).getByText(text).first().waitFor({ timeout: PATIENCE_MS });
  async function allow(asker: string, text: string) {
    await shown(asker, text);
    await answerCard(card(asker), 'Allow once');
  }
  async function screenshots(name: string) {
    for (const theme of ['light', 'dark'] as const) {
      await editor.setTheme(theme);
      await editor.chat.locator(`body.vscode-${theme}`).waitFor();
      await editor.screenshot(`${name}-${theme}`);
    }
  }

  before(async () => {
    model = await ScriptedModel.start();
    const { home, env } = createSandbox(model.url);
    folder = path.join(scratchDir(), 'words');
    writeFiles(folder, { 'README.md': '# words\n\nNothing here yet.\n' });
    git = (...args) => execFileSync('git', args, { cwd: folder, env, encoding: 'utf8' });
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'Begin');
    scripts = scriptTeam(model, folder);
    // The editor gets only the home: it has to find the agents and their keys through the login shell.
    editor = await startEditor({ workspace: folder, env: { HOME: home } });
  });

  after(async () => {
    await editor?.stop();
    await model?.stop();
  });

  it('starts from the welcome view, and asks before any worker edits', async () => {
    await editor.runCommand('View: Show Cadre');
    await editor.page.locator('.sidebar').getByRole('button', { name: 'Open Chat', exact: true }).last().click();
    await editor.chat.getByRole('textbox').waitFor();
    await editor.screenshot('goal-welcome');
    await editor.say(GOAL);
    await shown('code', 'exports.slugify');
    await shown('docs', 'URL slug');
    await shown('changelog', 'Add `slugify`');
    await editor.page.locator('.activitybar .badge[aria-label^="Cadre"] .badge-content').getByText('3').waitFor();
    await editor.page.locator('.statusbar').getByText('3 need you').waitFor();
    assert.equal(git('status', '--porcelain'), '');
    await screenshots('goal-asking');
  });

  it("changes the files once that is allowed by clicks, and gives the EA's answer", async () => {
    await allow('code', 'exports.slugify');
    await allow('docs', 'URL slug');
    await allow('changelog', 'Add `slugify`');
    await allow('tests', 'joins words');
    await allow('tests', 'node --test --test-reporter=tap');
    await editor.chat.getByText('is in, and its test passes.').waitFor({ timeout: PATIENCE_MS });

    assert.deepEqual(git('status', '--porcelain').trimEnd().split('\n'), [
      ' M README.md',
      '?? CHANGELOG.md',
      '?? slugify.js',
      '?? slugify.test.js',
    ]);
    assert.equal(fs.readFileSync(path.join(folder, 'slugify.js'), 'utf8'), SLUGIFY);
    assert.match(scripts.ea.seen.at(-1).conversation, /\[Report from tests\]\nThe test passes./);
    assert.match(scripts.ea.seen.at(-1).conversation, /\[Report from docs\]\nThe README and the changelog/);
    assert.deepEqual(
      Object.values(scripts).map(({ seen }) => seen[0].vendor),
      ['claude', 'codex', 'gemini', 'claude', 'opencode'],
    );
    assert.deepEqual(model.problems, []);
  });

  it('shows three levels of agents under the folder, each with its backend and spend', async () => {
    const rows = await until('every agent to be idle', async () => {
      const all = await editor.treeRows();
      return all.slice(1).every(({ description }) => description.endsWith('Idle')) && all;
    });
    assert.deepEqual(
      rows.map(({ level, label }) => `${level} ${label}`),
      ['1 words', '2 EA', '3 code', '3 docs', '4 changelog', '3 tests'],
    );
    const expected = [
      /^\$[\d.]+\+$/,
      /^Claude Code · \$/,
      /^Codex · [\d.]+K tokens/,
      /^Gemini · [\d.]+K tokens/,
      /^Claude Code · \$/,
      /^OpenCode · \$/,
    ];
    rows.forEach(({ description }, index) => assert.match(description, expected[index]));
    await screenshots('goal-done');
  });

  it("shows a worker's chat, and its command in its own terminal", async () => {
    const row = editor.treeRow('tests');
    await row.click();
    await editor.chat.getByText('The test passes.').waitFor();
    await editor.runFromRow(row, 'Show Terminal', () =>
      until('the output', async () => /# pass 1/.test(await editor.terminalText())),
    );
    await screenshots('goal-worker');
  });

  it('leaves no process when the window closes', async () => {
    const all = descendantsOf(process.pid);
    const guard = all.find(({ command }) => command.includes('guard.js'));
    const agents = descendantsOf(guard.pid);
    assert.equal(agents.filter(({ command }) => command.endsWith('cli.js mcp-server')).length, 5);
    await editor.closeWindow();
    await allGone([guard, ...agents].map(({ pid }) => pid));
  });
});
