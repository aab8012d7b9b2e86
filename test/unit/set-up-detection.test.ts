import assert from 'node:assert/strict';
import { dump } from 'js-yaml';
import { detect } from '../../src/changes/set-up/detect';
import { PROGRAMS } from '../../src/changes/set-up/project';
import { candidatesFor } from '../../src/changes/set-up/proposal';
import { commandsOf, WORKFLOW } from '../../src/changes/set-up/workflows';

type Files = Record<string, string>;

function detected(files: Files, lacking: string[] = []) {
  const entries = Object.entries(files);
  return detect({
    files: new Map(entries.map(([file, text]) => [file, { text, isExecutable: text.startsWith('#!') }])),
    programs: new Set(PROGRAMS.filter((name) => !lacking.includes(name))),
    ci: entries.flatMap(([file, text]) => (WORKFLOW.test(file) ? commandsOf(file, text) : [])),
  });
}

const pairs = (candidates) => candidates.map(({ setup, verify }) => [setup.line, verify.line]);
const found = (files: Files, lacking?: string[]) => pairs(detected(files, lacking).candidates);
const tests = (files: Files) => [...new Set(found(files).map(([, verify]) => verify))];
const node = (scripts: Files = { test: 'jest' }, more = {}) => ({
  'package.json': JSON.stringify({ scripts, devDependencies: {}, ...more }),
});
const workflow = (...steps: (string | object)[]) => ({
  '.github/workflows/ci.yml': dump({
    jobs: { ci: { steps: steps.map((run) => (typeof run === 'string' ? { run } : run)) } },
  }),
});
const PYTEST = { 'tests/test_a.py': '' };
const GROUPS = `[project]\nname = "a"\n[dependency-groups]\ndev = ["ruff"]\nbase = ["attrs>=1; os_name != 'nt'"]
tests = ["pytest", { include-group = "base" }, { include-group = "tests" }]`;

describe('detecting the set-up', () => {
  for (const [name, files, first] of [
    ['npm', { ...node(), 'package-lock.json': '' }, ['npm ci', 'npm test']],
    ['npm with no lockfile', node(), ['npm install --no-package-lock', 'npm test']],
    ['a package with no dependencies', { 'package.json': '{"scripts":{"test":"node t.js"}}' }, ['', 'npm test']],
    [
      'pnpm beside a stray npm lockfile',
      { ...node(), 'pnpm-lock.yaml': '', 'package-lock.json': '' },
      ['pnpm install --frozen-lockfile', 'pnpm test'],
    ],
    [
      'the package manager that package.json names',
      { ...node(undefined, { packageManager: 'npm@10.0.0' }), 'yarn.lock': '', 'package-lock.json': '' },
      ['npm ci', 'npm test'],
    ],
    ['Yarn 1', { ...node(), 'yarn.lock': '' }, ['yarn install --frozen-lockfile', 'yarn test']],
    ['Yarn Berry', { ...node(), 'yarn.lock': '__metadata:\n' }, ['yarn install --immutable', 'yarn test']],
    ["Bun's script", { ...node(), 'bun.lock': '' }, ['bun install --frozen-lockfile', 'bun run test']],
    ["Bun's runner", { ...node({}), 'bun.lockb': '', 'a.test.ts': '' }, ['bun install --frozen-lockfile', 'bun test']],
    [
      'npm workspaces',
      { ...node({}, { workspaces: ['p/*'] }), 'package-lock.json': '', 'p/a/package.json': node()['package.json'] },
      ['npm ci', 'npm test --workspaces --if-present'],
    ],
    [
      'uv',
      { ...PYTEST, 'pyproject.toml': GROUPS, 'uv.lock': '' },
      ['uv sync --locked --group tests', 'uv run python -m pytest'],
    ],
    [
      'Poetry',
      { ...PYTEST, 'pyproject.toml': '[tool.poetry.group.test]\noptional = true\ndependencies = { pytest = "*" }' },
      ['POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --with test', 'poetry run python -m pytest'],
    ],
    [
      'pip with extras',
      { ...PYTEST, 'pyproject.toml': '[project.optional-dependencies]\ndocs = ["a"]\ntest = ["pytest"]' },
      ["python3 -m pip install -e '.[test]' pytest", 'python3 -m pytest'],
    ],
    [
      'Django with requirements files',
      { 'app/tests.py': '', 'manage.py': '', 'requirements.txt': '', 'requirements-dev.txt': '' },
      ['python3 -m pip install -r requirements.txt -r requirements-dev.txt', 'python3 manage.py test'],
    ],
    [
      'unittest with no manifest',
      { 'tests/test_a.py': 'import unittest\nclass A(unittest.TestCase): pass' },
      ['', 'python3 -m unittest discover -s tests'],
    ],
    ['Cargo', { 'Cargo.toml': '[workspace]\n' }, ['', 'cargo test --workspace']],
    ['Go', { 'go.mod': '', 'a_test.go': '' }, ['', 'go test ./...']],
    ['Maven', { 'pom.xml': '' }, ['', 'mvn --batch-mode test']],
    ["Maven's wrapper", { 'pom.xml': '', mvnw: '#!' }, ['', './mvnw --batch-mode test']],
    [
      'a wrapper that is not executable',
      { 'build.gradle.kts': '', gradlew: '' },
      ['', 'sh ./gradlew --no-daemon test'],
    ],
    ['Make', { Makefile: 'test := 1\nall check: a\n' }, ['', 'make check']],
    ['two ecosystems', { ...node(), 'package-lock.json': '', 'Cargo.toml': '' }, ['npm ci', 'npm test && cargo test']],
    [
      'projects in subfolders, whose names stay text',
      { 'a $(b)/Cargo.toml': '', '-c/go.mod': '', '-c/a_test.go': '', 'examples/Cargo.toml': '' },
      ['', "(cd './a $(b)' && cargo test) && (cd ./-c && go test ./...)"],
    ],
  ] as const)
    it(`finds ${name}`, () => assert.deepEqual(found(files)[0], first));

  it('says where each line came from', () => {
    assert.deepEqual(detected({ ...node(), 'yarn.lock': '' }).candidates[0], {
      setup: { line: 'yarn install --frozen-lockfile', source: 'yarn.lock' },
      verify: { line: 'yarn test', source: 'the test script of package.json' },
    });
  });

  it('finds nothing in placeholders, broken manifests and projects with no test', () => {
    for (const test of ['echo "Error: no test specified" && exit 1', 'exit 0', 'echo none', ''])
      assert.deepEqual(found(node({ test })), [], test);
    assert.deepEqual(tests(node({ test: `${'echo a && '.repeat(60)}jest` })), ['npm test']);
    const broken = { 'package.json': '{', 'pyproject.toml': '[', '.github/workflows/a.yml': '[', 'go.mod': '' };
    assert.deepEqual(found(broken), []);
  });

  it('tries the tests again after a build, and without submodules', () => {
    assert.deepEqual(tests(node({ test: 'jest', build: 'tsc' })), ['npm test', 'npm run build && npm test']);
    assert.deepEqual(found({ 'Cargo.toml': '', '.gitmodules': '' }), [
      ['git submodule update --init --recursive', 'cargo test'],
      ['', 'cargo test'],
    ]);
  });

  it('runs a runner that would watch only once, or not at all', () => {
    for (const [scripts, expected] of [
      [{ test: 'vitest' }, ['CI=true npm test']],
      [{ test: 'vitest run' }, ['npm test']],
      [{ test: 'npm run unit', unit: 'react-scripts test' }, ['CI=true npm test']],
      [{ test: 'jest --watchAll --coverage' }, ['npm exec --no -- jest --coverage']],
      [{ test: 'node --test --watch' }, ['node --test']],
      [{ test: 'ng test' }, ['npm test -- --watch=false']],
      [{ test: 'tsc && mocha -w', 'test:ci': 'mocha' }, ['npm run test:ci']],
      [{ test: 'nodemon t.js' }, []],
    ] as const)
      assert.deepEqual(tests(node(scripts)), expected, scripts.test);
  });

  it('does without a package manager that is not installed, and says so', () => {
    const python = { ...PYTEST, 'pyproject.toml': GROUPS, 'uv.lock': '' };
    assert.deepEqual(found(python, ['uv'])[0], [
      `python3 -m pip install -e . pytest 'attrs>=1; os_name != '\\''nt'\\'''`,
      'python3 -m pytest',
    ]);
    assert.deepEqual(detected(python, ['uv']).missing, ['uv']);
    assert.deepEqual(found(node(undefined, { packageManager: 'pnpm@9.1.0+sha.1; evil' }), ['pnpm']), [
      ['npx --yes pnpm@9.1.0 install', 'npx --yes pnpm@9.1.0 test'],
    ]);
    assert.deepEqual(found({ 'Cargo.toml': '' }, ['cargo']), [['', 'cargo test']]);
  });

  it('takes from CI the lines that test, after its own', () => {
    const steps = workflow(
      'go vet ./...\ngo test -race \\\n  ./... # all',
      'make lint && make test-unit',
      './ci/test.sh',
    );
    assert.deepEqual(tests({ 'go.mod': '', 'a_test.go': '', ...steps }), [
      'go test ./...',
      'go test -race ./...',
      './ci/test.sh',
    ]);
    assert.deepEqual(tests({ '.gitlab-ci.yml': 'a:\n  script: [bundle install, bundle exec rspec]' }), [
      'bundle exec rspec',
    ]);
  });

  it('takes from CI nothing that ships, expands, runs elsewhere or runs no test', () => {
    const steps = workflow(
      ...['npm run test:${{ matrix.a }}', 'npm run test:a $X', 'npm run test:a; curl x', 'npm run test:a -- -u'],
      ...[
        'npm run test:ship',
        'cd web\nnpm run test:a',
        'mvn verify deploy',
        'mvn verify -DskipTests',
        'mvn test install',
      ],
      { name: 'Deploy', run: 'npm run test:a' },
      { run: 'npm run test:a', 'working-directory': 'web' },
    );
    const release = { '.github/workflows/release.yml': 'jobs: { a: { steps: [{ run: "npm run test:a" }] } }' };
    const scripts = node({ 'test:a': 'jest', 'test:ship': 'jest && npm publish' });
    assert.deepEqual(tests({ ...scripts, 'pom.xml': '', ...steps, ...release }), ['mvn --batch-mode test']);
  });

  it('fills in only the line that is neither given nor set', () => {
    const npm = detected({ ...node(), 'package-lock.json': '' });
    const line = (text: string) => ({ line: text, source: '' });
    const proposed = (set, given = {}) => pairs(candidatesFor(npm, set, given));
    assert.deepEqual(proposed({ setup: line('a'), verify: line('b') }), [['a', 'b']]);
    assert.deepEqual(proposed({ setup: line('a'), verify: line('b') }, { verify: line('c') }), [['a', 'c']]);
    assert.deepEqual(proposed({ setup: line('a') }), [['a', 'npm test']]);
    assert.deepEqual(proposed({}, { verify: line('b') }), [['npm ci', 'b']]);
    assert.deepEqual(proposed({ verify: line('b') }), [
      ['', 'b'],
      ['npm ci', 'b'],
    ]);
  });
});
