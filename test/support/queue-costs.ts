import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cadre } from './cli';
import { createRepository, runner } from './repository';
import { writeTeam } from './teams';

const GIT = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/** A repository that counts its installs, its test runs and Cadre's git commands. Its tests fail on a file named `bad*`. */
export function countingRepository(landing = {}, files = {}) {
  const repository = createRepository({ '.gitignore': 'node_modules\n', lock: '1\n', ...files });
  const { stage, env } = repository;
  const log = (name: string) => path.join(stage, `${name}.log`);
  const entries = (name: string) =>
    (fs.existsSync(log(name)) ? fs.readFileSync(log(name), 'utf8') : '').split('\n').slice(0, -1);
  const bin = path.join(stage, 'bin');
  fs.mkdirSync(bin);
  fs.writeFileSync(path.join(bin, 'git'), `#!/bin/sh\necho "$*" >> ${log('git')}\nexec ${GIT} "$@"\n`, { mode: 0o755 });
  const setup = `echo >> ${log('installs')}; mkdir node_modules && cp lock node_modules/installed`;
  const verify = `echo >> ${log('tests')}; cmp lock node_modules/installed && ! ls bad* 2>/dev/null`;
  const settings = { setup, verify, setupInputs: ['lock'], ...landing };
  repository.configure({ permissions: { default: 'auto-approve' }, landing: settings });
  return {
    ...repository,
    settings,
    /** Where the `cadre` command finds the git that counts. */
    counted: { folder: repository.folder, env: { ...env, PATH: `${bin}:${env.PATH}` } },
    gitCommands: () => entries('git'),
    counts: () => ({
      installs: entries('installs').length,
      tests: entries('tests').length,
      git: entries('git').length,
    }),
  };
}

interface Work {
  changes: number;
  land: 'auto' | 'review';
  /** The number of the change that fails the tests. */
  bad?: number;
  /** Each change depends on the one before it. */
  isChain?: boolean;
  snapshots?: boolean;
  /** It lands with `--all`, and not by naming the goal. */
  landsAll?: boolean;
}

/** Runs so many tasks, 16 at a time, and lands them. Each adds a file and edits another. */
export async function costsOf({ changes, land, bad, isChain, snapshots = true, landsAll }: Work) {
  const numbers = Array.from({ length: changes }, (_, n) => n);
  const repository = countingRepository({ snapshots }, Object.fromEntries(numbers.map((n) => [`src/${n}`, 'old\n'])));
  const tasks = numbers.map((n) => ({
    id: `t${n}`,
    description: `echo ${n} > src/${n}; touch ${n === bad ? 'bad' : 'new'}-${n}`,
    ...(isChain && n > 0 && { dependsOn: [`t${n - 1}`] }),
  }));
  const agents = Array.from({ length: 16 }, (_, n) => runner(`w${n}`));
  const team = writeTeam(
    repository,
    { isolation: 'worktree', land, maxConcurrency: 16, agents, tasks },
    '../team.yaml',
  );
  const began = performance.now();
  const ran = await cadre(repository.counted, 'run', team, '--json');
  assert.equal(ran.code, bad === undefined ? 0 : 1, ran.stderr);
  if (land === 'review') await cadre(repository.counted, 'land', landsAll ? '--all' : JSON.parse(ran.stdout).goal.id);
  const landed = repository.lines('ls-tree', '--name-only', 'main').filter((file) => /^(new|bad)-/.test(file));
  assert.deepEqual(landed.sort(), numbers.flatMap((n) => (n === bad ? [] : `new-${n}`)).sort());
  return { ...repository.counts(), wall: performance.now() - began, commands: repository.gitCommands() };
}
