import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { endCommands, serve, start } from '../support/cli';
import { createRepository, numbered, teamOf } from '../support/repository';
import { scratchDir } from '../support/scratch';
import { writeTeam } from '../support/teams';
import { until } from '../support/until';

const SEED = Number(process.env.CADRE_TEST_SEED ?? 1);
const VERIFY = `for left in left-*; do
  [ -e "right-\${left#left-}" ] && { echo "$left meets its right"; exit 1; }
done
! ls broken-* 2>/dev/null && ! grep -q '^<<<<<<<' shared clash
`;

const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n + 1));

/** 30 good changes, 4 pairs in textual conflict, 4 pairs that fail only together, and 4 that fail alone. */
const CHANGES = [
  ...times(18, (n) => ({ id: `own-${n}`, line: `echo ${n} > own-${n}` })),
  ...times(12, (n) => ({ id: `shared-${n}`, line: `sed -i '${n * 5}s/$/ shared-${n}/' shared` })),
  ...['a', 'b'].flatMap((side) =>
    times(4, (n) => ({ id: `clash-${n}${side}`, line: `sed -i '${n * 5}s/$/ ${side}/' clash`, rivalry: `clash-${n}` })),
  ),
  ...['left', 'right'].flatMap((side) =>
    times(4, (n) => ({ id: `${side}-${n}`, line: `touch ${side}-${n}`, rivalry: `pair-${n}` })),
  ),
  ...times(4, (n) => ({ id: `broken-${n}`, line: `touch broken-${n}`, isBad: true })),
];

describe('the merge queue under stress', () => {
  afterEach(endCommands);

  it(`lands 50 concurrent changes beside a user who edits and commits (seed ${SEED})`, async function () {
    this.timeout(600_000);
    const files = { 'verify.sh': VERIFY, shared: numbered(70), clash: numbered(30), staged: '0\n', unstaged: '0\n' };
    const repository = createRepository(files, { limits: { maxWorking: 50 } });
    const [[order], dice] = [
      fc.sample(fc.shuffledSubarray(CHANGES, { minLength: 50 }), { seed: SEED, numRuns: 1 }),
      fc.sample(fc.noBias(fc.nat(999)), { seed: SEED, numRuns: 2000 }),
    ];
    const roll = () => dice[dice.push(dice.shift()) - 1];
    // No change is offered until all fifty are in their worktrees, so all start from one commit.
    const passed = path.join(repository.stage, 'passed');
    const [arrived, go] = [scratchDir(), path.join(repository.stage, 'go')];
    const lines = order.map(({ id, line }) => [
      id,
      `${line}; touch ${arrived}/${id}; until [ -e ${go} ]; do sleep 1; done; sleep 0.${roll()}`,
    ]);
    const team = writeTeam(
      repository,
      teamOf(Object.fromEntries(lines), {
        verify: `sh verify.sh && git rev-parse HEAD^{tree} >> ${passed}`,
        maxConcurrency: 50,
      }),
      '../team.yaml',
    );

    // As a person does, the user tries again when git says that it is busy, or has dropped an `add` for a merge.
    async function asUser(line: string) {
      let refusal: unknown;
      const attempt = () =>
        promisify(execFile)('sh', ['-c', line], { cwd: repository.folder, env: repository.env }).catch(
          (error) => void (refusal = `${error.stderr}${error.stdout}`),
        );
      await until(line, attempt).catch((error) => assert.fail(`${error.message} ${refusal}`));
    }
    const written = { staged: 'staged\n', unstaged: '0\n', untracked: '' };
    repository.write('staged', written.staged);
    repository.git('add', 'staged');
    await serve(repository);
    const run = start(repository, 'run', team, '--json');
    await until('all fifty to have worked', () => fs.readdirSync(arrived).length === 50, 300_000);
    fs.writeFileSync(go, '');

    const commits: string[] = [];
    for (let step = 1; run.child.exitCode === null; step++) {
      for (const file of ['unstaged', 'untracked']) repository.write(file, (written[file] += `${step}\n`));
      // A user who commits more often than verify takes would keep anything from landing, so these wait for a landing.
      const landed = run.output.stderr.split('] landed as').length - 1;
      if (landed >= commits.length * 3 && roll() < 600) {
        repository.write(`user-${step}`, `${step}\n`);
        await asUser(`git add user-${step} && git commit -qm 'User ${step}' -- user-${step}`);
        commits.push(`User ${step}`);
      }
      await sleep(roll() / 5);
    }
    const { tasks } = JSON.parse((await run.done).stdout);
    const by = Object.fromEntries(tasks.map((task) => [task.id, task]));

    const line = repository.lines('rev-list', '--first-parent', 'main');
    const check = `for commit; do mkdir $commit; git -C "$FROM" archive $commit | tar -xC $commit; (cd $commit; sh verify.sh) || echo FAILS $commit; done`;
    const checked = await promisify(execFile)('sh', ['-c', check, 'sh', ...line], {
      cwd: scratchDir(),
      env: { ...repository.env, FROM: repository.folder },
    });
    assert.equal(checked.stdout, '');

    const moves = repository.lines('reflog', '--format=%T %gs', 'main').filter((move) => move.endsWith(' cadre'));
    const untested = moves.filter((move) => !fs.readFileSync(passed, 'utf8').includes(move.split(' ')[0]));
    assert.deepEqual([untested, moves.length > 0 && moves.length < 38], [[], true]);

    const landed = CHANGES.filter(({ id }) => by[id].landing === 'landed');
    for (const { id, rivalry, isBad } of CHANGES) {
      const rivalsLanded = landed.filter((other) => other.id !== id && rivalry && other.rivalry === rivalry).length;
      const isDue = !isBad && rivalsLanded === 0;
      assert.deepEqual(
        [id, by[id].status, by[id].landing],
        isDue ? [id, 'completed', 'landed'] : [id, 'failed', 'failed'],
        by[id].error,
      );
      if (isDue) assert.ok(line.includes(by[id].commit), id);
      else
        assert.equal(
          repository.lines('diff', '--name-only', `main...${by[id].branch}`).join(),
          id.startsWith('clash') ? 'clash' : id,
        );
    }
    assert.equal(landed.length, 38);
    assert.equal(
      repository.read('shared'),
      numbered(70, Object.fromEntries(times(12, (n) => [n * 5, `${n * 5} shared-${n}`]))),
    );
    for (let n = 1; n <= 18; n++) assert.equal(repository.read(`own-${n}`), `${n}\n`);

    assert.ok(commits.length >= 5, `The user made only ${commits.length} commits.`);
    assert.deepEqual(
      repository
        .history()
        .filter((subject) => subject.startsWith('User'))
        .reverse(),
      commits,
    );
    assert.equal(line.length, 1 + landed.length + commits.length);
    assert.equal(repository.lines('ls-files', 'user-*').length, commits.length);
    assert.deepEqual(Object.keys(written).map(repository.read), Object.values(written));
    assert.equal(repository.uncommitted().status, 'M  staged\n M unstaged\n?? untracked');
    await until('the clean-up', () => repository.branches().length === 12 && repository.worktrees().length === 12);
    assert.ok(repository.succeeds('fsck', '--no-dangling'));
  });
});
