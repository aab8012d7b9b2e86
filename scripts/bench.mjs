// Sets up and runs the benchmark: `npm run bench -- [ROW]... [--rounds N]`.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { agentNode } from './setup/conda.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { editorForTests } from './setup/editors.mjs';
import { build, packageExtension } from './setup/extension.mjs';
import { main, ROOT, run, SetupError } from './setup/programs.mjs';
import { emptiedEnvironment, loopbackOnly } from './test/isolation.mjs';

const FOLDER = path.join('test', 'bench');
const ROWS = fs.readdirSync(path.join(ROOT, FOLDER, 'rows')).map((file) => path.basename(file, '.ts'));
const IN_EDITOR = ['activation', 'crowd', 'long-chat'];

function chosen() {
  try {
    const { values, positionals } = parseArgs({ options: { rounds: { type: 'string' } }, allowPositionals: true });
    const unknown = positionals.find((name) => !ROWS.includes(name));
    if (unknown) throw new Error(`There is no row "${unknown}". Rows: ${ROWS.join(', ')}.`);
    const { rounds = '5' } = values;
    if (!/^[1-9]\d*$/.test(rounds)) throw new Error(`--rounds takes a whole number from 1, not "${rounds}".`);
    return { rows: positionals.length > 0 ? positionals : ROWS, rounds };
  } catch (error) {
    throw new SetupError(error.message);
  }
}

await main(async () => {
  const { rows, rounds } = chosen();
  installDependencies();
  build();
  const variables = {};
  if (rows.some((row) => IN_EDITOR.includes(row)))
    Object.assign(variables, await editorForTests(), { CADRE_TEST_VSIX: (await packageExtension())[0] });
  if (rows.includes('parking')) {
    variables.CADRE_TEST_NODE = await agentNode();
    installDependencies('test/agents');
  }
  if (rows.includes('real-repository')) {
    // The row installs this very project, from what `npm ci` has left in npm's cache.
    for (const name of ['cache', 'registry'])
      variables[`npm_config_${name}`] = execFileSync('npm', ['config', 'get', name], { encoding: 'utf8' }).trim();
  }
  const screen = { display: 'CADRE_TEST_VSCODE' in variables };
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-bench-'));
  process.once('exit', () => fs.rmSync(home, { recursive: true, force: true }));
  const bench = [process.execPath, '--import', 'tsx', path.join(FOLDER, 'main.ts'), rounds, ...rows];
  const [command, ...args] = [...loopbackOnly(screen), ...bench];
  run(command, args, { env: { ...emptiedEnvironment(home, screen), ...variables } });
});
