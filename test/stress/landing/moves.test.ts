import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, cadre as command, endCommands, start } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { attempt, hostRepository } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';
import { writeTeam } from '../../support/teams';
import { until } from '../../support/until';

describe('work that waits', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  for (const moved of ['home', 'folder']) {
    it(`goes on after the ${moved} has moved`, async () => {
      const repository = createRepository({ 'sub/file': '' });
      const first = await hostRepository(repository);
      await first.hire('w', [{ run: 'touch one' }]);
      await first.hire('plain', [], { isolation: 'none', workdir: 'sub' });
      await first.settle();
      await first.close();
      const [from, to] = [repository[moved], `${repository[moved]}-moved`];
      fs.renameSync(from, to);

      const after = { ...repository, [moved]: to };
      const second = await hostRepository(after);
      repository.script({ Again: [{ run: 'git status -s && touch two' }] });
      await second.ask('Again', 'w');
      await second.ask('Again', 'plain');
      assert.equal((await second.call('land_change', { change: 'w' })).landed, true);
      assert.deepEqual(
        [...['one', 'two', 'sub/two'].map((file) => path.join(after.folder, file)), from].map(fs.existsSync),
        [true, true, true, false],
      );
    });
  }

  it('keeps its long outputs and its scheduled teams after the folder has moved', async () => {
    const repository = createRepository();
    const first = await hostRepository(repository);
    const { run_id, ended } = await first.run(teamOf({ t: 'seq 200000' }));
    await ended();
    await first.close();
    const file = writeTeam(repository, teamOf({ nightly: 'touch ran' }));
    await call(repository, 'schedule_run', { file, delay_seconds: 0 });
    const after = { ...repository, folder: `${repository.folder}-moved` };
    fs.renameSync(repository.folder, after.folder);
    const { tasks } = await (await hostRepository(after)).call('get_run', { run_id });
    assert.match(fs.readFileSync(tasks[0].outputFile, 'utf8'), /200000\n$/);
    await until('the scheduled team', () => fs.existsSync(path.join(after.folder, 'ran')));
  });

  it('is landed by "land --all" after the folder has moved to another disk, and not in a copy', async () => {
    const repository = createRepository();
    await attempt(repository, 'touch new', { land: 'review' });
    const after = { ...repository, folder: `${repository.folder}-moved` };
    fs.cpSync(repository.folder, after.folder, { recursive: true });
    fs.cpSync(repository.folder, `${repository.folder}-copy`, { recursive: true });
    assert.match((await command({ ...after, folder: `${repository.folder}-copy` }, 'land')).stdout, /No change/);
    fs.rmSync(repository.folder, { recursive: true });
    assert.equal((await command(after, 'land', '--all')).code, 0);
    assert.equal(fs.existsSync(path.join(after.folder, 'new')), true);
  });

  it('is landed by "land --all" after Ctrl-C during `verify`, and unfinished work is listed and left', async () => {
    const repository = createRepository();
    const [began, half] = ['began', 'half'].map((name) => path.join(repository.stage, name));
    const verify = `if [ -e new ] && mkdir ${began}; then sleep 600; fi`;
    const team = teamOf({ done: 'touch new', half: `touch half ${half}; sleep 600` }, { verify });
    const run = start(repository, 'run', writeTeam(repository, team, '../team.yaml'));
    await until('verify to begin', () => fs.existsSync(began) && fs.existsSync(half));
    run.child.kill('SIGINT');
    await run.done;
    const first = await command(repository, 'land', '--all');
    assert.deepEqual([first.code, repository.has('new'), repository.has('half')], [0, true, false]);
    const second = await command(repository, 'land', '--all');
    assert.equal(second.code, 1);
    assert.match(second.stdout, /half-\w+: Skipped/);
  });
});
