import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { copyExample } from '../setup/example.mjs';
import { ROOT, run } from '../setup/programs.mjs';

const USE = `
const upper = createProcessBackend({ command: 'tr', args: ['a-z', 'A-Z'] });
const acp = createAcpBackend({ command: 'no-such-agent' });
void Promise.all([new Cadre().runAgent({ name: 'loud', backend: upper }, 'hello'), acp.run('hello')]).then(
  async ([run, failure]) => {
    console.log(run.output.includes('HELLO'), failure.success);
    await Promise.all([upper.dispose(), acp.dispose()]);
  },
);
`;
const ENTRIES = { Cadre: 'cadre', createProcessBackend: 'cadre/process', createAcpBackend: 'cadre/acp' };
const eachEntry = (line) => Object.entries(ENTRIES).map(line).join('\n');
const IMPORTS = eachEntry(([name, entry]) => `import { ${name} } from '${entry}';`);
const REQUIRES = eachEntry(([name, entry]) => `const { ${name} } = require('${entry}');`);
/** Each of these would pass if its type had decayed to `any`. */
const MISTAKES = `
// @ts-expect-error
createProcessBackend({ command: 'tr', input: 'pipe' });
// @ts-expect-error
createAcpBackend({ command: 7 });
// @ts-expect-error
void new Cadre().runAgent({ name: 'loud' }, 'hello').then((run) => run.outcome);
`;

/** What a user does with Cadre in `project`'s node_modules, by the name of each step. Each throws if it fails. */
export function stepsOfUse(project, env) {
  const installed = path.join(project, 'node_modules', 'cadre');
  const node = (args, cwd = project) =>
    promisify(execFile)(process.execPath, args, { cwd, env }).then(
      ({ stdout }) => stdout,
      (error) => assert.fail(`${error.message}${error.stdout}`),
    );
  return {
    async 'runs the example team to its end'() {
      const cli = path.join(project, 'node_modules', '.bin', 'cadre');
      const example = copyExample(installed, project);
      const { success, goal } = JSON.parse(await node([cli, 'run', '.cadre/teams/keyless.yaml', '--json'], example));
      assert.deepEqual([success, goal.status, goal.verified], [true, 'ready', true]);
      await node([cli, 'land', goal.id], example);
      assert.ok(fs.existsSync(path.join(example, 'API.md')));
    },
    async 'has its pty'() {
      const cli = path.join(installed, 'dist', 'cli.js');
      const { checks } = JSON.parse(await node([cli, 'doctor', '--quick', '--json']));
      assert.equal(checks.find(({ id }) => id === 'pty').state, 'ready');
    },
    async 'gives all three entries to import and to require'() {
      for (const file of [write(project, 'use.mjs', IMPORTS + USE), write(project, 'use.cjs', REQUIRES + USE)])
        assert.equal(await node([file]), 'true false\n', file);
    },
  };
}

/** With the types of Cadre's dependencies checked too, so that one which users do not get shows. */
export function checkTypes(project) {
  const files = ['use.mts', 'use.cts'].map((name) => write(project, name, IMPORTS + USE + MISTAKES));
  const types = ['--types', 'node', '--typeRoots', path.join(ROOT, 'node_modules', '@types')];
  const tsc = path.join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
  run(process.execPath, [tsc, '--noEmit', '--strict', '--module', 'nodenext', '--lib', 'es2023', ...types, ...files], {
    cwd: project,
  });
}

function write(folder, name, text) {
  fs.writeFileSync(path.join(folder, name), text);
  return name;
}
