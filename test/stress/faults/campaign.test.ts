import assert from 'node:assert/strict';
import { endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { noFaults, Round } from './round';

const FIRST_SEED = Number(process.env.CADRE_TEST_SEED ?? 1);
const ROUNDS = Number(process.env.CADRE_TEST_RUNS ?? 2);

describe('a run in worktrees whose controller and agents are killed at random', function () {
  this.timeout(180_000);
  const tally = { rounds: 0, 'acknowledged mails': 0 };
  afterEach(() => Promise.all([closeHosts(), endCommands()]));
  after(() =>
    console.log(
      `    ${Object.entries(tally)
        .map(([name, count]) => `${name}: ${count}`)
        .join(', ')}`,
    ),
  );

  for (let seed = FIRST_SEED; seed < FIRST_SEED + ROUNDS; seed++) {
    it(`repeats no finished task, loses no mail, leaves no process and damages nothing (seed ${seed})`, async () => {
      const round = new Round();
      await round.play(seed);
      tally.rounds++;
      tally['acknowledged mails'] += round.acknowledged.length;
      for (const victim of round.kills) tally[`kills of ${victim}`] = (tally[`kills of ${victim}`] ?? 0) + 1;
      assert.deepEqual(round.faults, noFaults());
    });
  }
});
