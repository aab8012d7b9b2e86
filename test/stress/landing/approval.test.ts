import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, type Repository } from '../../support/repository';
import { until } from '../../support/until';

async function pending(repository: Repository) {
  const cadre = await hostRepository(repository);
  await cadre.hire('w', [{ run: 'touch new' }]);
  const { worktree } = await cadre.reaches('w', 'pending');
  await cadre.settle();
  function write(file: string) {
    fs.mkdirSync(path.dirname(path.join(worktree, file)), { recursive: true });
    fs.writeFileSync(path.join(worktree, file), '{}\n');
  }
  return { ...cadre, write, land: (more = {}) => cadre.call('land_change', { change: 'w', ...more }) };
}

describe('an approval', () => {
  afterEach(closeHosts);

  it('ends when a file is written while `verify` runs, and the user is told what is new', async () => {
    const repository = createRepository();
    const [began, go] = ['began', 'go'].map((name) => path.join(repository.stage, name));
    const verify = `if [ -e mine ]; then touch ${began}; until [ -e ${go} ]; do sleep 0.05; done; fi`;
    repository.configure({ permissions: { default: 'auto-approve' }, landing: { verify } });
    const cadre = await pending(repository);
    repository.commit({ mine: '' });
    const landing = cadre.land();
    await until('verify to begin', () => fs.existsSync(began));
    cadre.write('.vscode/tasks.json');
    fs.writeFileSync(go, '');
    const { landed, status, message } = await landing;
    assert.deepEqual([landed, status, repository.has('new')], [false, 'pending', false]);
    assert.match(message, /changed after you approved it, in \.vscode\/tasks\.json/);
    assert.equal((await cadre.land()).landed, true);
  });

  it('ends when a file is written while it waits to land, also over a restart', async () => {
    const repository = createRepository();
    const first = await pending(repository);
    repository.write('new', 'Mine.\n');
    assert.equal((await first.land()).status, 'blocked');
    await first.close();
    first.write('late');
    fs.rmSync(path.join(repository.folder, 'new'));
    const second = await hostRepository(repository);
    assert.match((await second.reaches('w', 'pending')).reason, /changed after you approved it, in late/);
    assert.deepEqual(repository.history(), ['First']);
  });

  it('is not given for files that came after the user looked', async () => {
    const repository = createRepository();
    const cadre = await pending(repository);
    const { tree } = await cadre.call('get_change', { change: 'w' });
    cadre.write('late');
    assert.match((await cadre.land({ tree })).message, /changed since you looked, in late/);
    assert.deepEqual(repository.history(), ['First']);
    const again = await cadre.call('get_change', { change: 'w' });
    assert.deepEqual([(await cadre.land({ tree: again.tree })).landed, repository.has('late')], [true, true]);
  });

  it('is not given for a protected file of which the user has not been told', async () => {
    const repository = createRepository();
    const cadre = await pending(repository);
    cadre.write('.vscode/tasks.json');
    assert.match((await cadre.land()).message, /\.vscode\/tasks\.json, which controls what may run/);
    assert.deepEqual(repository.history(), ['First']);
    assert.equal((await cadre.land()).landed, true);
  });
});
