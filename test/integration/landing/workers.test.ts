import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { until } from '../../support/until';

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
});
