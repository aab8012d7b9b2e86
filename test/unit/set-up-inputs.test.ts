import assert from 'node:assert/strict';
import { inputsFor } from '../../src/changes/set-up/inputs';

function inputs(setup: string, files: Record<string, string>) {
  const entries = Object.entries(files).map(([file, text]) => [file, { text, isExecutable: false }] as const);
  return inputsFor({ files: new Map(entries), programs: new Set(), ci: [] }, setup);
}

const node = (scripts = {}, more = {}) => ({
  'package.json': JSON.stringify({ scripts, ...more }),
  'package-lock.json': '',
  'src/a.js': '',
});
const PYTHON = { 'pyproject.toml': '[project]\nname = "a"', 'uv.lock': '', 'a.py': '' };

describe('the inputs of a set-up', () => {
  it('are the manifests, lockfiles, settings and patches of its package managers', () => {
    const files = {
      ...node({ prepare: 'husky', postinstall: 'patch-package' }),
      '.npmrc': '',
      'patches/a.patch': '',
      'web/package.json': '{}',
      'web/yarn.lock': '',
    };
    assert.deepEqual(inputs('npm ci && (cd ./web && yarn install --frozen-lockfile)', files), [
      '*package.json',
      '*yarn.lock',
      '.npmrc',
      'package-lock.json',
      'patches/*',
    ]);
    assert.deepEqual(inputs('uv sync --locked', PYTHON), ['pyproject.toml', 'uv.lock']);
    assert.deepEqual(
      inputs("python3 -m pip install -r requirements.txt -e '.[test]'", { ...PYTHON, 'requirements.txt': 'attrs' }),
      ['pyproject.toml', 'requirements.txt', 'uv.lock'],
    );
    assert.deepEqual(inputs('npm ci --ignore-scripts', node({ prepare: 'tsc' })), [
      '*package.json',
      'package-lock.json',
    ]);
  });

  for (const [name, setup, files] of [
    ['a prepare script builds', 'npm ci', node({ prepare: 'husky && tsc' })],
    [
      "a workspace's install script builds",
      'npm ci',
      { ...node(), 'packages/a/package.json': '{"scripts":{"postinstall":"make"}}' },
    ],
    ['a dependency is a folder of the repository', 'npm ci', node({}, { dependencies: { a: 'file:./a' } })],
    ['it compiles an addon', 'npm ci', { ...node(), 'binding.gyp': '' }],
    ['it builds after the install', 'npm ci && npm run build', node()],
    ['it has a command of its own', 'sh install.sh', node()],
    ['pip installs a copy of the project', 'python3 -m pip install .', PYTHON],
    [
      'a requirement is a copy of the project',
      'python3 -m pip install -r requirements.txt',
      { 'requirements.txt': './lib\n' },
    ],
    ['the project compiles an extension', 'uv sync', { ...PYTHON, 'a/fast.pyx': '' }],
    ['it has a build hook', 'uv sync', { ...PYTHON, 'pyproject.toml': '[tool.hatch.build.hooks.vcs]' }],
  ] as const)
    it(`are unset where ${name}`, () => assert.deepEqual(inputs(setup, files), []));
});
