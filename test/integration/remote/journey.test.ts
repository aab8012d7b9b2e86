import assert from 'node:assert/strict';
import { dump } from 'js-yaml';
import { cadre, endCommands, start } from '../../support/cli';
import { startCluster, type Cluster } from '../../support/cluster';
import { runner } from '../../support/repository';
import { until } from '../../support/until';

describe('a team on a runner', () => {
  let cluster: Cluster;
  // The server keeps its first list of runners, which is empty, for the whole test and not only for five seconds.
  before(async () => (cluster = await startCluster({ serverSettings: ['matching.TaskQueueInfoByBuildIdTTL="1h"'] })));
  after(async () => (await endCommands(), cluster.stop()));

  it('waits for a runner, works and is verified there, and lands here', async () => {
    const verify = 'test -e notes.txt -o ! -e count.txt && pwd | grep -q /runners/';
    const repository = cluster.repository({}, { landing: { verify, verifyOn: 'remote', land: 'auto' } });
    const finish = { call: 'finish_task', args: { status: 'done', commit_message: 'Write the notes' } };
    cluster.model.script({
      'Take notes.': [{ write: 'notes.txt', text: 'one\ntwo\n' }, finish, { say: 'Noted twice.' }],
    });
    const team = {
      runOn: 'remote',
      agents: [{ name: 'writer', backend: 'scripted' }, runner('counter')],
      tasks: [
        { id: 'notes', assignee: 'writer', description: 'Take notes.' },
        {
          id: 'count',
          assignee: 'counter',
          description: 'wc -l < notes.txt > count.txt; echo on $CADRE_RUNNER',
          dependsOn: ['notes'],
        },
      ],
    };
    repository.commit({ 'team.yaml': dump(team) });

    const run = start(repository, 'run', 'team.yaml', '--json');
    await until('word that there is no runner', () => /No runner is connected.*cadre runner/.test(run.output.stderr));
    const far = await cluster.addRunner('far', { slots: 2 });
    const { code, stdout, stderr } = await run.done;

    assert.equal(code, 0, stderr + far.said());
    const { tasks, goal } = JSON.parse(stdout);
    assert.deepEqual(
      tasks.map(({ output }) => output.trim()),
      ['Noted twice.', 'on far'],
    );
    assert.equal(goal.verified, true);
    assert.equal(repository.read('count.txt').trim(), '2');
    assert.equal(repository.history()[1], 'Write the notes');
    assert.deepEqual(cluster.refs(), []);

    // A runner clears up after it has answered, and the check sends no trial to one that is full.
    const path = await until('the runner to have a free slot', async () => {
      const { checks } = JSON.parse((await cadre(repository, 'doctor', '--json')).stdout);
      const found = checks.filter(({ id }) => ['temporal', 'git-remote', 'runners'].includes(id));
      return !found[2].detail.includes('2 of 2 slots') && found;
    });
    assert.deepEqual(
      path.map(({ state }) => state),
      ['ready', 'ready', 'ready'],
      path.map(({ detail }) => detail).join('\n'),
    );
    assert.match(path[2].detail, /^far: Cadre .* of 2 slots in use, scripted\nOne of them has fetched/);

    far.child.kill('SIGTERM');
    assert.equal(await far.exited, 0, far.said());
  });
});
