import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { dump } from 'js-yaml';
import { closeHosts, spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';
import { task } from '../../support/teams';
import { until } from '../../support/until';

describe('landing, when things go sideways', () => {
  afterEach(closeHosts);

  it('takes no conflict for resolved that nobody has decided, with markers or without', async () => {
    const files = { binary: '0\0', doomed: '0\n', lock: '0\n', '.gitattributes': 'lock -diff\n' };
    const repository = createRepository(files, { landing: { maxRetries: 1 } });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'printf "1\\0" > binary; echo 1 | tee doomed lock' }]);
    await cadre.settle();
    repository.git('rm', '-q', 'doomed');
    repository.git('commit', '-qm', 'Delete');
    repository.commit({ binary: '2\0', lock: '2\n' });
    await cadre.call('land_change', { change: 'w' });
    assert.match((await cadre.reaches('w', 'failed')).reason, /conflicts with main in lock, binary, doomed/);
    await cadre.settle();

    repository.script({ Decide: [{ run: 'echo 3 > lock; git checkout --theirs binary; git add doomed' }] });
    await cadre.ask('Decide', 'w');
    await cadre.call('land_change', { change: 'w' });
    assert.deepEqual(['binary', 'doomed', 'lock'].map(repository.read), ['2\0', '1\n', '3\n']);
  });

  it('does not land a branch that an agent has only checked out, and lands it when told, once the way is free', async () => {
    const repository = createRepository({}, { landing: { land: 'auto' } });
    repository.git('switch', '-qc', 'wip');
    repository.commit({ 'README.md': 'Do not merge.\n' });
    repository.git('switch', '-q', 'main');
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'git checkout -q wip' }]);
    await cadre.blockedBy('w', /commits of another branch with it\. So only you can land it/);
    await cadre.settle();
    repository.write('README.md', 'Mine.\n');
    assert.match((await cadre.call('land_change', { change: 'w' })).message, /uncommitted work/);
    repository.git('checkout', 'README.md');
    await cadre.reaches('w', 'landed');
  });

  it('merges back into a parent that waits in its turn, over what the set-up left there', async () => {
    const repository = createRepository({ lock: '0\n' }, { landing: { land: 'auto', setup: 'echo set-up >> lock' } });
    const team = path.join(repository.stage, 'team.yaml');
    fs.writeFileSync(team, dump(teamOf({ t: 'echo child >> lock' })));
    const cadre = await hostRepository(repository);
    await cadre.hire('p', [{ run: `cadre run ${team}` }]);
    await cadre.reaches('p', 'landed');
    assert.equal(repository.read('lock'), '0\nset-up\nchild\n');
  });

  it('lets the user talk to the author of a task that waits to land, and send it comments', async () => {
    const repository = createRepository({ shared: '0\n' });
    repository.script({
      'do t': [{ run: 'grep -q 2 shared || echo 1 > shared' }],
      'Make it two': [{ run: 'echo 2 > shared' }],
    });
    repository.write('shared', 'mine\n');
    const cadre = await hostRepository(repository);
    const { ended } = await cadre.run({
      ...teamOf({}),
      agents: [{ name: 'a', backend: 'scripted' }],
      tasks: [task('t')],
    });
    await cadre.reaches('t', 'blocked');
    await cadre.say('Why?', 'a');
    await until('the question', () => repository.prompts('ea').includes('Why?'));
    await cadre.reaches('t', 'blocked');
    await cadre.call('send_review', { change: 't', text: 'Make it two' });
    await cadre.reaches('t', 'blocked');
    repository.git('checkout', 'shared');
    assert.deepEqual([(await ended()).success, repository.read('shared')], [true, '2\n']);
  });

  it('asks an author only once about a base that fails, and can discard what git cannot commit', async () => {
    const repository = createRepository({}, { landing: { verify: 'false' } });
    repository.script({
      Begin: [spawn('w', 'Job')],
      Job: [{ run: 'touch new' }],
      Nest: [{ run: 'mkdir git~1; touch git~1/kept' }],
    });
    const cadre = await hostRepository(repository);
    await cadre.ask('Begin');
    assert.equal(repository.prompts('w').length, 2);
    await cadre.ask('Nest', 'w');
    const { change, files } = await cadre.call('get_change', { change: 'w' });
    assert.deepEqual([change.status, files.length], ['failed', 1]);
    await cadre.call('discard_change', { change: 'w' });
    const place = path.dirname(change.worktree);
    const left = fs.readdirSync(place).find((name) => name.startsWith(`${change.id}.left-`));
    assert.deepEqual([fs.existsSync(path.join(place, left, 'git~1/kept')), repository.worktrees()], [true, []]);
  });

  it('lands a change without the one that it built on, and on a branch that was renamed', async () => {
    const repository = createRepository();
    const cadre = await hostRepository(repository);
    await (
      await cadre.run(teamOf({ a: 'touch a', b: { run: 'touch b', dependsOn: ['a'] } }, { land: 'review' }))
    ).ended();
    await cadre.call('discard_change', { change: 'a' });
    repository.git('branch', '-m', 'trunk');
    assert.match((await cadre.call('land_change', { change: 'b' })).message, /review before it lands on trunk/);
    await cadre.call('land_change', { change: 'b' });
    assert.deepEqual(
      [repository.lines('ls-files'), repository.lines('rev-list', 'trunk').length],
      [['README.md', 'b'], 2],
    );
  });

  it('lands nothing that was waiting once all agents are stopped', async () => {
    const repository = createRepository({}, { landing: { land: 'auto' } });
    repository.write('README.md', 'Mine.\n');
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'echo theirs > README.md' }]);
    await cadre.settle();
    await cadre.call('stop_all', {});
    assert.equal((await cadre.changeOf('w')).status, 'pending');
  });
});
