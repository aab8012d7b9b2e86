import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../../src/store/layout';
import { cadre as command, endCommands } from '../../support/cli';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { until } from '../../support/until';

const filesIn = (repository, part: string) =>
  fs.readdirSync(path.join(stateDirOf(repository.home, repository.folder), part), { recursive: true }).map(String);
const objectsOf = (repository) => filesIn(repository, 'objects').filter((file) => /^\w\w\/\w+$/.test(file));

describe('the space that a folder takes', () => {
  afterEach(closeHosts);
  afterEach(endCommands);

  it('does not grow while unfinished work is probed for conflicts', async () => {
    const repository = createRepository({}, { landing: { snapshots: false } });
    const cadre = await hostRepository(repository);
    for (const name of ['a', 'b']) await cadre.hire(name, [{ write: 'log', text: `${name}\n` }, { waitFor: 'end' }]);
    await until('the conflict', async () => (await cadre.changeOf('a')).conflicts.length > 0);
    await cadre.close();
    assert.deepEqual(
      [objectsOf(repository), filesIn(repository, 'worktrees').filter((file) => file.startsWith('_'))],
      [[], []],
    );
  });

  it('is freed of the run that is named, and not of the goal whose agent started it', async () => {
    const repository = createRepository({}, { landing: { isolation: 'none' } });
    const team = { agents: [{ name: 'helper' }], tasks: [{ id: 'look', description: 'Look around.' }] };
    repository.script({ 'Do it.': [{ call: 'run_team', args: { team } }, { say: 'Started.' }] });
    const cadre = await hostRepository(repository);
    await pursue(cadre, 'Do it.');
    const [{ id }] = (await cadre.call('list_runs', {})).runs;
    const { pruned, goals } = JSON.parse((await command(repository, 'prune', id, '--json')).stdout);
    assert.deepEqual([pruned, goals.pruned], [[id], []]);
  });

  it("is freed of a finished goal's chats and snapshots when asked, and keeps those of unlanded work", async () => {
    const repository = createRepository();
    const draft = (name: string) => [{ write: name, text: `A draft of ${name}.\n` }, { end: 'max_tokens' }];
    plan(repository, 'Do the first.', { first: draft('one') });
    plan(repository, 'Do the second.', { second: draft('two') });
    const cadre = await hostRepository(repository);
    const [done, open] = [await pursue(cadre, 'Do the first.'), await pursue(cadre, 'Do the second.')];
    await cadre.call('discard_goal', { goal: done.id });
    const before = {
      chats: filesIn(repository, 'transcripts'),
      objects: objectsOf(repository),
      branches: repository.branches(),
    };

    assert.match(
      (await command(repository, 'prune')).stdout,
      /^No finished run or goal is that old\.\n\nOn disk now:\n[^]*MB {2}chats/,
    );
    assert.match((await command(repository, 'prune', open.id)).stderr, /some of its work has not landed/);
    assert.match(
      (await command(repository, 'prune', '--days', '0', '--dry-run')).stdout,
      new RegExp(`Would delete .* of ${done.id}`),
    );
    assert.deepEqual(filesIn(repository, 'transcripts'), before.chats);

    // As if that goal had been at work before the open one began.
    const objects = path.join(stateDirOf(repository.home, repository.folder), 'objects');
    for (const file of before.objects) fs.utimesSync(path.join(objects, file), 0, 0);
    const { goals } = JSON.parse((await command(repository, 'prune', '--days', '0', '--json')).stdout);
    assert.deepEqual([goals.pruned, goals.kept.map(({ goal }) => goal)], [[done.id], [open.id]]);
    // Its thread and its worker, and the tree and the file of one snapshot.
    assert.deepEqual(
      [
        before.chats.length - filesIn(repository, 'transcripts').length,
        before.objects.length - objectsOf(repository).length,
      ],
      [2, 2],
    );
    assert.deepEqual(
      [repository.branches(), (await cadre.call('get_goal', { goal: done.id })).status],
      [before.branches, 'discarded'],
    );
    const { entries } = await cadre.call('read_transcript', { name: 'second' });
    for (const { n } of entries.filter(({ entry }) => entry.kind === 'snapshot'))
      await cadre.call('restore_snapshot', { name: 'second', entry: n, dry_run: true });
    assert.equal((await cadre.ask('Are you there?')).error, undefined);
  });

  it('is freed of a package cache that no sandbox has used for a month', async () => {
    const repository = createRepository();
    const [old, used] = ['old', 'used'].map((name) => path.join(repository.home, 'cache', name));
    for (const folder of [old, used]) fs.mkdirSync(path.join(folder, 'module'), { recursive: true });
    fs.utimesSync(old, 0, 0);
    await hostRepository(repository);
    await until('the cache to go', () => !fs.existsSync(old));
    assert.ok(fs.existsSync(used));
  });
});
