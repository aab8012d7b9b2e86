import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { attempt } from '../../support/landing';
import { countingRepository } from '../../support/queue-costs';

const installsOf = ({ home }) =>
  fs
    .readdirSync(path.join(home, 'folders'))
    .flatMap((state) => fs.readdirSync(path.join(home, 'folders', state, 'installs')));

/** Adds to the counting `setup` and `verify`. */
function repositoryWith({ setup = 'true', verify = 'true' }, files = {}) {
  const repository = countingRepository({}, files);
  const { settings } = repository;
  const landing = { ...settings, setup: `${settings.setup} && ${setup}`, verify: `${settings.verify} && ${verify}` };
  repository.configure({ permissions: { default: 'auto-approve' }, landing });
  return repository;
}

describe('the output of setup', () => {
  afterEach(closeHosts);

  it('is reused after a restart, made again for a changed lockfile, and kept for three contents', async () => {
    const repository = countingRepository();
    assert.equal((await attempt(repository, 'cp node_modules/installed seen')).landing, 'landed');
    assert.deepEqual([repository.read('seen'), repository.counts().installs], ['1\n', 1]);
    for (const version of [2, 3, 4]) {
      assert.equal((await attempt(repository, `echo ${version} > lock`)).landing, 'landed');
      assert.equal(repository.counts().installs, version);
    }
    await attempt(repository, 'true');
    assert.deepEqual([installsOf(repository).length, repository.counts().installs], [3, 4]);
  });

  it('takes in nothing that an agent or a test writes to its copy', async () => {
    const repository = repositoryWith({
      verify: '[ ! -e node_modules/built ] && touch node_modules/built && echo by-test >> node_modules/installed',
    });
    const result = await attempt(repository, 'echo by-agent >> node_modules/installed; touch new');
    assert.deepEqual(
      [result.landing, result.warnings, repository.counts()],
      ['landed', [], { installs: 1, tests: 2, git: 0 }],
    );
  });

  it('is handed on from one worktree to the next only if nothing has touched it', async () => {
    const repository = repositoryWith({ verify: 'stat -c %i node_modules/installed >> $HOME/inodes' });
    const edit =
      'cp -p node_modules/installed ../old; echo 9 1<> node_modules/installed; touch -r ../old node_modules/installed; rm ../old';
    await attempt(repository, `touch new; ${edit}`);
    for (const name of ['a', 'b'])
      assert.equal((await attempt(repository, `cp node_modules/installed ${name}`)).landing, 'landed');
    const inodes = fs.readFileSync(path.join(repository.env.HOME, 'inodes'), 'utf8').trim().split('\n');
    assert.deepEqual(
      [repository.read('a'), repository.read('b'), new Set(inodes).size < inodes.length],
      ['1\n', '1\n', true],
    );
  });

  it('names the worktree that it is copied to, in its text files and its links', async () => {
    const repository = repositoryWith(
      {
        setup: 'pwd > node_modules/where && ln -s "$PWD/source" node_modules/link',
        verify: '[ "$(cat node_modules/where)" = "$PWD" ] && cmp source node_modules/link',
      },
      { source: 'old\n' },
    );
    const { landing } = await attempt(repository, 'echo new > node_modules/link');
    assert.deepEqual([landing, repository.read('source'), repository.counts().installs], ['landed', 'new\n', 1]);
  });

  it('is not reused if it is built from the source, edits it, or works only in its own place', async () => {
    const npm = 'npm install --offline --no-package-lock --no-audit';
    const manifest = JSON.stringify({ scripts: { prepare: 'cp source built' } });
    const cases = [
      {
        setup: `rm -r node_modules && ${npm} && mkdir -p node_modules && cp lock node_modules/installed`,
        verify: 'cmp source built',
        files: { 'package.json': manifest, '.gitignore': 'node_modules\nbuilt\n' },
      },
      { setup: 'cp source generated', verify: 'cmp source generated', files: { generated: '' } },
      {
        setup: String.raw`mkdir node_modules/bin && printf '\0%s' "$PWD" > node_modules/bin/tool`,
        verify: 'grep -qaF "$PWD" node_modules/bin/tool',
      },
    ];
    for (const { files, ...lines } of cases) {
      const repository = repositoryWith(lines, { source: 'old\n', ...files });
      const { landing, error } = await attempt(repository, 'echo new > source');
      assert.deepEqual([lines.setup, landing, error], [lines.setup, 'landed', undefined]);
    }
  });

  it("never replaces a change's own files, nor follows its links", async () => {
    const repository = repositoryWith(
      {
        setup: 'mkdir -p part/made && touch part/made/by-setup',
        verify: 'test -e part/made/by-setup && ! ls part/made/bad*',
      },
      { 'part/kept': '' },
    );
    assert.equal((await attempt(repository, 'touch part/made/bad')).landing, 'failed');
    const outside = path.join(repository.stage, 'outside');
    fs.mkdirSync(path.join(outside, 'made'), { recursive: true });
    fs.writeFileSync(path.join(outside, 'made', 'precious'), '');
    await attempt(repository, `rm -r part; ln -s ${outside} part`);
    assert.ok(fs.existsSync(path.join(outside, 'made', 'precious')));
  });
});
