import { medians, program, ratio, timed } from '../measure';

async function cpuOf(count: number, isolation: string) {
  const { stdout } = await timed(process.execPath, [
    '--import',
    'tsx',
    program('many-workers.ts'),
    String(count),
    isolation,
  ]);
  return JSON.parse(stdout);
}

export async function measure() {
  const sizes = { none: [2200, 8800], worktree: [500, 2000] };
  const results = [];
  for (const [isolation, [few, many]] of Object.entries(sizes)) {
    const { short, long } = await medians(1, {
      short: () => cpuOf(few, isolation),
      long: () => cpuOf(many, isolation),
    });
    const [what, base] = [many, few].map((count) => count.toLocaleString('en-US'));
    const where = isolation === 'none' ? 'in the folder' : 'in worktrees';
    results.push(ratio(`${what} workers ${where}, one after another: CPU; ${base}`, long.cpu, short.cpu, 4.4));
  }
  return results;
}
