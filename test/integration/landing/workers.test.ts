import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts, host, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, numbered } from '../../support/repository';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';

const AUTO = { landing: { land: 'auto', verify: '! [ -e bad ] || { echo "bad is" there; false; }' } };

describe('a worker in a worktree', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('reports only once its change has landed, and goes on from the latest files at its next mail', async () => {
    const repository = createRepository({ '.gitignore': '.env\n' }, AUTO);
    repository.write('.env', 'SECRET=1\n');
    repository.script({
      Begin: [spawn('w', 'First job')],
      'First job': [{ run: 'echo $PORT > one; : > .gitignore' }, { say: 'Did one.' }],
      'Second job': [{ run: 'cat mine > two' }],
    });
    const cadre = await hostRepository(repository);
    await cadre.ask('Begin');
    assert.match(
      repository.prompts('ea')[1],
      /Did one\.\n\n\[From Cadre\] Its change passed `verify` and has landed on main/,
    );
    assert.match(
      repository.log('w')[0].systemPrompt,
      new RegExp(`worktree of your own[^]*port ${repository.read('one').trim()}`),
    );
    assert.equal(repository.succeeds('cat-file', '-e', 'main:.env'), false);

    repository.commit({ mine: 'by the user\n' });
    await cadre.ask('Second job', 'w');
    assert.equal(repository.read('two'), 'by the user\n');
    const { worktree } = await cadre.changeOf('w');
    assert.deepEqual(
      JSON.parse((await command({ ...repository, folder: worktree }, 'list', '--json')).stdout).agents.map(
        ({ id }) => id,
      ),
      ['w'],
    );
    await cadre.call('kill_agent', { name: 'w' });
    await until('the clean-up', () => repository.branches().length === 0);
    assert.deepEqual([repository.worktrees(), fs.existsSync(worktree)], [[], false]);
  });

  it('gets a failure back twice, whatever it claims, and then fails with its branch kept', async () => {
    const repository = createRepository({}, AUTO);
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'touch bad' }, { say: 'All tests pass.' }]);
    await cadre.settle();
    assert.equal(repository.prompts('w').filter((prompt) => prompt.includes('bad is there')).length, 2);
    assert.equal(repository.prompts('ea').length, 1);
    assert.match(repository.prompts('ea')[0], /has not landed, and is kept on the branch cadre\/w-/);
    await cadre.call('kill_agent', { name: 'w' });
    const { branch } = await cadre.call('discard_change', { change: 'w' });
    assert.deepEqual(
      [repository.has('bad'), repository.worktrees(), repository.lines('ls-tree', '--name-only', branch)],
      [false, [], ['README.md', 'bad']],
    );
  });

  it('keeps the unfinished work of a worker that a model kills', async () => {
    const repository = createRepository();
    repository.script({ 'End it': [{ call: 'kill_agent', args: { name: 'w' } }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'echo half > done' }, { waitFor: 'ever' }]);
    await repository.waiting('w', 'ever');
    await cadre.ask('End it');
    assert.equal(repository.git('show', `${(await cadre.reaches('w', 'stopped')).branch}:done`), 'half');
  });

  it("branches from its parent's uncommitted work and merges back there, so that only the parent's change lands", async () => {
    const repository = createRepository({}, AUTO);
    repository.script({
      'Part one': [{ run: 'cat draft > one; touch bad' }],
      'Part two': [{ run: 'cat draft > two' }],
      '[Report from c1]': [{ run: 'cat one > whole; rm bad; echo final > draft' }],
    });
    const cadre = await hostRepository(repository);
    await cadre.hire('p', [
      { run: 'echo draft > draft' },
      spawn('c1', 'Part one'),
      spawn('c2', 'Part two'),
      { waitFor: 'children' },
    ]);
    await Promise.all([cadre.reaches('c1', 'queued'), cadre.reaches('c2', 'queued')]);
    assert.equal(fs.existsSync(path.join((await cadre.changeOf('p')).worktree, 'one')), false);
    repository.signal('children');
    await cadre.settle();
    assert.deepEqual(['draft', 'whole', 'two'].map(repository.read), ['final\n', 'draft\n', 'draft\n']);
    assert.deepEqual(repository.history(), ['Job of p', 'First']);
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

  it("is refused a write to the user's checkout, and flagged for one that Cadre was not asked about", async () => {
    const repository = createRepository();
    const [asked, redirected, silent] = ['asked', 'redirected', 'silent'].map((file) =>
      path.join(repository.folder, file),
    );
    const cadre = await hostRepository(repository);
    const toolCall = {
      toolCallId: 't',
      title: 'Write',
      kind: 'edit',
      status: 'completed',
      locations: [{ path: silent }],
    };
    await cadre.hire('w', [
      { write: asked, text: '' },
      { run: `echo x > ${redirected}` },
      { run: 'touch own' },
      { update: { sessionUpdate: 'tool_call', ...toolCall } },
    ]);
    const { flags } = await cadre.reaches('w', 'pending');
    assert.deepEqual(
      repository.tools('w').map(({ error }) => error),
      ['denied', 'denied', undefined],
    );
    assert.deepEqual(flags, [`It changed ${silent}, in your own checkout and outside its worktree.`]);
  });

  it('never lands a change to .cadre/ by itself', async () => {
    const repository = createRepository({ 'make.sh': 'mkdir .cadre; echo "{}" > .cadre/config.yaml' }, AUTO);
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'sh make.sh' }]);
    assert.match((await cadre.reaches('w', 'blocked')).reason, /\.cadre\/config\.yaml, .* So only you can land it/);
    await cadre.settle();
    assert.equal((await cadre.call('land_change', { change: 'w' })).landed, true);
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
