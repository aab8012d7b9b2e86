import { medians, ratio, selfTimed, time, type Result } from '../measure';

export async function measure(rounds: number) {
  const results: Result[] = [];
  for (const shape of ['wide', 'chained']) {
    const run = (count: number) => () => selfTimed('instant-tasks.mjs', count, shape);
    const { small, large, flushes } = await medians(Math.min(rounds, 3), {
      small: run(10_000),
      large: run(100_000),
      flushes: () => selfTimed('flushes.mjs', shape === 'wide' ? 10_000 / 8 : 10_000),
    });
    const cpu = time(small.cpu);
    results.push(
      {
        workload: `10,000 instant tasks, ${shape}, CPU; only their flushes`,
        cadre: cpu,
        baseline: time(flushes.cpu),
        result: cpu,
        target: '< 2 s',
        met: small.cpu < 2000,
      },
      ratio(`100,000 of them; 10,000`, large.cpu, small.cpu, 12),
    );
  }
  return results;
}
