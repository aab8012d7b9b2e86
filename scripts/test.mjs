// Sets up and runs the tests: `npm test -- [--yes] [--check] [SUITE | FOLDER | FILE]... [MOCHA OPTION]...`.
import { describeFailure, npm, runInBackground, SetupError } from './setup/programs.mjs';
import { loopbackOnly } from './test/isolation.mjs';
import { inBatches, inLanes } from './test/lanes.mjs';
import { runMocha } from './test/mocha.mjs';
import { provide, NEEDS_OWN_NETWORK } from './test/needs.mjs';
import { snapshotScriptedAgent } from './test/scripted-agent.mjs';
import { select } from './test/selection.mjs';

/** Up to `batch` files share one Mocha. */
const SUITES = {
  unit: { batch: 12 },
  integration: { batch: 20 },
  stress: { batch: 1 },
  agents: { batch: 1, offline: true },
  editor: { batch: 1, heavy: true, offline: true },
};

let passed = 0;
const failures = [];
let checked;

await attempt('set-up', async () => {
  const { suites, mochaArgs, isWhole, isAgreed, withCheck } = select(process.argv.slice(2));
  const empty = suites.find(({ files }) => files.length === 0);
  if (empty) throw new SetupError(`There is no *.test.ts file to run in ${empty.suite}.`);
  const chosen = suites.flatMap(({ files }) => files);
  const onInstalled = () => (checked = withCheck && attempt('check', () => npm(['run', 'check'], {}, runInBackground)));
  const provided = await provide(chosen, { isAgreed, attempt, onInstalled });
  const variables = { ...provided, ...(await snapshotScriptedAgent()) };
  const jobs = suites.map(({ suite, files }) => {
    const screen = { display: suite === 'editor' && 'CADRE_TEST_VSCODE' in variables };
    return { suite, files, heavy: SUITES[suite].heavy, variables, screen };
  });
  if (isWhole) await inLanes(jobs.flatMap(split), (job) => runJob(job, [], job.files.join(' ')));
  else for (const job of jobs) await runJob(job, mochaArgs);
  if (passed + failures.length === 0) throw new SetupError('No test matched.');
});
await checked;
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

function split(job) {
  return inBatches(job.files, SUITES[job.suite].batch).map((files) => ({ ...job, files }));
}

function runJob(job, mochaArgs, heading) {
  return attempt(job.suite, async () => {
    // So no mistake of a test's or of Cadre's can reach a real forge.
    const isOffline = SUITES[job.suite].offline || job.files.every((file) => NEEDS_OWN_NETWORK.test(file));
    const result = await runMocha({ ...job, prefix: isOffline ? loopbackOnly(job.screen) : [] }, mochaArgs, heading);
    passed += result.passed;
    failures.push(...result.failed.map(({ title, reason }) => `${job.suite}: ${title}\n    ${reason}`));
    if (result.failed.length === 0 && result.ending !== 0) {
      throw new SetupError(`Mocha ended with ${result.ending} on ${job.files.join(' ')}, as shown above.`);
    }
  });
}
