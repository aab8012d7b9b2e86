import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Cadre } from '../../../src/library/cadre';
import { closeHosts } from '../../support/host';
import { attempt, hostRepository } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';
import { until } from '../../support/until';

const keptIn = (text: string) => /kept for seven days in (\S+)\./.exec(text)[1];
const filesIn = (folder: string) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(folder, path.join(entry.parentPath, entry.name)))
    .sort();

describe("an agent's work", () => {
  afterEach(closeHosts);

  it('lands from outside a sparse checkout, which stays sparse, and is verified on the whole tree', async () => {
    const repository = createRepository({ 'in/a': '1\n', 'out/b': '1\n', 'out/c': '1\n' });
    repository.git('sparse-checkout', 'set', 'in');
    const line = 'mkdir -p out; echo 2 | tee in/a out/b out/new';
    const { landing, error } = await attempt(repository, line, { verify: '[ -e out/c ]' });
    assert.equal(landing, 'landed', error);
    assert.deepEqual(repository.lines('diff', '--name-only', 'HEAD~1', 'HEAD'), ['in/a', 'out/b', 'out/new']);
    assert.deepEqual([repository.has('out'), repository.uncommitted().status], [false, '']);
  });

  it('lands from files that git was told not to look at', async () => {
    const repository = createRepository({ a: '1\n', b: '1\n' });
    await attempt(
      repository,
      'git update-index --assume-unchanged a; git update-index --skip-worktree b; echo 2 | tee a b',
    );
    assert.deepEqual(['a', 'b'].map(repository.read), ['2\n', '2\n']);
  });

  it('is kept for seven days where git ignores it, and its report says where', async () => {
    const setup = 'mkdir dist; touch dist/built';
    const repository = createRepository({ '.gitignore': 'dist/\nnode_modules/\n.env\n' }, { landing: { setup } });
    repository.write('.env', '');
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'echo report > dist/report.pdf; mkdir node_modules; touch node_modules/dep' }]);
    await cadre.settle();
    const [report] = repository.prompts('ea');
    assert.match(report, /1 file that git does not commit \(dist\/report\.pdf\)/);
    await cadre.call('kill_agent', { name: 'w' });
    await until('the clean-up', () => repository.branches().length === 0);
    await cadre.close();
    const kept = keptIn(report);
    assert.deepEqual(filesIn(kept), ['dist/report.pdf']);

    for (const [days, isThere] of [
      [6, true],
      [8, false],
    ] as const) {
      const then = new Date(Date.now() - days * 86_400_000);
      fs.utimesSync(kept, then, then);
      await (await hostRepository(repository)).close();
      assert.equal(fs.existsSync(kept), isThere);
    }
  });

  it("is kept where git ignores it, also when a program's private store goes", async () => {
    const repository = createRepository({ '.gitignore': 'dist/\n' });
    const team = teamOf({ t: 'mkdir -p dist/vendor; echo report > dist/vendor/report.pdf' });
    const { warnings } = await new Cadre({ cwd: repository.folder }).runTasks(team, team.tasks);
    const kept = keptIn(warnings.join('\n'));
    assert.deepEqual(filesIn(kept), ['dist/vendor/report.pdf']);
    fs.rmSync(path.resolve(kept, '../../../..'), { recursive: true });
  });

  it("lands from a nested repository as plain files, and none of that repository's settings run", async () => {
    const repository = createRepository({ '.gitignore': '*.log\n' });
    const ran = path.join(repository.stage, 'ran');
    repository.commit({
      'nest.sh': `git init -q app; cd app; echo 1 > a; touch out.log; echo '* filter=x' > .git/info/attributes
        git add a; git -c user.name=A -c user.email=a@example.invalid commit -qm Own; git init -q inner; touch inner/b
        cd ..; git add app; cd app
        git config core.fsmonitor 'touch ${ran}'; git config filter.x.clean 'touch ${ran}; cat'; echo 2 > a`,
    });
    const { landing, warnings } = await attempt(repository, 'sh nest.sh');
    assert.deepEqual([landing, fs.existsSync(ran), repository.read('app/a')], ['landed', false, '2\n']);
    assert.deepEqual(repository.lines('ls-files', 'app'), ['app/a', 'app/inner/b']);
    assert.ok(filesIn(keptIn(warnings.join('\n'))).includes('app/.git/HEAD'));
  });

  it('lands from a worktree that the agent has made a repository of its own', async () => {
    const repository = createRepository();
    const ran = path.join(repository.stage, 'ran');
    repository.commit({
      'start-over.sh': `rm .git; git init -q; echo '* filter=x' > .git/info/attributes
        git config filter.x.clean 'touch ${ran}; cat'; touch new`,
    });
    const { landing } = await attempt(repository, 'sh start-over.sh');
    assert.deepEqual([landing, repository.has('new'), fs.existsSync(ran)], ['landed', true, false]);
  });

  it('lands with 150,000 new lines', async () => {
    const repository = createRepository();
    const { landing, error } = await attempt(repository, 'seq 1 150000 > ids.csv');
    assert.equal(landing, 'landed', error);
  });
});

describe('an ordinary repository', () => {
  afterEach(closeHosts);

  it('may have a branch named "cadre"', async () => {
    const repository = createRepository();
    repository.git('switch', '-qc', 'cadre');
    const { landing, error } = await attempt(repository, 'git commit -q --allow-empty -m Own; touch new');
    assert.equal(landing, 'landed', error);
    assert.deepEqual(repository.lines('branch', '--format=%(refname:short)'), ['cadre', 'main']);
  });

  it('may use git-crypt', async () => {
    const repository = createRepository({ '.gitattributes': 'private filter=git-crypt diff=git-crypt\n' });
    execFileSync('git-crypt', ['init'], { cwd: repository.folder, env: repository.env, stdio: 'pipe' });
    repository.commit({ private: 'one\n' });
    const verify = 'grep one private && touch private && git diff --quiet';
    const { landing, error } = await attempt(repository, 'echo two >> private', { verify });
    assert.equal(landing, 'landed', error);
    assert.equal(repository.read('private'), 'one\ntwo\n');
    assert.match(repository.git('cat-file', 'blob', 'main:private'), /^.GITCRYPT/);
  });

  it('may have files that were committed before .gitattributes named their line endings', async () => {
    const repository = createRepository({ 'dos.txt': 'a\r\nb\r\n', 'mixed.bat': 'a\r\nb\n', 'edited.txt': 'a\r\n' });
    // Git does not read a file again that is older than its index, so the user's own checkout counts as clean.
    for (const file of ['dos.txt', 'mixed.bat', 'edited.txt']) fs.utimesSync(path.join(repository.folder, file), 1, 1);
    repository.git('update-index', '--refresh');
    repository.commit({ '.gitattributes': '*.txt text\n*.bat text eol=crlf\n' });
    await attempt(repository, 'touch new dos.txt mixed.bat; echo b >> edited.txt');
    assert.deepEqual(repository.lines('diff', '--name-only', 'HEAD~1', 'HEAD'), ['edited.txt', 'new']);
    assert.equal(repository.read('dos.txt'), 'a\r\nb\r\n');
    await attempt(repository, 'git add --renormalize dos.txt');
    assert.equal(repository.read('dos.txt'), 'a\nb\n');
  });

  it('may have a submodule in an ignored folder, whose edits are kept and whose settings do not run', async () => {
    const [repository, library] = [createRepository(), createRepository()];
    const [ran, git] = [path.join(repository.stage, 'ran'), 'git -c protocol.file.allow=always'];
    repository.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.folder, 'third/library');
    repository.git('commit', '-qm', 'Add a library');
    repository.commit({
      '.gitignore': 'third/\n',
      'work.sh': `touch new; cd third/library; echo '* filter=x' > "$(git rev-parse --git-dir)/info/attributes"
        git config filter.x.clean 'touch ${ran}; cat'; echo 'A library.' > README.md`,
    });
    const { landing, error, warnings } = await attempt(repository, 'sh work.sh', {
      setup: `${git} submodule update --init`,
    });
    assert.deepEqual([landing, fs.existsSync(ran)], ['landed', false], error);
    assert.deepEqual(filesIn(keptIn(warnings.join('\n'))), ['third/library/README.md']);
  });

  it('may have a link to a folder, which a change makes a real folder', async () => {
    const repository = createRepository({ 'real/x': '1\n' });
    await attempt(repository, 'ln -s real conf');
    const { landing, error } = await attempt(repository, 'rm conf; cp -r real conf; echo 2 > conf/x');
    assert.equal(landing, 'landed', error);
    assert.deepEqual(['real/x', 'conf/x'].map(repository.read), ['1\n', '2\n']);
  });
});
