import { parse as parseJsonc } from 'jsonc-parser';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import { goalText } from '../../../src/cli/goal-text';
import { LiveSettings } from '../../../src/config/live-settings';
import { Cadre } from '../../../src/index';
import { quoteCommand } from '../../../src/system/shell-line';
import { says, startModel } from '../../support/builtin-model';
import { cadre, endCommands } from '../../support/cli';
import { scratchDir } from '../../support/scratch';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { PAGES, type Example } from './pages';
import { runProgram } from './programs';
import { checkShell, parseCadre } from './shell-lines';

const PLAN = JSON.stringify([{ id: 'only', assignee: 'reviewer', description: 'Look.' }]);

describe("the docs' examples", () => {
  let model: Awaited<ReturnType<typeof startModel>>;
  let workspace: Workspace;
  const outside = { env: process.env, cwd: process.cwd() };

  // Claude Code and Gemini are the scripted agent, and Anthropic is the scripted model.
  before(async () => {
    model = await startModel();
    workspace = createWorkspace();
    const { backend, env, folder } = workspace;
    const bin = scratchDir();
    const agent = `#!/bin/sh\nexec ${quoteCommand([backend.command, ...backend.args])}\n`;
    for (const name of ['claude-agent-acp', 'gemini']) fs.writeFileSync(path.join(bin, name), agent, { mode: 0o755 });
    Object.assign(env, { PATH: `${bin}:${env.PATH}`, ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: 'dummy' });
    workspace.configure({ backends: { claude: backend, codex: backend, gemini: backend } });
    workspace.write('package.json', '{ "scripts": { "test": "exit 0" } }');
    workspace.write('my-project/README.md', '');
    workspace.commit();
    process.env = { ...env };
    process.chdir(folder);
  });
  after(() => {
    process.env = outside.env;
    process.chdir(outside.cwd);
    return Promise.all([endCommands(), model.stop()]);
  });

  async function runTeam({ code }: Example) {
    // Runners have tests of their own.
    workspace.write('team.yaml', code.replaceAll('runOn: remote', 'runOn: local'));
    const { stdout, stderr } = await cadre(workspace, 'run', 'team.yaml', '--json');
    assert.equal(JSON.parse(stdout).success, true, stderr);
  }

  function loadSettings({ code }: Example) {
    const home = scratchDir();
    fs.writeFileSync(path.join(home, 'config.yaml'), code);
    const settings = new LiveSettings({ home, folder: home, overrides: () => [], trusted: () => true });
    settings.dispose();
    assert.deepEqual(settings.problems, []);
  }

  async function compareResult({ code }: Example) {
    const shown = parseJsonc(code);
    const team = { agents: [{ name: 'a', backend: { run: () => '' } }] };
    const real = JSON.parse(JSON.stringify(await new Cadre().runTasks(team, [{ id: 'a', description: 'Go.' }])));
    const unlisted = (value: object, listed: object) => Object.keys(value).filter((key) => !(key in listed));
    assert.deepEqual([...unlisted(real, shown), ...unlisted(real.tasks[0], shown.tasks[0])], []);
  }

  function compareGoal({ code }: Example) {
    const id = 'add-a-slugify-function-3f2a1c';
    const goal = {
      ...{ id, title: 'Add a slugify function, with tests', status: 'ready', thread: 'one', seconds: 91 },
      ...{ branch: `cadre/goal/${id}`, target: 'main', verified: true, spend: { inputTokens: 48_210, costUsd: 0.31 } },
      ...{ changes: [], flags: [], edits: [], denied: [], working: [], problems: [] },
      ...{ limits: { costUsd: 25 }, costIsPartial: false, isOutOfBudget: false },
      commits: [{ commit: '5d1e07aa', subject: 'feat: add slugify', isLanded: false }],
      evidence: { commands: ['npm test'], seconds: 4.2, output: 'Tests: 12 passed, 12 total' },
    };
    assert.equal(goalText(goal), code.trimEnd());
  }

  async function parseCommands({ code }: Example) {
    const servers = Object.values(JSON.parse(code).agent_servers);
    assert.ok(servers.length > 0);
    for (const { args } of servers) await parseCadre(args);
  }

  function runCode({ code }: Example) {
    if (code.includes('.runTeam(')) model.script(says(PLAN));
    return runProgram(code, scratchDir());
  }

  function checkFor({ language, code }: Example): [string, (example: Example) => unknown] {
    if (language === 'yaml')
      return 'agents' in (load(code) as object) ? ['runs as a team', runTeam] : ['loads as settings', loadSettings];
    if (language === 'js') return ['runs', runCode];
    if (language === 'sh') return ['is understood', () => checkShell(code)];
    if (code.startsWith('Goal ')) return ['is how a result is printed', compareGoal];
    if (code.includes('"runId"')) return ["has every key of a run's result", compareResult];
    if (code.includes('"agent_servers"')) return ['starts commands that exist', parseCommands];
    return [
      'has a check',
      () => assert.fail(`Teach ${path.basename(__filename)} to check this "${language}" example.`),
    ];
  }

  const isDiagram = ({ language, code }: Example) => ['', 'text'].includes(language) && /[│─]/.test(code);
  for (const example of PAGES.flatMap(({ examples }) => examples).filter((each) => !isDiagram(each))) {
    const [outcome, check] = checkFor(example);
    it(`${example.place} ${outcome}`, () => check(example));
  }
});
