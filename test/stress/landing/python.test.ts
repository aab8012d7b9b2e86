import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { attempt } from '../../support/landing';
import { createRepository } from '../../support/repository';

const PROJECT = {
  '.gitignore': '.venv/\n*.egg-info/\n__pycache__/\nbuild/\n',
  'src/calc/__init__.py': 'def add(a, b):\n    return a + b\n\ndef check():\n    assert add(1, 2) == 3\n',
  'tests/test_calc.py':
    'import unittest, calc\n\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n',
  'pyproject.toml': '[project]\nname = "calc"\nversion = "1"\nscripts = { calc-check = "calc:check" }\n',
};
const INSTALL = 'python -m pip install -q --no-build-isolation --no-index';
const verify = 'python -m unittest discover -s tests';
const BREAK = "sed -i 's/a + b/a - b/' src/calc/__init__.py";
const KEEP = "sed -i 's/a + b/b + a/' src/calc/__init__.py";

/** A project that is installed in an active environment at `place`. */
function installed(place: string, how = '-e .', files = {}) {
  const repository = createRepository({ ...PROJECT, ...files });
  const venv = path.resolve(repository.folder, place);
  const active = { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${repository.env.PATH}` };
  const options = { cwd: repository.folder, env: { ...repository.env, ...active }, encoding: 'utf8' } as const;
  execFileSync(process.env.CADRE_TEST_PYTHON, ['-m', 'venv', '--without-pip', '--system-site-packages', venv]);
  const asUser = (line: string) => execFileSync('sh', ['-c', line], options).trim();
  asUser(`${INSTALL} ${how}`);
  return { repository, active, asUser };
}

describe("a Python project that is installed in the user's environment", function () {
  this.timeout(180_000);
  afterEach(closeHosts);

  it("is tested as the change has it, also by the environment's own programs and by their paths", async () => {
    const { repository, active } = installed('.venv');
    for (const [line, rules] of [
      [BREAK, { verify }],
      [BREAK, { verify: 'calc-check' }],
      [BREAK, { verify: `${repository.folder}/.venv/bin/calc-check` }],
    ] as const)
      assert.match(
        (await attempt(repository, line, rules, active)).error,
        /fails when merged with main\.[^]*Assertion/,
      );
    const good = await attempt(
      repository,
      `${KEEP}; python -c 'import calc; print(calc.__file__)'`,
      { verify },
      active,
    );
    assert.deepEqual([good.landing, good.verified, repository.uncommitted().status], ['landed', true, '']);
    assert.match(good.output, /worktrees\/t-\w+\/src\/calc/);
    assert.deepEqual(repository.lines('diff', '--name-only', 'HEAD~1'), ['src/calc/__init__.py']);
  });

  it('is tested as the change has it when the environment is copied', async () => {
    const { repository } = installed('.venv');
    const rules = { verify: '.venv/bin/calc-check', copy: ['.venv'] };
    assert.match((await attempt(repository, BREAK, rules)).error, /fails when merged with main\.[^]*Assertion/);
  });

  it('is tested as the change has it when it is installed through an import hook, outside the checkout', async () => {
    const hooked = `${PROJECT['pyproject.toml']}[tool.setuptools]\npackages = ["calc"]\npackage-dir = { calc = "src/calc" }\n`;
    const { repository, active } = installed('../elsewhere', '-e .', { 'pyproject.toml': hooked });
    assert.match((await attempt(repository, BREAK, { verify }, active)).error, /main\.[^]*Assertion/);
  });

  it('stays installed from the checkout when `setup` installs it from a worktree', async () => {
    const { repository, active, asUser } = installed('../elsewhere');
    const { landing } = await attempt(repository, KEEP, { setup: `${INSTALL} -e .`, verify }, active);
    assert.equal(landing, 'landed');
    assert.equal(asUser('python -c "import calc; print(calc.__file__)"'), `${repository.folder}/src/calc/__init__.py`);
  });

  it('is neither tested nor changed through an environment that is not active, and that the commands choose', async () => {
    const { repository, asUser } = installed('../elsewhere');
    const rules = { setup: `~/elsewhere/bin/${INSTALL} -e .`, verify: `. $HOME/elsewhere/bin/activate && ${verify}` };
    assert.match((await attempt(repository, BREAK, rules)).error, /main\.[^]*Assertion/);
    assert.equal(asUser('python -c "import calc; print(calc.__file__)"'), `${repository.folder}/src/calc/__init__.py`);
    repository.commit({ 'check.sh': '~/elsewhere/bin/calc-check\n' });
    assert.match((await attempt(repository, BREAK, { verify: 'sh check.sh' })).error, /main\.[^]*Assertion/);
  });

  it("lends none of the user's packages to an environment that `setup` makes", async () => {
    const make = 'python -m venv --without-pip .venv';
    const { repository, active } = installed('.venv', '-e .', { 'make.sh': make });
    for (const setup of [`! [ -e .venv ] && ${make}`, 'sh make.sh']) {
      const rules = {
        setup,
        verify: `python -c '' && ! python -c 'import setuptools'`,
      };
      const { landing, error } = await attempt(repository, 'echo >> new', rules, active);
      assert.equal(landing, 'landed', error);
    }
  });

  it('is never tested as the copy that the user once installed', async () => {
    const { repository, active } = installed('.venv', '.');
    const { landing, error } = await attempt(repository, BREAK, { verify }, active);
    assert.equal(landing, 'blocked');
    assert.match(error, /landing\.setup[^]*No module named 'calc'/);
  });
});
