import assert from 'node:assert/strict';
import fs from 'node:fs';
import { medians, megabytes } from '../measure';
import { folderWith, processTeam, runTeam } from '../teams';

async function printing(bytes: number) {
  const workspace = folderWith(processTeam('sh', '-c', `yes 'One line of a long build log.' | head -c ${bytes}`));
  const { figures, tasks } = await runTeam(workspace);
  const [{ output, outputFile }] = tasks;
  assert.equal(outputFile ? fs.statSync(outputFile).size : output.length, bytes);
  fs.rmSync(workspace.home, { recursive: true });
  return figures;
}

export async function measure(rounds: number) {
  const { large, small } = await medians(Math.min(rounds, 3), {
    large: () => printing(2 ** 30),
    small: () => printing(2 ** 20),
  });
  const more = large.peak - small.peak;
  return [
    {
      workload: 'A process prints 1 GB, peak memory; 1 MB',
      cadre: megabytes(large.peak),
      baseline: megabytes(small.peak),
      result: `${megabytes(more)} more`,
      target: '≤ 100 MB more',
      met: more <= 100,
    },
  ];
}
