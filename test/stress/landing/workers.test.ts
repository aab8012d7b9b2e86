import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { endCommands } from '../../support/cli';
import { closeHosts, host } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, numbered } from '../../support/repository';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

describe('a worker in a worktree', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('keeps the unfinished work of a worker that a model kills', async () => {
    const repository = createRepository();
    repository.script({ 'End it': [{ call: 'kill_agent', args: { name: 'w' } }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'echo half > done' }, { waitFor: 'ever' }]);
    await repository.waiting('w', 'ever');
    await cadre.ask('End it');
    assert.equal(repository.git('show', `${(await cadre.reaches('w', 'stopped')).branch}:done`), 'half');
  });

  it('can build on a change that waits for review', async () => {
    const repository = createRepository();
    const cadre = await hostRepository(repository);
    await cadre.hire('a', [{ run: 'echo a > a' }]);
    await cadre.reaches('a', 'pending');
    await cadre.hire('b', [{ run: 'cat a > b' }], { builds_on: ['a'] });
    const { branch, verified, files, after } = await cadre.reaches('b', 'pending');
    assert.deepEqual([repository.git('show', `${branch}:b`), verified, files, after.length], ['a', false, 1, 1]);
  });

  it('marks two workers whose uncommitted edits conflict while they still work, and not a third', async () => {
    const repository = createRepository({ list: numbered(20) });
    const cadre = await hostRepository(repository);
    for (const [name, line] of [
      ['a', 2],
      ['b', 2],
      ['c', 18],
    ])
      await cadre.hire(name, [{ run: `sed -i ${line}s/$/${name}/ list` }, { waitFor: 'end' }]);
    const shown = () => cadre.mirror.overview?.changes ?? [];
    await until(
      'all three to be seen',
      () => shown().filter(({ files }) => files === 1).length === 3 && shown()[0].conflicts.length > 0,
    );
    assert.deepEqual(
      shown().map(({ status, conflicts }) => [status, conflicts.map(({ agent, files }) => `${agent} ${files}`)]),
      [
        ['working', ['b list']],
        ['working', ['a list']],
        ['working', []],
      ],
    );
  });

  it('is verified again after an edit that comes while verify runs', async () => {
    const repository = createRepository();
    const [began, go] = ['began', 'go'].map((name) => path.join(repository.stage, name));
    const verify = `! [ -e bad ] && if [ -e good ]; then touch ${began}; until [ -e ${go} ]; do sleep 0.05; done; fi`;
    repository.configure({
      permissions: { default: 'auto-approve' },
      landing: { land: 'auto', verify, maxRetries: 0 },
    });
    const cadre = await hostRepository(repository);
    const { worktree } = await cadre.hire('w', [{ run: 'touch good' }]);
    await until('verify to begin', () => fs.existsSync(began));
    fs.writeFileSync(path.join(worktree, 'bad'), '');
    fs.writeFileSync(go, '');
    await cadre.reaches('w', 'failed');
    assert.deepEqual(repository.history(), ['First']);
  });

  it('works in the folder, and says so, where there is no commit; and refuses if a worktree was asked for', async () => {
    const workspace = createWorkspace({ landing: {} });
    const cadre = await host(workspace);
    const { notes } = await cadre.call('spawn_agent', { name: 'w', task: 't' });
    assert.match(notes[0], /no worktree, since the repository has no commit yet/);
    fs.rmSync(path.join(workspace.folder, '.git'), { recursive: true });
    await assert.rejects(
      cadre.call('spawn_agent', { name: 'x', task: 't', isolation: 'worktree' }),
      /not in a git repository/,
    );
  });
});
