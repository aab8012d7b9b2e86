import { host } from '../../support/host';
import { medians, ratio } from '../measure';
import { folderWith, processTeam, runTeam } from '../teams';

const RUNS = 1000;
const TEAM = processTeam('echo', 'Done.');

export async function measure(rounds: number) {
  const used = folderWith(TEAM);
  const cadre = await host(used);
  for (let n = 0; n < RUNS; n++)
    await cadre.call('await_run', { run_id: (await cadre.call('run_team', { file: 'team.yaml' })).run_id });
  await cadre.close();
  const { old, empty } = await medians(3 * rounds, {
    old: async () => (await runTeam(used)).figures,
    empty: async () => (await runTeam(folderWith(TEAM))).figures,
  });
  return [ratio('`cadre run` of one task after 1,000 runs; an empty store', old.wall, empty.wall, 1.5)];
}
