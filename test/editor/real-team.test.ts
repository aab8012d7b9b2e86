import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { dump } from 'js-yaml';
import { Deferred } from '../../src/system/deferred';
import { createSandbox, writeFiles } from '../agents/sandbox';
import { say, ScriptedModel, shell, write } from '../agents/scripted-model';
import { cadre, call, endCommands } from '../support/cli';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { startEditor, type Editor } from './driver/editor';
import { goalRow } from './driver/review';

const ROOT = path.resolve(__dirname, '../..');
const GOAL = 'Add a function that doubles a number.';
const TEAM = {
  coordinator: { backend: 'claude' },
  agents: [
    { name: 'coder', backend: 'codex', systemPrompt: 'You write code.', permission: 'auto-approve' },
    { name: 'checker', backend: { kind: 'process', command: 'node', args: ['double.js'], input: 'none' } },
  ],
};
const PLAN = [
  { id: 'code', description: 'Write double.js.', assignee: 'coder' },
  { id: 'check', description: 'Run it.', assignee: 'checker', dependsOn: ['code'] },
];

/** A result without what differs from one run to the next. */
function essence({ runId, tasks, ...result }) {
  assert.ok(runId);
  // The command adds these to the run's own result.
  for (const key of ['goal', 'changes', 'denied', 'costUsd']) Reflect.deleteProperty(result, key);
  const times = { startedAt: 0, endedAt: 0 };
  return {
    ...result,
    tasks: tasks.map((task) => ({ ...task, ...times, toolCalls: task.toolCalls.map(({ status }) => status) })),
  };
}

describe('teams on the example project', function () {
  this.timeout(240_000);
  let model: ScriptedModel;
  let editor: Editor;
  let env: Record<string, string>;
  const view = () => editor.chat;

  function newProject() {
    const folder = path.join(scratchDir(), 'words');
    fs.cpSync(path.join(ROOT, 'examples', 'project'), folder, { recursive: true });
    writeFiles(folder, { '.cadre/teams/mixed.yaml': dump(TEAM) });
    return folder;
  }
  function script(folder: string) {
    model.script('Plan the tasks', [
      say(JSON.stringify(PLAN)),
      ({ latest }) => say(`It printed ${/doubled: \d+/.exec(latest)}.`),
    ]);
    model.script('You write code.', [
      write(path.join(folder, 'double.js'), 'console.log(`doubled: ${21 * 2}`);\n'),
      say('Written.'),
    ]);
  }

  let folder: string;
  before(async () => {
    model = await ScriptedModel.start();
    ({ env } = createSandbox(model.url));
    folder = newProject();
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'Add the example'],
    ])
      execFileSync('git', args, { cwd: folder, env });
    writeFiles(folder, { '.git/run-the-example': '' });
    editor = await startEditor({
      workspace: folder,
      env: { HOME: env.HOME },
      extensions: [path.join(ROOT, 'scripts', 'example-starter')],
    });
  });

  after(() => Promise.all([editor?.stop(), model?.stop(), endCommands()]));

  it('runs the keyless team as "npm start" does', async () => {
    await view().getByRole('option', { name: 'report, Completed' }).waitFor({ timeout: 120_000 });
    await view().getByRole('banner').getByText('Completed', { exact: true }).waitFor();
    await goalRow(editor, 'Ready, verified').waitFor();
    await editor.screenshot('teams-keyless');
    assert.equal((await cadre({ folder, env }, 'land', '--all')).code, 0);
    assert.ok(fs.existsSync(path.join(folder, 'API.md')));
  });

  it("gives the same result as the command line, from Claude Code's plan for Codex and a process", async () => {
    script(folder);
    await editor.runCommand('Cadre: Run Team…');
    await editor.pick('mixed.yaml');
    await editor.page.locator('.quick-input-widget').getByText("The team's goal").first().waitFor();
    await editor.answer(GOAL);
    await view()
      .getByRole('button', { name: /^Approve/ })
      .click({ timeout: 120_000 });
    await view().getByText('It printed doubled: 42.').waitFor({ timeout: 120_000 });
    await editor.screenshot('teams-real');
    const [{ id }] = (await call({ folder, env }, 'list_runs')).runs;
    const inEditor = await call({ folder, env }, 'await_run', { run_id: id });

    const second = newProject();
    script(second);
    const { code, stdout, stderr } = await cadre(
      { folder: second, env },
      'run',
      '.cadre/teams/mixed.yaml',
      '--goal',
      GOAL,
      '--json',
    );
    assert.equal(code, 0, stderr);
    assert.deepEqual(essence(JSON.parse(stdout)), essence(inEditor));
    assert.deepEqual(
      inEditor.tasks.map(({ assignee, output }) => [assignee, output]),
      [
        ['coder', 'Written.'],
        ['checker', 'doubled: 42\n'],
      ],
    );
    assert.deepEqual(model.problems, []);
  });

  it('carries on to the end after a reload in the middle of a turn of Claude Code', async () => {
    const asked = new Deferred();
    const writer = model.script('You write notes.', [
      shell('echo first >> NOTES.md'),
      () => (asked.resolve(), new Promise(() => {})),
      ({ latest }) => shell(latest.includes('was interrupted') ? 'echo second >> NOTES.md' : 'false'),
      say('Both lines are in.'),
    ]);
    const team = {
      ...{ isolation: 'worktree', verify: 'grep second NOTES.md || ! [ -e NOTES.md ]', land: 'auto' },
      agents: [{ name: 'writer', backend: 'claude', systemPrompt: 'You write notes.', permission: 'auto-approve' }],
      tasks: [{ id: 'notes', description: 'Write two lines.' }],
    };
    const { run_id } = await call({ folder, env }, 'run_team', { team });
    await asked.promise;
    await editor.reload();
    const toast = editor.page.locator('.notification-toast').filter({ hasText: 'closed with 1 team at work' });
    await toast.getByRole('button', { name: 'Resume' }).click({ timeout: 120_000 });
    await until('the run to end', async () => (await call({ folder, env }, 'get_run', { run_id })).success, 120_000);
    assert.equal(fs.readFileSync(path.join(folder, 'NOTES.md'), 'utf8'), 'first\nsecond\n');
    assert.equal(writer.seen.at(-1).conversation.split('Write two lines.').length - 1, 2);
  });
});
