// The fault campaign at length: `npm run faults -- [ROUNDS [FIRST SEED]]`.
import { main, run } from './setup/programs.mjs';

const [rounds = '200', seed = '1'] = process.argv.slice(2);
await main(() =>
  run(process.execPath, ['scripts/test.mjs', 'test/stress/faults/campaign.test.ts'], {
    env: { ...process.env, CADRE_TEST_RUNS: rounds, CADRE_TEST_SEED: seed },
  }),
);
