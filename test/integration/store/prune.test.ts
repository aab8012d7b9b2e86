import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../../src/store/layout';
import { cadre as cli } from '../../support/cli';
import { closeHosts, host } from '../../support/host';
import { shellAgent, task } from '../../support/teams';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const team = (line: string, more = {}) => ({ team: { agents: [shellAgent('m', line)], tasks: [task('a')], ...more } });

describe('pruning', () => {
  afterEach(closeHosts);

  it('deletes old runs with their chats, and an interrupted one only by name', async () => {
    const workspace = createWorkspace();
    const stored = (name: string) => fs.readdirSync(path.join(stateDirOf(workspace.home, workspace.folder), name));
    const first = await host(workspace);
    const done = await first.call('run_team', team('echo done'));
    await first.call('await_run', { run_id: done.run_id });
    const cut = await first.call('run_team', team('touch began; sleep 600'));
    await until('the task', () => workspace.has('began'));
    await assert.rejects(first.call('prune_runs', { run_id: cut.run_id }), /still going/);
    await first.close();

    const printed = async (...args: string[]) => (await cli(workspace, 'prune', ...args)).stdout.split('\nOn disk')[0];
    assert.equal(await printed(), 'No finished run or goal is that old.\n');
    assert.equal(await printed('--days', '0', '--dry-run'), `Would delete ${done.run_id}.\n`);
    assert.equal(stored('runs').length, 2);

    const second = await host(workspace);
    assert.equal(await printed('--days', '0'), `Deleted ${done.run_id}.\n`);
    await until('the member to leave the tree', () => !second.mirror.agents.has(1));
    await assert.rejects(second.call('get_run', { run_id: done.run_id }), /There is no run/);
    assert.deepEqual([stored('runs'), stored('transcripts')], [[cut.run_id], ['2.jsonl']]);
    await second.close();

    assert.equal((await cli(workspace, 'prune', '..')).code, 2);
    assert.equal(await printed(cut.run_id), `Deleted ${cut.run_id}.\n`);
    assert.deepEqual([stored('runs'), (await cli(workspace, 'runs')).stdout], [[], 'No runs.\n']);
  });

  it('is not needed for a command to leave past runs out of its view', async () => {
    const cadre = await host(createWorkspace());
    const { run_id } = await cadre.call('run_team', team('echo done'));
    await cadre.call('await_run', { run_id });
    const seen = (since: number) =>
      new Promise((resolve) =>
        cadre.client.subscribe('org', { since }, (message) => {
          if (message.kind === 'snapshot') resolve([message.agents.map(({ name }) => name), message.runs.length]);
        }),
      );
    assert.deepEqual(
      [await seen(0), await seen(Date.now() + 1)],
      [
        [['ea', 'm'], 1],
        [['ea'], 0],
      ],
    );
  });

  it('keeps a run until its work has landed or is discarded, and then deletes only the folders of its members', async () => {
    const workspace = createWorkspace();
    workspace.commit();
    const cadre = await host(workspace);
    const { run_id } = await cadre.call('run_team', team('touch work', { isolation: 'worktree' }));
    await cadre.call('await_run', { run_id });
    const { pruned, kept } = await cadre.call('prune_runs', { older_than_days: 0 });
    assert.deepEqual(pruned, []);
    assert.match(kept[0].reason, /has not landed/);

    const [change] = (await cadre.call('list_changes', {})).changes;
    const agents = path.join(stateDirOf(workspace.home, workspace.folder), 'agents');
    for (const name of [change.id, `${run_id}-m`, 'other']) fs.mkdirSync(path.join(agents, name), { recursive: true });
    await cadre.call('discard_change', { change: change.id });
    assert.deepEqual((await cadre.call('prune_runs', { older_than_days: 0 })).pruned, [run_id]);
    assert.deepEqual(fs.readdirSync(agents), ['other']);
  });
});
