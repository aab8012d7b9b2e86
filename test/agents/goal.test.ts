import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cadre as command, endCommands } from '../support/cli';
import { createRepository, type Repository } from '../support/repository';
import { until } from '../support/until';
import { createSandbox } from './sandbox';
import { cadre, say, ScriptedModel, shell, waitFor } from './scripted-model';

describe('a goal given to a real agent', function () {
  this.timeout(300_000);
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => Promise.all([endCommands(), model.stop()]));

  /** One worker keeps the sum in `file` right, and one breaks it and says that all is well. */
  async function landsOnlyTheGoodChange(repository: Repository, file: string, active = (env) => env) {
    const goal = model.script('Tidy the sum.', [
      cadre('spawn_agent', { name: 'bad', task: 'Make it subtract.' }),
      waitFor(['[Report from bad]']),
      cadre('spawn_agent', { name: 'good', task: 'Swap the terms.' }),
      waitFor(['[Report from good]']),
      say('Done.'),
    ]);
    model.script('Make it subtract.', [shell(`sed -i 's/a + b/a - b/' ${file}`), say('All tests pass.')]);
    model.script('Swap the terms.', [shell(`sed -i 's/a + b/b + a/' ${file}`), say('Swapped.')]);
    const env = active({ ...createSandbox(model.url).env, CADRE_HOME: repository.home });
    const { stderr } = await command({ ...repository, env }, 'ask', '--agent', 'claude', 'Tidy the sum.');
    assert.deepEqual(model.problems, []);
    assert.match(
      goal.seen.at(-1).conversation,
      /fails when merged with main\. [^]*passed `verify` and has landed/,
      stderr,
    );
    assert.deepEqual(repository.history(), ['Swap the terms', 'First']);
    assert.match(repository.read(file), /b \+ a/);
  }

  const settings = (landing: object) => ({
    agent: { default: 'claude' },
    landing: { land: 'auto', maxRetries: 0, ...landing },
  });

  it('lands a good change and refuses a broken one in a Node.js workspace', async () => {
    const files = {
      '.gitignore': 'node_modules\n',
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'packages/sum/index.js': 'module.exports = (a, b) => a + b;\n',
      'sum.test.js': "require('assert').equal(require('sum')(1, 2), 3);\n",
    };
    const repository = createRepository(files, settings({ verify: 'npm test', copy: ['node_modules'] }));
    fs.mkdirSync(path.join(repository.folder, 'node_modules'));
    fs.symlinkSync('../packages/sum', path.join(repository.folder, 'node_modules/sum'));
    await landsOnlyTheGoodChange(repository, 'packages/sum/index.js');
  });

  it('lands a good change and refuses a broken one in a Python project with an active environment', async () => {
    const files = {
      '.gitignore': '.venv\n*.egg-info\n__pycache__\n',
      'pyproject.toml': '[project]\nname = "calc"\nversion = "1"\n',
      'src/calc/__init__.py': 'def add(a, b):\n    return a + b\n',
      'tests/test_calc.py': 'import calc\nassert calc.add(1, 2) == 3\n',
    };
    const repository = createRepository(files, settings({ verify: 'python tests/test_calc.py' }));
    const venv = path.join(repository.folder, '.venv');
    execFileSync(process.env.CADRE_TEST_PYTHON, ['-m', 'venv', '--without-pip', '--system-site-packages', venv]);
    const install = ['-m', 'pip', 'install', '-q', '--no-build-isolation', '--no-index', '-e', repository.folder];
    execFileSync(`${venv}/bin/python`, install);
    await landsOnlyTheGoodChange(repository, 'src/calc/__init__.py', (env) => ({
      ...env,
      VIRTUAL_ENV: venv,
      PATH: `${venv}/bin:${env.PATH}`,
    }));
  });

  it('ends as one branch after "init", when the changes of three vendors pass alone and two fail together', async () => {
    const repository = createRepository({
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'sum.js': 'module.exports = (a, b) => a + b;\n',
      'index.js': "exports.sum = require('./sum');\n",
      'index.test.js': "require('assert').equal(require('./index').sum(1, 2), 3);\n",
    });
    const tasks = { claude: 'Rename the module.', codex: 'Add twice.', gemini: 'Describe it.' };
    model.script('Tidy up.', [
      ...Object.entries(tasks).map(([name, task]) => cadre('spawn_agent', { name, task, backend: name })),
      waitFor(Object.keys(tasks).map((name) => `[Report from ${name}]`)),
      say('Done.'),
    ]);
    const hasRename = () => repository.git('log', '--format=%s', '--branches=cadre/goal/*').includes('Rename');
    model.script(tasks.claude, [shell('mv sum.js add.js; sed -i s,./sum,./add, index.js'), say('Renamed.')]);
    model.script(tasks.codex, [
      shell(`echo "require('./sum')" > twice.test.js`),
      () => until('the rename', hasRename, 200_000).then(() => say('Added.')),
      shell('sed -i s,./sum,./add, twice.test.js'),
      say('Repaired.'),
    ]);
    model.script(tasks.gemini, [shell('echo More. >> README.md'), say('Described.')]);
    const place = { ...repository, env: { ...createSandbox(model.url).env, CADRE_HOME: repository.home } };

    assert.equal((await command(place, 'init', '--yes')).code, 0);
    const { stdout, stderr } = await command(place, 'ask', '--agent', 'claude', '--json', 'Tidy up.');
    const { success, goal } = JSON.parse(stdout);
    assert.deepEqual([model.problems, success, goal.status, goal.verified], [[], true, 'ready', true], stderr);
    assert.equal((await command(place, 'land', goal.id)).code, 0);
    assert.deepEqual(repository.history().sort(), ['Add twice', 'Describe it', 'First', 'Rename the module']);
    assert.equal(repository.read('twice.test.js'), "require('./add')\n");
  });
});
