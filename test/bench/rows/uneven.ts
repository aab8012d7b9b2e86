import { medians, ratio, selfTimed, type Result } from '../measure';

const SLOTS = 4;
const STEP = 100;
/** Each graph fills four slots for this long, or has a path that is this long. */
const BEST = 20 * STEP;

const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));
const chain = (name: string, steps: number[]) =>
  steps.map((ms, n) => ({ id: `${name}-${n}`, ms, dependsOn: n > 0 ? [`${name}-${n - 1}`] : [] }));
const fillers = times(60, (n) => ({ id: `filler-${n}`, ms: STEP }));

const GRAPHS = {
  'One slow step per level': times(SLOTS, (lane) =>
    chain(
      `lane${lane}`,
      times(SLOTS, (level) => (level === lane ? BEST - 3 * STEP : STEP)),
    ),
  ).flat(),
  'A long chain listed last': [...fillers, ...chain('chain', Array(20).fill(STEP))],
  'A long `critical` task listed last': [...fillers, { id: 'long', ms: BEST, priority: 'critical' }],
  "One agent's backlog listed first": times(80, (n) => ({ id: `t${n}`, ms: STEP, assignee: `w${Math.floor(n / 20)}` })),
};

export async function measure(rounds: number) {
  const results: Result[] = [];
  for (const [name, tasks] of Object.entries(GRAPHS)) {
    const { cadre } = await medians(rounds, {
      cadre: () => selfTimed('timed-tasks.mjs', JSON.stringify({ slots: SLOTS, tasks })),
    });
    results.push(
      ratio(`${name}; the best schedule`, cadre.wall, BEST, 1.1),
      ratio('The same, from the first start to the last end', cadre.span, BEST),
    );
  }
  return results;
}
