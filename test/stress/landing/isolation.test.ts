import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { attempt } from '../../support/landing';
import { createRepository } from '../../support/repository';

const WORKSPACE = {
  '.gitignore': 'node_modules\n.env\n.env.local\n.tools/\n',
  'p/a/index.js': 'module.exports = (a, b) => a + b;\n',
  'check.js': "require('assert').equal(require('a')(1, 2), 3);\n",
};
const verify = 'node check.js';
const BREAK = "sed -i 's/a + b/a - b/' p/a/index.js";
const KEEP = "sed -i 's/a + b/b + a/' p/a/index.js";
const BROKEN = /fails when merged with main\.[^]*AssertionError/;

function link(target: string, file: string) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.symlinkSync(target, file);
}

describe("a worktree's commands, and the user's checkout", () => {
  afterEach(closeHosts);

  it("follow a copied workspace link to the worktree's own package", async () => {
    const repository = createRepository(WORKSPACE);
    link('../p/a', path.join(repository.folder, 'node_modules/a'));
    const rules = { verify, copy: ['node_modules'] };
    assert.match((await attempt(repository, BREAK, rules)).error, BROKEN);
    assert.match((await attempt(repository, 'rm -r p', rules)).error, /Cannot find module 'a'/);
    assert.equal((await attempt(repository, KEEP, rules)).landing, 'landed');
  });

  it('do not reach it through a link that `setup` makes, or one that is committed', async () => {
    const repository = createRepository(WORKSPACE);
    link('../p/a', path.join(repository.folder, 'node_modules/a'));
    repository.commit({ 'link.sh': `ln -s ${repository.folder}/node_modules node_modules` });
    assert.match((await attempt(repository, BREAK, { verify, setup: 'sh link.sh' })).error, BROKEN);

    link(path.join(repository.folder, 'p'), path.join(repository.folder, 'packages'));
    repository.git('add', 'packages');
    repository.git('commit', '-qm', 'Link');
    const rules = { verify: `git diff --exit-code && NODE_PATH=packages ${verify}` };
    assert.match((await attempt(repository, BREAK.replace('p/a', 'packages/a'), rules)).error, BROKEN);
    assert.equal(repository.uncommitted().status, '');
    assert.equal((await attempt(repository, KEEP, rules)).landing, 'landed');
    assert.deepEqual(repository.lines('diff', '--name-only', 'HEAD~1'), ['p/a/index.js']);
  });

  it('may copy a file from it, are refused a folder, and run in the worktree however they spell its path', async () => {
    const repository = createRepository(WORKSPACE);
    link('../p/a', path.join(repository.folder, 'node_modules/a'));
    repository.write('.env.local', '');
    const setup = 'ln -s ~/project/node_modules node_modules && rm node_modules/a';
    assert.match((await attempt(repository, KEEP, { setup })).error, /copies or links \S+node_modules.*landing\.copy/);
    assert.equal(repository.has('node_modules/a'), true);
    const rules = {
      setup: 'cp $HOME/project/.env.local .',
      verify: `cd ~/project && . ./.env.local && NODE_PATH=p ${verify}`,
    };
    assert.match((await attempt(repository, BREAK, rules)).error, BROKEN);
  });

  it('do not reach it through a variable, however that spells it, or through a copied file', async () => {
    const repository = createRepository(WORKSPACE, {}, 'my project');
    const alias = path.join(repository.stage, 'alias');
    link(repository.folder, alias);
    for (const NODE_PATH of [`/nowhere:${repository.folder}/p`, `${alias}/p`])
      assert.match((await attempt(repository, BREAK, { verify }, { NODE_PATH })).error, BROKEN);

    repository.write('.env.local', `export NODE_PATH='${repository.folder}/p'\n`);
    link('.env.local', path.join(repository.folder, '.env'));
    assert.match((await attempt(repository, BREAK, { verify: `. ./.env; ${verify}` })).error, BROKEN);
  });

  it('do not reach it through a program that is linked onto the PATH', async () => {
    const repository = createRepository({ tool: '#!/bin/sh\necho 3\n' });
    fs.chmodSync(path.join(repository.folder, 'tool'), 0o755);
    repository.git('commit', '-qam', 'Make it run');
    link(path.join(repository.folder, 'tool'), path.join(repository.stage, 'bin/sum'));
    const PATH = `${repository.stage}/bin:${repository.env.PATH}`;
    const { error } = await attempt(repository, 'sed -i s/3/4/ tool', { verify: '[ "$(sum)" = 3 ]' }, { PATH });
    assert.match(error, /fails when merged with main\./);
  });

  it("do not find its packages in a parent folder when Cadre's home is inside it", async () => {
    const repository = createRepository({ ...WORKSPACE, '.gitignore': 'node_modules\nhome\n' });
    link('../p/a', path.join(repository.folder, 'node_modules/a'));
    const home = path.join(repository.folder, 'home');
    fs.renameSync(repository.home, home);
    assert.match((await attempt({ ...repository, home }, BREAK, { verify })).error, /Cannot find module 'a'/);
  });

  it("cannot change the repository's settings, hooks or refs from `setup` or `verify`, and can still read them", async () => {
    const repository = createRepository();
    repository.git('tag', 'v1');
    const line = `git describe --tags && [ "$(git config user.name)" = User ] && git status -s &&
      git config core.hooksPath gone && git tag -f made && touch "$(git rev-parse --git-common-dir)/hooks/pre-commit"`;
    const before = repository.read('.git/config');
    const GIT_DIR = path.join(repository.folder, '.git');
    const { landing, error } = await attempt(repository, 'touch new', { setup: line, verify: line }, { GIT_DIR });
    assert.equal(landing, 'landed', error);
    assert.deepEqual(
      [repository.read('.git/config'), repository.git('tag'), repository.has('.git/hooks/pre-commit')],
      [before, 'v1', false],
    );
  });

  it('say which ignored folder of tools they lack, and work once that is copied', async () => {
    const repository = createRepository(WORKSPACE, { landing: { setup: 'true', verify: 'lint' } });
    repository.write('.tools/lint', '#!/bin/sh\n');
    fs.chmodSync(path.join(repository.folder, '.tools/lint'), 0o755);
    const PATH = `${repository.folder}/.tools:${repository.env.PATH}`;
    assert.match((await attempt(repository, KEEP, {}, { PATH })).error, /lacks your ignored \.tools\b.*landing\.copy/);
    assert.equal((await attempt(repository, KEEP, { copy: ['.tools'] }, { PATH })).landing, 'landed');
  });

  it('get the tools of an .envrc that the user has allowed, and run none that they have not', async () => {
    const repository = createRepository({ 'bin/lint': '#!/bin/sh\n! [ -e "$PROJECT/bad" ]\n' });
    const ran = path.join(repository.stage, 'ran');
    repository.commit({ '.envrc': `touch ${ran}\nPATH_add bin\nexport PROJECT=$PWD\n` });
    fs.chmodSync(path.join(repository.folder, 'bin/lint'), 0o755);
    repository.git('commit', '-qam', 'Make it run');
    await attempt(repository, 'touch first', { verify: 'lint; direnv exec . lint' });
    assert.deepEqual([fs.existsSync(ran), repository.has('first')], [false, false]);

    execFileSync('direnv', ['allow'], { cwd: repository.folder, env: repository.env });
    assert.match((await attempt(repository, 'touch bad', { verify: 'lint' })).error, /fails when merged with main\./);
    const { landing, error } = await attempt(repository, 'lint && touch good', {
      verify: 'lint && direnv exec . lint',
    });
    assert.equal(landing, 'landed', error);
  });
});
