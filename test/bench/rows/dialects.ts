import { DIALECTS } from '../../../src/builtin/dialects/parser';
import { medians, ratio, selfTimed, type Result } from '../measure';

export async function measure(rounds: number) {
  const results: Result[] = [];
  const growths: { dialect: string; large: number; small: number }[] = [];
  for (const dialect of DIALECTS) {
    const run = (side: string, megabytes: number) => () => selfTimed('parse-dialect.mjs', side, dialect, megabytes);
    const { small, large, append } = await medians(Math.min(rounds, 3), {
      small: run('parse', 1),
      large: run('parse', 4),
      append: run('append', 1),
    });
    results.push(ratio(`Parsing 1 MB of \`${dialect}\`; appending`, small.wall, append.wall, 5));
    growths.push({ dialect, large: large.wall, small: small.wall });
  }
  const [worst] = growths.sort((a, b) => b.large / b.small - a.large / a.small);
  // Linear is 4, and quadratic would be 16.
  return [...results, ratio(`Parsing 4 MB; 1 MB (the worst: \`${worst.dialect}\`)`, worst.large, worst.small, 5)];
}
