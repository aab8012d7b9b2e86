// Sets up and runs the tests: `npm test -- [SUITE | FOLDER | FILE]... [MOCHA OPTION]...`.
import path from 'node:path';
import { agentNode, forgeTools, kernelPython } from './setup/conda.mjs';
import { installDependencies } from './setup/dependencies.mjs';
import { editorForTests } from './setup/editors.mjs';
import { build, packageExtension } from './setup/extension.mjs';
import { describeFailure, SetupError } from './setup/programs.mjs';
import { loopbackOnly } from './test/isolation.mjs';
import { inBatches, inLanes } from './test/lanes.mjs';
import { runMocha } from './test/mocha.mjs';
import { snapshotScriptedAgent } from './test/scripted-agent.mjs';
import { select } from './test/selection.mjs';

/** `prepare` gives the variables that tell a suite where to find what it needs. Up to `batch` files share one Mocha. */
const SUITES = {
  unit: { batch: 12, prepare: () => ({}) },
  integration: { batch: 12, prepare: python },
  stress: { batch: 1, prepare: async (files) => ({ ...(await python(files)), ...(await forges(files)) }) },
  agents: {
    batch: 1,
    offline: true,
    prepare: async (files) => ({ ...(await realAgents()), ...(await python(files)) }),
  },
  editor: {
    batch: 1,
    heavy: true,
    offline: true,
    prepare: async (files) => ({
      ...(await forges(files)),
      ...(await editorForTests()),
      ...(await realAgents()),
      CADRE_TEST_VSIX: (await packageExtension())[0],
    }),
  },
};

const NEED_PYTHON = ['jupyter.test.ts', 'python.test.ts', 'goal.test.ts', 'sandboxed.test.ts'];

let passed = 0;
const failures = [];

await attempt('set-up', async () => {
  const { suites, mochaArgs, isWhole } = select(process.argv.slice(2));
  installDependencies();
  build();
  const common = await snapshotScriptedAgent();
  const jobs = [];
  for (const { suite, files } of suites)
    await attempt(suite, async () => jobs.push(await prepare(suite, files, common)));
  if (isWhole) await inLanes(jobs.flatMap(split), (job) => runJob(job, [], job.files.join(' ')));
  else for (const job of jobs) await runJob(job, mochaArgs);
  if (passed + failures.length === 0) throw new SetupError('No test matched.');
});
if (failures.length > 0) console.log(`\nFailed:\n${failures.map((failure) => `  ${failure}`).join('\n')}`);
console.log(`\n${passed} passed, ${failures.length} failed`);
process.exitCode = failures.length > 0 ? 1 : 0;

/** What could not run counts as a failure, and the rest goes on. */
async function attempt(name, body) {
  try {
    await body();
  } catch (error) {
    failures.push(`${name}: ${describeFailure(error)}`);
  }
}

/** Without a Python only the tests that need one fail, so the rest of the suite still runs. */
async function python(files) {
  if (!files.some((file) => NEED_PYTHON.includes(path.basename(file)))) return {};
  const variables = { CADRE_TEST_PYTHON: process.env.CADRE_TEST_PYTHON };
  await attempt('ipykernel', async () => (variables.CADRE_TEST_PYTHON ??= await kernelPython()));
  return variables;
}

async function forges(files) {
  const variables = {};
  if (!files.some(talksToForge)) return variables;
  await attempt('gitea', async () => (variables.CADRE_TEST_FORGE_TOOLS = await forgeTools()));
  await attempt('openapi', () => installDependencies('test/stress/pulls'));
  return variables;
}

/** Such a test has no network but loopback, so that no mistake of its own or of Cadre's can reach a real forge. */
function talksToForge(file) {
  return /[\\/]pulls(?:[\\/]|\.test\.ts$)/.test(file);
}

async function realAgents() {
  const node = await agentNode();
  installDependencies('test/agents');
  return { CADRE_TEST_NODE: node };
}

async function prepare(suite, files, common) {
  if (files.length === 0) throw new SetupError('There is no *.test.ts file to run.');
  const { heavy, prepare } = SUITES[suite];
  const variables = { ...common, ...(await prepare(files)) };
  const screen = { display: 'CADRE_TEST_VSCODE' in variables };
  return { suite, files, heavy, variables, screen };
}

function split(job) {
  return inBatches(job.files, SUITES[job.suite].batch).map((files) => ({ ...job, files }));
}

function runJob(job, mochaArgs, heading) {
  return attempt(job.suite, async () => {
    const isOffline = SUITES[job.suite].offline || job.files.every(talksToForge);
    const result = await runMocha({ ...job, prefix: isOffline ? loopbackOnly(job.screen) : [] }, mochaArgs, heading);
    passed += result.passed;
    failures.push(...result.failed.map(({ title, reason }) => `${job.suite}: ${title}\n    ${reason}`));
    if (result.failed.length === 0 && result.ending !== 0) {
      throw new SetupError(`Mocha ended with ${result.ending} on ${job.files.join(' ')}, as shown above.`);
    }
  });
}
