import { z } from 'zod';
import { parseJson } from '../../system/json';
import { asOneRun, type Scripts } from './package-scripts';
import { ciLines, firstOf, pathsLike, textOf, type Ecosystem, type Line, type Project } from './project';

interface PackageManager {
  name: string;
  lockfiles: string[];
  /** What makes `install` keep to the lockfile. */
  frozen: string;
  /** What runs a program of the project's packages. */
  exec: string;
}

const NPM = {
  name: 'npm',
  lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
  frozen: 'ci',
  exec: 'exec --no --',
};
/** A stray `package-lock.json` is common beside another lockfile, so npm comes last. */
const MANAGERS: PackageManager[] = [
  { name: 'pnpm', lockfiles: ['pnpm-lock.yaml'], frozen: 'install --frozen-lockfile', exec: 'exec' },
  { name: 'yarn', lockfiles: ['yarn.lock'], frozen: 'install --frozen-lockfile', exec: 'run' },
  { name: 'bun', lockfiles: ['bun.lock', 'bun.lockb'], frozen: 'install --frozen-lockfile', exec: 'run' },
  NPM,
];

const manifest = z.object({
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  packageManager: z.string().catch(''),
  workspaces: z.unknown().optional(),
  dependencies: z.unknown().optional(),
  devDependencies: z.unknown().optional(),
});

const TEST_SCRIPTS = ['test', 'test:ci', 'test:run', 'test:once', 'test:unit', 'tests'];
const CI_TEST =
  /^(?:(?:npm|pnpm|yarn|bun) (?:run )?(?:[\w-]+:)?tests?(?::[\w:-]+)?|(?:npx|bunx|pnpm(?: exec)?|yarn) (?:jest|vitest|mocha|ava|tap)|node --test)(?: |$)/;

const WORKSPACE_TESTS: Record<string, string> = {
  npm: 'npm test --workspaces --if-present',
  pnpm: 'pnpm --recursive test',
};

export const node: Ecosystem = (project) => {
  const read = manifest.safeParse(parseJson(textOf(project, 'package.json'))).data;
  if (!read) return [];
  const { scripts, packageManager, workspaces, dependencies, devDependencies } = read;
  const manager =
    MANAGERS.find(({ name }) => packageManager.startsWith(`${name}@`)) ??
    MANAGERS.find(({ lockfiles }) => firstOf(project, ...lockfiles)) ??
    NPM;
  const lockfile = firstOf(project, ...manager.lockfiles);
  const isBerry =
    manager.name === 'yarn' &&
    (/^yarn@(?!1\.)/.test(packageManager) || /^__metadata:/m.test(textOf(project, 'yarn.lock')));
  // Without a lockfile, npm would write one that nobody asked for.
  const loose = manager === NPM ? 'install --no-package-lock' : 'install';
  const install = lockfile === undefined ? loose : isBerry ? 'install --immutable' : manager.frozen;
  const hasPackages = (lockfile ?? workspaces ?? dependencies ?? devDependencies) !== undefined;

  return launchersOf(manager, project, packageManager, isBerry).map(({ needs, program }) => {
    const own = ownTests(project, manager, scripts);
    const built = scripts.build && own[0] ? [afterBuild(own[0], manager)] : [];
    const fromCi = ciLines(project, CI_TEST).flatMap((each) => runOnce(each, manager, scripts));
    const launched = ({ line, source }: Line): Line => ({
      line: line.replace(new RegExp(`(?<=^|&& |=true )${manager.name} `, 'g'), `${program} `),
      source,
    });
    return {
      needs,
      setup: hasPackages ? { line: `${program} ${install}`, source: lockfile ?? 'package.json' } : undefined,
      tests: [...own.slice(0, 1), ...built, ...own.slice(1), ...fromCi].map(launched),
    };
  });
};

/** The installed package manager, and then a way to fetch it where that may be needed. */
function launchersOf({ name }: PackageManager, project: Project, pinned: string, isBerry: boolean) {
  const own = { needs: name, program: name };
  // Yarn 1 hands over to a later Yarn only if the project has committed it.
  if (isBerry && !/^yarnPath:/m.test(textOf(project, '.yarnrc.yml')))
    return [own, { needs: 'corepack', program: 'corepack yarn' }];
  if (name === 'npm' || project.programs.has(name)) return [own];
  // Unlike Corepack, npx also puts it on the PATH of the scripts.
  const [version = ''] = isBerry ? [] : (/@\d[\w.-]*/.exec(pinned) ?? []);
  return [own, { needs: 'npm', program: `npx --yes ${name}${version}` }];
}

/** As `npm init` writes it, or any other script that only prints and exits. */
function isPlaceholder(script: string): boolean {
  return script.split(/&&|;/).every((command) => /^(?:echo\b[^&|]*|exit \d+|true|:|)$/.test(command.trim()));
}

function ownTests(project: Project, manager: PackageManager, scripts: Scripts): Line[] {
  const { name } = manager;
  const named = TEST_SCRIPTS.filter((script) => !isPlaceholder(scripts[script] ?? '')).flatMap((script) => {
    // `bun test` is Bun's own runner, and not the script.
    const line = script === 'test' && name !== 'bun' ? `${name} test` : `${name} run ${script}`;
    return runOnce({ line, source: `the ${script} script of package.json` }, manager, scripts);
  });
  if (named.length > 0) return named;
  if (name === 'bun' && pathsLike(project, /[._](?:test|spec)\.[jt]sx?$/).length > 0)
    return [{ line: 'bun test', source: 'its test files' }];
  return workspaceTests(project, name);
}

/** For a root that has no test script of its own. */
function workspaceTests(project: Project, name: string): Line[] {
  const scriptsOf = (file: string): Scripts => manifest.safeParse(parseJson(textOf(project, file))).data?.scripts ?? {};
  const tested = pathsLike(project, /.\/package\.json$/)
    .map(scriptsOf)
    .filter(({ test = '' }) => !isPlaceholder(test));
  const isRoot = project.files.has('pnpm-workspace.yaml') || /"workspaces"\s*:/.test(textOf(project, 'package.json'));
  const all = WORKSPACE_TESTS[name];
  if (!isRoot || !all || tested.length === 0) return [];
  const runs = tested.map((scripts) => asOneRun(`${name} test`, scripts, name, '')?.replace(`${name} test`, all));
  // Arguments would go to every package's runner, whichever that is.
  if (!runs.every((run) => run?.endsWith(all))) return [];
  return [{ line: runs.find((run) => run !== all) ?? all, source: 'the test scripts of its workspaces' }];
}

function runOnce({ line, source }: Line, { name, exec }: PackageManager, scripts: Scripts): Line[] {
  const once = asOneRun(line, scripts, name, exec);
  return once === undefined ? [] : [{ line: once, source }];
}

/** The build is part of `verify` and not of `setup`, since an agent changes the source after the set-up. */
function afterBuild({ line, source }: Line, { name }: PackageManager): Line {
  return { line: `${name} run build && ${line}`, source: `${source}, after its build script` };
}
