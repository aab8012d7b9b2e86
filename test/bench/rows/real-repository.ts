import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { CLI } from '../../support/cli';
import { createRepository, teamOf } from '../../support/repository';
import { writeTeam } from '../../support/teams';
import { medians, ratio, timed } from '../measure';

const PROJECT = path.resolve(__dirname, '../../..');
const SETUP = 'npm ci --offline --ignore-scripts --no-audit --no-fund';
const VERIFY =
  'npx mocha --import tsx --timeout 60000 --recursive --extension test.ts test/unit/permissions test/unit/dialects test/unit/store';
const EDITS = { errors: 'src/system/errors.ts', emitter: 'src/system/emitter.ts', excerpt: 'src/system/excerpt.ts' };

/** A clone of this project's last commit, in which nothing is installed. */
function clone() {
  const landing = { setup: SETUP, setupInputs: ['package.json', 'package-lock.json'], verify: VERIFY };
  const repository = createRepository({}, { landing });
  repository.git('fetch', '-q', '--depth=1', PROJECT, 'HEAD');
  repository.git('reset', '-q', '--hard', 'FETCH_HEAD');
  const { npm_config_cache, npm_config_registry } = process.env;
  return { ...repository, env: { ...repository.env, npm_config_cache, npm_config_registry } };
}

async function byHand() {
  const repository = clone();
  const line = async (text: string) => (await timed('sh', ['-c', text], repository)).wall;
  const install = await line(SETUP);
  const all = install + (await line(VERIFY)) + (await line(VERIFY));
  fs.rmSync(repository.folder, { recursive: true });
  return { install, all };
}

async function withCadre() {
  const repository = clone();
  const cadre = (...args: string[]) => timed(process.execPath, [CLI, ...args], repository);
  const lines = Object.entries(EDITS).map(([id, file]) => [id, `echo '// A remark.' >> ${file}`]);
  const team = writeTeam(repository, teamOf(Object.fromEntries(lines), { land: 'review' }), '../team.yaml');
  const ran = await cadre('run', team, '--json');
  const all = ran.wall + (await cadre('land', JSON.parse(ran.stdout).goal.id)).wall;
  assert.equal(repository.lines('rev-list', 'FETCH_HEAD..main').length, 3);

  // The task prints the time at which it could begin. There is nothing to verify.
  const probe = teamOf({ probe: 'test -d node_modules/zod && date +%s%3N' }, { verify: '' });
  const [task] = JSON.parse((await cadre('run', writeTeam(repository, probe, '../team.yaml'), '--json')).stdout).tasks;
  fs.rmSync(repository.home, { recursive: true });
  return { all, ready: Number(task.output) - task.startedAt };
}

export async function measure(rounds: number) {
  const { cadre, floor } = await medians(Math.min(rounds, 3), { cadre: withCadre, floor: byHand });
  return [
    ratio(
      'Three small changes to this project, from the start until they have landed; one install and two test runs',
      cadre.all,
      floor.all,
      1.5,
    ),
    ratio('A later worktree, until it is ready to work in; one install', cadre.ready, floor.install, 0.1),
  ];
}
