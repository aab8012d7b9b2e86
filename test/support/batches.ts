import fs from 'node:fs';
import { hostRepository } from './landing';
import { countingRepository } from './queue-costs';
import { teamOf } from './repository';

/**
 * Runs these lines as tasks, and lets the test of the base end only when all their changes are in the queue, in this
 * order. `passed` has the trees on which `check` has passed.
 */
export async function together(
  lines: Record<string, string>,
  { check = 'true', land = 'auto', files = {}, ...landing } = {},
  before?,
) {
  const repository = countingRepository({}, files);
  const { stage, settings } = repository;
  const waitFor = (name: string) => `until [ -e ${stage}/${name} ]; do sleep 0.05; done`;
  const verify = `${waitFor('go')}; ${settings.verify} && { ${check}; } && git rev-parse HEAD^{tree} >> ${stage}/passed`;
  repository.configure({
    permissions: { default: 'auto-approve' },
    limits: { maxWorking: 16 },
    landing: { ...settings, verify, snapshots: false, ...landing },
  });
  before?.(repository);
  const cadre = await hostRepository(repository, { attended: false });
  const held = Object.entries(lines).map(([id, line]) => [id, `${line}; ${waitFor(`offer-${id}`)}`]);
  const run = await cadre.run(teamOf(Object.fromEntries(held), { land, maxConcurrency: 16 }));
  for (const id of Object.keys(lines)) {
    fs.writeFileSync(`${stage}/offer-${id}`, '');
    await cadre.reaches(id, 'queued');
  }
  fs.writeFileSync(`${stage}/go`, '');
  const result = await run.ended();
  const passed = fs.readFileSync(`${stage}/passed`, 'utf8').split('\n');
  const hasPassed = (ref: string) =>
    repository.lines('reflog', '--format=%T', ref).every((tree) => passed.includes(tree));
  return { repository, cadre, result, hasPassed, by: Object.fromEntries(result.tasks.map((task) => [task.id, task])) };
}

export const touching = (...names: string[]) => Object.fromEntries(names.map((name) => [name, `touch ${name}`]));
export const landings = ({ tasks }) => tasks.map(({ landing }) => landing).join(' ');
