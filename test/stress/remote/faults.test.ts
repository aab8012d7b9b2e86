import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dump } from 'js-yaml';
import { cadre, start } from '../../support/cli';
import { gates, withCluster } from '../../support/cluster';
import { hostRepository } from '../../support/landing';
import { allGone, descendantsOf, isRunning } from '../../support/processes';
import { teamOf } from '../../support/repository';
import { until } from '../../support/until';

describe('runners in networks of their own, under faults', function () {
  this.timeout(120_000);
  const shared = withCluster();

  /** A team whose tasks each wait at a gate, and then add a line to a file of their own. None may be retried. */
  function gatedTeam(...names: string[]) {
    const gate = gates(shared.cluster);
    const repository = shared.cluster.repository();
    const lines = names.map((name) => [
      name,
      `echo begun on $CADRE_RUNNER; ${gate.line(name)}; echo $CADRE_RUNNER >> ${name}.txt`,
    ]);
    const team = teamOf(Object.fromEntries(lines), { runOn: 'remote' });
    repository.commit({ 'team.yaml': dump(team) });
    return { gate, repository, team };
  }

  async function succeeded(run: ReturnType<typeof start>) {
    const { code, stdout, stderr } = await run.done;
    assert.equal(code, 0, stderr);
    return { ...JSON.parse(stdout), stderr };
  }

  it('gives a runner no folder of the controller, and no way to it', async () => {
    const { cluster } = shared;
    const repository = cluster.repository();
    await cluster.addRunner('a');
    const look = `ls -A ${repository.env.HOME}; ip -o -4 addr | awk '{print $4}'; readlink /proc/self/ns/net`;
    const { tasks } = await (
      await (await hostRepository(repository)).run(teamOf({ look }, { runOn: 'remote' }))
    ).ended();
    const [loopback, address, network] = tasks[0].output.trim().split('\n');
    assert.deepEqual([loopback, address.slice(0, 6)], ['127.0.0.1/8', '10.77.']);
    assert.notEqual(network, fs.readlinkSync('/proc/self/ns/net'));
  });

  it("starts a killed runner's attempts again elsewhere, with no retry", async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one', 'two');
    const a = await cluster.addRunner('a', { slots: 2 });
    const run = start(repository, 'run', 'team.yaml', '--json');
    const first = await Promise.all([gate.started('one'), gate.started('two')]);
    await cluster.addRunner('b', { slots: 2 });
    await a.kill();
    await allGone(first.map(({ pid }) => pid));
    await Promise.all([gate.started('one', 2), gate.started('two', 2)]);
    gate.open();

    const { tasks, stderr } = await succeeded(run);
    assert.deepEqual(
      tasks.map(({ attempts, output }) => [attempts, output]),
      [
        [1, 'begun on b\n'],
        [1, 'begun on b\n'],
      ],
    );
    assert.match(stderr, /The runner a was lost, so this turn starts again on b/);
    assert.deepEqual([repository.read('one.txt'), repository.read('two.txt')], ['b\n', 'b\n']);
    assert.deepEqual(cluster.refs(), []);
  });

  for (const order of ['before', 'after']) {
    it(`lands a change once, though a runner that was cut off finishes and comes back ${order} its successor is done`, async () => {
      const { cluster } = shared;
      const { gate, repository } = gatedTeam('one');
      const a = await cluster.addRunner('a');
      const run = start(repository, 'run', 'team.yaml', '--json');
      const { pid } = await gate.started('one');
      await cluster.addRunner('b');
      a.network.cutOff();
      await gate.started('one', 2);
      gate.open('a');
      await allGone([pid]);
      const comeBack = async () => {
        a.network.reconnect();
        const [, kept] = await until(
          'the lost runner to give up',
          () => /changed stay in (\S+)/.exec(a.said()),
          90_000,
        );
        assert.equal(fs.readFileSync(`${kept}/one.txt`, 'utf8'), 'a\n');
      };
      if (order === 'before') await comeBack();
      gate.open('b');
      const { tasks } = await succeeded(run);
      if (order === 'after') await comeBack();

      assert.equal(tasks[0].attempts, 1);
      assert.equal(repository.read('one.txt'), 'b\n');
      assert.equal(repository.history().length, 3);
      await cluster.noRefsLeft();
    });
  }

  it('ends the processes of a runner that comes back to find its job taken', async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one');
    const a = await cluster.addRunner('a');
    const run = start(repository, 'run', 'team.yaml', '--json');
    const lost = await gate.started('one');
    await cluster.addRunner('b');
    a.network.cutOff();
    const successor = await gate.started('one', 2);
    a.network.reconnect();
    await allGone([lost.pid]);
    assert.ok(isRunning(successor.pid));
    gate.open();
    await succeeded(run);
    assert.equal(repository.read('one.txt'), 'b\n');
  });

  for (const how of ['killed', 'closed']) {
    it(`finishes attempts while the controller is ${how}, and collects them on resume`, async () => {
      const { cluster } = shared;
      const { gate, repository, team } = gatedTeam('one', 'two');
      const a = await cluster.addRunner('a', { slots: 2 });
      const command = how === 'killed' ? start(repository, 'run', 'team.yaml') : undefined;
      const window = command ? undefined : await hostRepository(repository);
      await window?.run(team);
      await Promise.all([gate.started('one'), gate.started('two')]);
      command?.child.kill('SIGKILL');
      await (command?.done ?? window.close());
      gate.open();
      await until('both to finish', () => a.said().match(/: finished/g)?.length === 2);
      await a.kill();
      // A window that opens and closes meanwhile must leave the results alone.
      await (await hostRepository(repository)).close();

      const { tasks } = await succeeded(start(repository, 'resume', '--json'));
      assert.deepEqual(
        tasks.map(({ output }) => output),
        ['begun on a\n', 'begun on a\n'],
      );
      assert.deepEqual(
        [gate.starts('one').length, repository.read('one.txt'), repository.read('two.txt')],
        [1, 'a\n', 'a\n'],
      );
      assert.deepEqual(cluster.refs(), []);
    });
  }

  it('follows an attempt that is still under way when the controller is back', async () => {
    const { gate, repository } = gatedTeam('one');
    await shared.cluster.addRunner('a');
    const run = start(repository, 'run', 'team.yaml');
    await gate.started('one');
    run.child.kill('SIGKILL');
    await run.done;
    const resumed = start(repository, 'resume', '--json');
    await until('the run to go on', () => resumed.output.stderr.includes('one'));
    gate.open();
    await succeeded(resumed);
    assert.deepEqual([gate.starts('one').length, repository.read('one.txt')], [1, 'a\n']);
  });

  it('does no work twice over a restart of the Temporal server, whether it has ended meanwhile or not', async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one', 'two');
    await Promise.all([cluster.addRunner('a'), cluster.addRunner('b')]);
    const run = start(repository, 'run', 'team.yaml', '--json');
    const [one, two] = await Promise.all([gate.started('one'), gate.started('two')]);
    await cluster.addRunner('idle', { slots: 2 });
    await cluster.killServer();
    await until('word of the outage', () =>
      /cannot reach the Temporal server.*waits meanwhile/.test(run.output.stderr),
    );
    gate.open(one.runner);
    await allGone([one.pid]);
    // The outage must outlast the heartbeat timeout.
    const since = Date.now();
    await until('Temporal to take the runners for lost', () => Date.now() > since + 5000);
    await cluster.startServer();
    await until('the finished work to land', () => repository.has('one.txt'));
    await until('another runner to leave the other job alone', () =>
      /goes on with its first runner/.test(cluster.logs()),
    );
    assert.ok(isRunning(two.pid));
    gate.open();

    await succeeded(run);
    assert.deepEqual([gate.starts('one').length, gate.starts('two').length], [1, 1]);
    assert.deepEqual([repository.read('one.txt'), repository.read('two.txt')], [`${one.runner}\n`, `${two.runner}\n`]);
  });

  it('takes the result of a runner that was only cut off for a while, if no other has begun its job', async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one');
    const a = await cluster.addRunner('a');
    const run = start(repository, 'run', 'team.yaml', '--json');
    await gate.started('one');
    a.network.cutOff();
    await until('Temporal to take it for lost', () => cluster.activityOf(cluster.workflows()[0]).attempt > 1);
    a.network.reconnect();
    gate.open();
    await succeeded(run);
    assert.deepEqual([gate.starts('one').length, repository.read('one.txt')], [1, 'a\n']);
  });

  it('gives up on a job that kills every runner that takes it', async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one');
    const run = start(repository, 'run', 'team.yaml', '--json');
    for (let count = 1; count <= 5; count++) {
      const runner = await cluster.addRunner(`victim-${count}`);
      await gate.started('one', count);
      await runner.kill();
    }
    await cluster.addRunner('last');
    assert.match(JSON.parse((await run.done).stdout).tasks[0].error, /has lost its runner 5 times/);
    assert.equal(gate.starts('one').length, 5);
  });

  it('keeps the files on the runner if the git remote refuses them', async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one');
    await cluster.addRunner('a');
    const run = start(repository, 'run', 'team.yaml', '--json');
    await gate.started('one');
    cluster.git('config', 'receive.maxInputSize', '10');
    gate.open();
    const { stdout } = await run.done.finally(() => cluster.git('config', '--unset', 'receive.maxInputSize'));
    const [, kept] = /cannot push to the git remote.*has changed stay in (\S+)/.exec(JSON.parse(stdout).tasks[0].error);
    assert.equal(fs.readFileSync(`${kept}/one.txt`, 'utf8'), 'a\n');
  });

  it('waits out a git remote that is away for a while', async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one');
    const a = await cluster.addRunner('a');
    const run = start(repository, 'run', 'team.yaml', '--json');
    await gate.started('one');
    await cluster.killGit();
    gate.open();
    await until('word of the outage', () => /cannot push to the git remote/.test(a.said()));
    await cluster.startGit();
    await succeeded(run);
    assert.deepEqual([gate.starts('one').length, repository.read('one.txt')], [1, 'a\n']);
  });

  it('ends the whole process tree at a cancel, and keeps the files so far', async () => {
    const { cluster } = shared;
    const gate = gates(cluster);
    const repository = cluster.repository();
    const line = `echo half > half.txt; trap '' TERM; setsid sleep 600 & ${gate.line('one')}`;
    repository.commit({ 'team.yaml': dump(teamOf({ one: line }, { runOn: 'remote' })) });
    await cluster.addRunner('a');
    const run = start(repository, 'run', 'team.yaml');
    const { pid } = await gate.started('one');
    const tree = [pid, ...descendantsOf(pid).map((each) => each.pid)];
    await until('the controller to hear of it', async () =>
      (await cadre(repository, 'list')).stdout.includes('running'),
    );
    run.child.kill('SIGINT');
    assert.equal((await run.done).code, 130);

    assert.deepEqual(tree.filter(isRunning), []);
    const [worktree] = repository.worktrees()[0].split(' ');
    assert.equal(fs.readFileSync(`${worktree}/half.txt`, 'utf8'), 'half\n');
    assert.deepEqual([repository.has('half.txt'), cluster.refs()], [false, []]);
  });

  it('finishes what it has after SIGTERM, and takes no more', async () => {
    const { cluster } = shared;
    const { gate, repository } = gatedTeam('one', 'two');
    const a = await cluster.addRunner('a');
    const run = start(repository, 'run', 'team.yaml', '--json');
    const count = () => gate.starts('one').length + gate.starts('two').length;
    await until('the first to start', count);
    a.child.kill('SIGTERM');
    await until('the runner to hear that', () => a.said().includes('takes no more work'));
    gate.open();
    assert.equal(await a.exited, 0, a.said());
    assert.equal(count(), 1);
    await until('word that there is no runner', () => run.output.stderr.includes('No runner is connected'));

    await cluster.addRunner('b');
    await succeeded(run);
    assert.deepEqual([repository.read('one.txt'), repository.read('two.txt')].sort(), ['a\n', 'b\n']);
    await until('every workflow to close', () =>
      cluster.workflows().every(({ status }) => status.endsWith('COMPLETED')),
    );
  });

  it('takes back a job that no runner has begun', async () => {
    const { cluster } = shared;
    const { gate, repository, team } = gatedTeam('one');
    const window = await hostRepository(repository);
    const { run_id } = await window.run(team);
    await until('the job to be sent', () => cluster.workflows().length === 1);
    await window.call('cancel_run', { run_id });
    await cluster.noRefsLeft();

    await cluster.addRunner('a');
    const { tasks } = await (await window.run(teamOf({ other: 'echo done' }, { runOn: 'remote' }))).ended();
    assert.deepEqual([tasks[0].output, gate.starts('one')], ['done\n', []]);
  });
});
