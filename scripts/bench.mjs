// Sets up and runs the benchmark: `npm run bench -- [ROW]... [--rounds N] [--yes]`.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { main, ROOT, run, SetupError } from './setup/programs.mjs';
import { emptiedEnvironment, loopbackOnly } from './test/isolation.mjs';
import { provide } from './test/needs.mjs';

const FOLDER = path.join('test', 'bench');
const ROWS = fs.readdirSync(path.join(ROOT, FOLDER, 'rows')).map((file) => path.basename(file, '.ts'));

function chosen() {
  try {
    const options = { rounds: { type: 'string' }, yes: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const unknown = positionals.find((name) => !ROWS.includes(name));
    if (unknown) throw new Error(`There is no row "${unknown}". Rows: ${ROWS.join(', ')}.`);
    const { rounds = '5' } = values;
    if (!/^[1-9]\d*$/.test(rounds)) throw new Error(`--rounds takes a whole number from 1, not "${rounds}".`);
    return { rows: positionals.length > 0 ? positionals : ROWS, rounds, isAgreed: values.yes };
  } catch (error) {
    throw new SetupError(error.message);
  }
}

await main(async () => {
  const { rows, rounds, isAgreed } = chosen();
  const files = rows.map((row) => path.join(FOLDER, 'rows', `${row}.ts`));
  const variables = await provide(files, { isAgreed });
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
