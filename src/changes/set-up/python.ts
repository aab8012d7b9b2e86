import { quoteForShell } from '../../system/shell-line';
import {
  ciLines,
  firstOf,
  IS_WINDOWS,
  pathsLike,
  PYTHON,
  textOf,
  withVariable,
  type Ecosystem,
  type Line,
  type Project,
  type Toolchain,
} from './project';
import { forTesting, readPyproject, requirementsOf, type Pyproject } from './pyproject';

export const PYTHON_TEST = /(?:^|\/)(?:test_?[^/]*|[^/]+_test)\.py$/;
export const REQUIREMENTS = /^(?:[^/]*requirements[^/]*|requirements\/[^/]+)\.txt$/;
const SETTINGS = ['pyproject.toml', 'setup.py', 'setup.cfg', 'tox.ini', 'uv.lock', 'poetry.lock'];
/** Before the runner: whatever CI starts it with. */
const CI_TEST =
  /^(?:(?:uv|poetry) run (?:--[\w-]+ )*)?(?:python3? (?:-m )?)?((?:pytest|unittest|manage\.py test)(?: .*)?)$/;
const VENV_PYTHON = IS_WINDOWS ? '.venv\\Scripts\\python' : '.venv/bin/python';

/** What every installer needs to know. */
interface Needs {
  pyproject: Pyproject;
  extras: string[];
  groups: string[];
  /** The arguments of `python` that run the tests, best first. */
  runs: Line[];
}

export const python: Ecosystem = (project) => {
  const pyproject = readPyproject(textOf(project, 'pyproject.toml'));
  const needs = {
    pyproject,
    extras: forTesting(Object.keys(pyproject.project?.['optional-dependencies'] ?? {})),
    groups: forTesting(Object.keys(pyproject['dependency-groups'])),
    runs: runsOf(project),
  };
  const toolchains = [uv, poetry, pip].flatMap((installer) => installer(project, needs));
  if (toolchains.length > 0) return toolchains;
  // With no manifest here, a test file further down belongs to a project in a subfolder, or to none.
  const hasOwnTests = pathsLike(project, PYTHON_TEST).some((file) => /^(?:tests?\/)?test_[^/]+$/.test(file));
  return hasOwnTests ? [{ needs: PYTHON, tests: testsBy(PYTHON, needs.runs) }] : [];
};

function runsOf(project: Project): Line[] {
  const tests = pathsLike(project, PYTHON_TEST);
  if (tests.length === 0) return [];
  const pytest =
    [...SETTINGS, ...pathsLike(project, REQUIREMENTS)].find((file) => /\bpytest\b/.test(textOf(project, file))) ??
    pathsLike(project, /(?:^|\/)(?:pytest\.ini|conftest\.py)$/)[0];
  // Before Python 3.12, unittest passes when it finds no test, so it is offered only for a folder where it has one.
  const unittest = tests.find(
    (file) => /^(?:tests?\/)?test[^/]*$/.test(file) && /\bunittest\b[^]*TestCase\b/.test(textOf(project, file)),
  );
  const start = unittest?.includes('/') ? ` discover -s ${unittest.split('/')[0] ?? ''}` : '';
  const own = [
    pytest !== undefined && { line: '-m pytest', source: pytest },
    project.files.has('manage.py') && { line: 'manage.py test', source: 'manage.py' },
    unittest !== undefined && { line: `-m unittest${start}`, source: unittest },
  ].find((run) => run !== false);
  const fromCi = ciLines(project, CI_TEST).map(({ line, source }) => ({
    line: line.replace(CI_TEST, '$1').replace(/^(?!manage)/, '-m '),
    source,
  }));
  return [own ?? { line: '-m pytest', source: 'its test files' }, ...fromCi];
}

function testsBy(interpreter: string, runs: Line[]): Line[] {
  return runs.map(({ line, source }) => ({ line: `${interpreter} ${line}`, source }));
}

function options(option: string, values: string[]): string[] {
  return values.flatMap((value) => [option, value]);
}

function uv(project: Project, { extras, groups, runs }: Needs): Toolchain[] {
  if (!project.files.has('uv.lock')) return [];
  const more = [
    ...options('--extra', extras),
    ...options(
      '--group',
      groups.filter((name) => name !== 'dev'),
    ),
  ];
  const setup = { line: quoteForShell(['uv', 'sync', '--locked', ...more]), source: 'uv.lock' };
  return [{ needs: 'uv', setup, tests: testsBy('uv run python', runs) }];
}

function poetry(project: Project, { pyproject, extras, runs }: Needs): Toolchain[] {
  const source = firstOf(project, 'poetry.lock') ?? (pyproject.tool.poetry && 'pyproject.toml');
  if (source === undefined) return [];
  const groups = pyproject.tool.poetry?.group ?? {};
  const optional = forTesting(Object.keys(groups)).filter((name) => groups[name]?.optional);
  const install = quoteForShell(['poetry', 'install', ...options('--extras', extras), ...options('--with', optional)]);
  // Otherwise every worktree would leave an environment behind in Poetry's cache.
  const line = withVariable('POETRY_VIRTUALENVS_IN_PROJECT=true', install);
  return [{ needs: 'poetry', setup: { line, source }, tests: testsBy('poetry run python', runs) }];
}

/** A worktree of a project with any of these files has an environment of its own, which is where pip installs. */
function pip(project: Project, { pyproject, extras, groups, runs }: Needs): Toolchain[] {
  const listed = pathsLike(project, REQUIREMENTS);
  const files = [...listed.filter((file) => /^requirements(?:\/base)?\.txt$/.test(file)), ...forTesting(listed)];
  const manifest = firstOf(project, 'pyproject.toml', 'setup.py');
  if (manifest === undefined && files.length === 0) return [];

  const isPackage = project.files.has('setup.py') || (pyproject['build-system'] ?? pyproject.project) !== undefined;
  const poetryGroups = pyproject.tool.poetry?.group ?? {};
  const named = [
    ...requirementsOf(pyproject, groups),
    ...forTesting(Object.keys(poetryGroups)).flatMap((name) => Object.keys(poetryGroups[name]?.dependencies ?? {})),
  ].filter((requirement) => /^\w/.test(requirement));
  const lacksRunner = runs[0]?.line === '-m pytest' && !named.some((each) => /^pytest(?![\w-])/.test(each));
  const wanted = [
    ...options('-r', files),
    ...(isPackage ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : []),
    ...named,
    ...(lacksRunner ? ['pytest'] : []),
  ];
  if (wanted.length === 0) return [];

  const source = [manifest ?? [], files].flat().join(', ');
  const install = (...more: string[]): string => quoteForShell(['-m', 'pip', 'install', ...more, ...wanted]);
  const way = (line: string, how = '', interpreter = PYTHON): Toolchain => ({
    needs: PYTHON,
    setup: { line, source: source + how },
    tests: testsBy(interpreter, runs),
  });
  return [
    way(`${PYTHON} ${install()}`),
    // This one needs no package index if the user has everything installed.
    ...(isPackage ? [way(`${PYTHON} ${install('--no-build-isolation')}`, ', built with your installed packages')] : []),
    way(`${PYTHON} -m venv .venv && ${VENV_PYTHON} ${install()}`, ', in an empty environment', VENV_PYTHON),
  ];
}
