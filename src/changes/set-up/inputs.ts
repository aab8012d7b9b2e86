import { z } from 'zod';
import { parseJson } from '../../system/json';
import { pathsLike, textOf, type Project } from './project';

const NODE_INSTALL = /^(?:npx --yes |corepack )?(?:npm|pnpm|yarn|bun)(?:@\S+)? (?:ci|install)\b[\w =-]*$/;
const PYTHON_INSTALL =
  /^(?:uv sync|(?:POETRY_VIRTUALENVS_IN_PROJECT=true )?poetry install|\S*python3? -m (?:pip install|venv))\b/;
/** By ecosystem: the files that decide what is installed, wherever they lie. */
const NODE_INPUTS =
  /(?:^|\/)(package\.json|package-lock\.json|npm-shrinkwrap\.json|pnpm-(?:lock|workspace)\.yaml|yarn\.lock|bun\.lockb?|bunfig\.toml|\.(?:npm|yarn|nvm)rc(?:\.yml)?|\.pnpmfile\.cjs|\.node-version|\.tool-versions)$|(?:^|\/)(patches|\.yarn)\//;
const PYTHON_INPUTS =
  /(?:^|\/)(pyproject\.toml|setup\.cfg|(?:uv|poetry)\.(?:lock|toml)|[^/]*(?:requirements|constraints)[^/]*\.txt|\.python-version|\.tool-versions)$|(?:^|\/)(requirements)\//;

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepublish', 'preprepare', 'prepare', 'postprepare'];
/** Install scripts that read no source: they set up git's hooks, check the package manager, or apply the `patches`. */
const READS_NO_SOURCE =
  /^(?:(?:npx |pnpm |yarn )?(?:husky(?: install| init)?|simple-git-hooks|lefthook install|patch-package|only-allow \w+|is-ci)|true|exit 0|)$/;
/** These package managers copy such a dependency instead of linking it. */
const COPIED_DEPENDENCY = /"(?:file:|injected")/;
const BUILDS_PYTHON =
  /(?:^|\/)(?:setup\.py|meson\.build|CMakeLists\.txt|Cargo\.toml|hatch_build\.py|pdm_build\.py|[^/]+\.pyx)$/;
const PYTHON_BUILD_STEP =
  /\bbuild\.(?:targets\.\w+\.)?hooks\b|force-include|ext-modules|\[tool\.poetry\.build\]|^\s*build\s*=\s*["']|(?:version|write)[_-](?:file|to)\b|\bpath\s*=\s*["']\.|\bfile:/m;
/** A requirement that is a folder of the repository, and is installed as a copy. */
const LOCAL_REQUIREMENT = /^\s*(?:\.{1,2}(?:[/[\s]|$)|\S+ @ file:)/m;

const manifest = z.object({ scripts: z.record(z.string(), z.string().catch('')).catch({}) });

/** A value for `landing.setupInputs`. It is empty unless Cadre knows all that `setup` reads. */
export function inputsFor(project: Project, setup: string): string[] {
  const patterns = commandsIn(setup).map((command) =>
    NODE_INSTALL.test(command) ? NODE_INPUTS : PYTHON_INSTALL.test(command) ? PYTHON_INPUTS : undefined,
  );
  if (patterns.includes(undefined) || sourceStepOf(project, setup) !== undefined) return [];
  const specs = patterns.flatMap((pattern) =>
    [...project.files.keys()].flatMap((file) => {
      const [, name, folder] = pattern?.exec(file) ?? [];
      const isNested = file !== name && !file.startsWith(`${folder}/`);
      // With a pattern, a package that is added later counts too.
      return name === undefined && folder === undefined
        ? []
        : `${isNested || name === 'package.json' ? '*' : ''}${name ?? `${folder}/*`}`;
    }),
  );
  return [...new Set(specs)].filter((spec) => !specs.includes(`*${spec}`)).sort();
}

/** Why `setup` is known to build from the source, so that its output would go stale. */
export function sourceStepOf(project: Project, setup: string): string | undefined {
  const commands = commandsIn(setup);
  const node = commands.find((command) =>
    /\b(?:npm|pnpm|yarn|bun)\b\S* (?:ci|i|install)\b|^(?:yarn|pnpm)$/.test(command),
  );
  const python = commands.find((command) => /\b(?:pip3? install|uv sync|poetry install)\b/.test(command));
  return (node && nodeStep(project, node)) ?? (python && pythonStep(project, python));
}

function nodeStep(project: Project, command: string): string | undefined {
  for (const file of pathsLike(project, /(?:^|\/)package\.json$/)) {
    const text = textOf(project, file);
    if (COPIED_DEPENDENCY.test(text)) return `${file} installs a folder of the repository`;
    if (command.includes('--ignore-scripts')) continue;
    const { scripts = {} } = manifest.safeParse(parseJson(text)).data ?? {};
    const building = INSTALL_SCRIPTS.find((name) =>
      (scripts[name] ?? '').split(/&&|\|\||;/).some((step) => !READS_NO_SOURCE.test(step.trim())),
    );
    if (building !== undefined) return `the ${building} script of ${file} may build from the source`;
    if (project.files.has(file.replace(/package\.json$/, 'binding.gyp'))) return `${file} compiles an addon`;
  }
  return undefined;
}

function pythonStep(project: Project, command: string): string | undefined {
  const copies = /(?<!-e|--editable) ['"]?\.(?=[\s['"]|$)|--no-editable/.test(command);
  const local = pathsLike(project, /requirements.*\.txt$/).find((file) =>
    LOCAL_REQUIREMENT.test(textOf(project, file)),
  );
  if (copies || local !== undefined) return `${local ?? 'it'} installs a copy of the source`;
  if (/pip3? install(?!.* (?:-e|--editable) )/.test(command)) return undefined;
  const builder =
    pathsLike(project, BUILDS_PYTHON)[0] ??
    pathsLike(project, /(?:^|\/)pyproject\.toml$/).find((file) => PYTHON_BUILD_STEP.test(textOf(project, file)));
  return builder && `${builder} may build from the source`;
}

/** Without the `cd` of a project in a subfolder. */
function commandsIn(setup: string): string[] {
  const commands = setup.split(/&&|;|\n/).map((command) => command.replace(/^[\s(]+|[\s)]+$/g, ''));
  return commands.filter((command) => !/^(?:(?:cd|pushd) .*|popd|)$/.test(command));
}
