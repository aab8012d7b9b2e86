import { costsOf } from '../../support/queue-costs';
import { medians, type Result } from '../measure';

type Work = Parameters<typeof costsOf>[0];

const count = (amount: number) => Math.round(amount).toLocaleString('en-US');

/** `floor` is the least that any queue could do. */
function atMost(workload: string, amount: number, floor: number, limit: number): Result {
  const result = `${(amount / floor).toFixed(1)}×`;
  return {
    workload,
    cadre: count(amount),
    baseline: count(floor),
    result,
    target: `≤ ${count(limit)}`,
    met: amount <= limit,
  };
}

export async function measure(rounds: number) {
  const costs = async (work: Work) => {
    const once = async () => {
      const { installs, tests, git } = await costsOf(work);
      return { installs, tests, git };
    };
    return (await medians(Math.min(rounds, 3), { once })).once;
  };
  const results: Result[] = [];
  for (const land of ['auto', 'review'] as const) {
    const [good, bad] = [await costs({ changes: 16, land }), await costs({ changes: 16, land, bad: 7 })];
    results.push(
      atMost(
        `16 changes under \`${land}\`, until they have landed: test runs; the base and one batch`,
        good.tests,
        2,
        4,
      ),
      atMost('The same: installs', good.installs, 1, 1),
      atMost('The same with one bad change: test runs; those two, four halvings and the rest', bad.tests, 7, 12),
    );
  }
  const many = await costs({ changes: 100, land: 'review' });
  results.push(
    atMost('100 changes under `review`: test runs; the base and seven batches', many.tests, 8, 10),
    atMost('The same: git commands; by hand, 6 for each', many.git, 600, 2000),
  );
  const chains = [];
  for (const changes of [10, 20, 40]) chains.push((await costsOf({ changes, land: 'review', isChain: true })).git);
  const growth = chains[2] / chains[0];
  results.push({
    workload: 'A chain of 10, 20 and 40 changes: git commands; by hand',
    cadre: chains.map(count).join(', '),
    baseline: '60, 120, 240',
    result: `${growth.toFixed(2)}× for 4 times the length`,
    target: 'linear',
    met: growth <= 4.4,
  });
  return results;
}
