// Sets up and runs the tests: `npm test -- [SUITE | FOLDER | FILE]... [MOCHA OPTION]...`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { agentNode, kernelPython } from './setup/conda.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { editorForTests } from './setup/editors.mjs';
import { build, packageExtension } from './setup/extension.mjs';
import { describeFailure, readJson, ROOT, SetupError } from './setup/programs.mjs';
import { emptiedEnvironment, loopbackOnly } from './test/isolation.mjs';
import { select } from './test/selection.mjs';

const MOCHA = ['node_modules/mocha/bin/mocha.js', '--reporter', './scripts/test/reporter.cjs'];

/** What each suite needs. `prepare` gives the variables that tell the suite where to find it. */
const NEEDS = {
  unit: { built: true, prepare: () => ({}) },
  integration: { built: true, prepare: python },
  agents: { built: true, offline: true, prepare: realAgents },
  editor: {
    built: true,
    offline: true,
    prepare: async () => ({
      ...(await editorForTests()),
      ...(await realAgents()),
      CADRE_TEST_VSIX: await packageExtension(),
    }),
  },
};

const total = { passed: 0, failed: 0 };
const problems = [];
let isBuilt = false;

await attempt('set-up', async () => {
  const { suites, mochaArgs } = select(process.argv.slice(2));
  installDependencies();
  for (const { suite, files } of suites) await attempt(suite, () => runSuite(suite, files, mochaArgs));
  if (total.passed + total.failed === 0) throw new SetupError('No test matched.');
});
for (const problem of problems) console.log(`\n${problem}`);
console.log(`\n${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed > 0 ? 1 : 0;

/** What could not run counts as a failure, and the rest goes on. */
async function attempt(name, body) {
  try {
    await body();
  } catch (error) {
    total.failed++;
    problems.push(`${name}: ${describeFailure(error)}`);
  }
}

/** Without a Python only the tests that need one fail, so the rest of the suite still runs. */
async function python(files) {
  if (!files.some((file) => path.basename(file) === 'jupyter.test.ts')) return {};
  const variables = { CADRE_TEST_PYTHON: process.env.CADRE_TEST_PYTHON };
  await attempt('ipykernel', async () => (variables.CADRE_TEST_PYTHON ??= await kernelPython()));
  return variables;
}

async function realAgents() {
  const node = await agentNode();
  installDependencies('test/agents');
  return { CADRE_TEST_NODE: node };
}

async function runSuite(suite, files, mochaArgs) {
  console.log(`\n== ${suite} ==`);
  if (files.length === 0) throw new SetupError('There is no *.test.ts file to run.');
  const { built, offline, prepare } = NEEDS[suite];
  if (built && !isBuilt) build();
  isBuilt ||= built;
  const variables = await prepare(files);
  const screen = { display: 'CADRE_TEST_VSCODE' in variables };

  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-test-'));
  const removeHome = () => fs.rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  process.once('exit', removeHome);
  const counts = path.join(home, 'counts.json');
  const mocha = [process.execPath, ...MOCHA, '--reporter-option', `counts=${counts}`, ...mochaArgs, ...files];
  const env = { ...emptiedEnvironment(home, screen), ...variables };
  const ending = await runInView([...(offline ? loopbackOnly(screen) : []), ...mocha], env);

  const { passes, failures } = fs.existsSync(counts) ? readJson(counts) : { passes: 0, failures: 0 };
  total.passed += passes;
  total.failed += failures;
  if (failures > 0) problems.push(`${suite}: ${failures} failed, as shown above.`);
  else if (ending !== 0) throw new SetupError(`Mocha ended with ${ending}, as shown above.`);
}

/** Gives the exit code or signal. An interruption is passed on, and then ends the whole run. */
async function runInView([command, ...args], env) {
  const child = spawn(command, args, { cwd: ROOT, env, stdio: ['ignore', 'inherit', 'inherit'] });
  const interrupt = () => child.kill('SIGINT');
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  const [code, signal] = await once(child, 'exit');
  if (child.killed) process.exit(130);
  process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  return code ?? signal;
}
