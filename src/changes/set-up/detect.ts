import { ECOSYSTEMS, overallTests } from './ecosystems';
import { inFolder, pathsLike, within, type Line, type Project, type Toolchain } from './project';

/** Values for `landing.setup` and `landing.verify` that go together. An empty line is none. */
export interface Candidate {
  setup: Line;
  verify: Line;
}

export interface Detected {
  /** Best first. */
  candidates: Candidate[];
  /** For a `verify` line from elsewhere, best first. There is at least one, which may be empty. */
  setups: Line[];
  /** Programs that the project calls for, and that are not installed. */
  missing: string[];
}

/** What one part of a repository adds to each line. */
type Share = Partial<Candidate>;

/** The most candidates that are tried, since each costs an install and a run of the tests. */
const [MOST_COMBINED, MOST_OVERALL] = [4, 2];
const MANIFEST_IN_FOLDER =
  /^[^./][^/]*\/(?:package\.json|pyproject\.toml|setup\.py|requirements\.txt|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?)$/;
const NO_PART =
  /^(?:docs?|website|examples?|samples?|demos?|templates?|tests?|e2e|fixtures|testdata|bench\w*|fuzz|vendor|third.party|node_modules)$/i;
const SUBMODULES = { line: 'git submodule update --init --recursive', source: '.gitmodules' };

/** How a project is installed and tested, going by its files. */
export function detect(project: Project): Detected {
  const isInstalled = ({ needs }: { needs?: string }): boolean => needs === undefined || project.programs.has(needs);
  const found = partsOf(project);
  const parts = found.map((toolchains) => (toolchains.some(isInstalled) ? toolchains.filter(isInstalled) : toolchains));
  const tested = parts.filter(hasTests);
  // The tests may need no submodule, and its remote may be out of reach.
  const submodules: Share[][] = project.files.has('.gitmodules') ? [[{ setup: SUBMODULES }, {}]] : [];

  const ways = tested.map((part) => part.flatMap(({ setup, tests }) => tests.map((verify) => ({ setup, verify }))));
  const installs = parts.map((part) => part.map(({ setup }) => ({ setup })));
  const setups = combine([...submodules, ...installs]).map(({ setup }) => setup);
  const overall = distinct(overallTests(project), ({ line }) => line).slice(0, MOST_OVERALL);
  const candidates = [
    ...(tested.length > 0 ? combine([...submodules, ...ways]) : []),
    ...overall.map(({ line, source }) => ({ setup: join(setups.slice(0, 1)), verify: { line, source } })),
  ];
  const preferred = [...found.filter(hasTests).flatMap((part) => part.slice(0, 1)), ...overall];
  return {
    candidates: distinct(candidates, linesOf),
    setups,
    missing: [...new Set(preferred.filter((each) => !isInstalled(each)).flatMap(({ needs }) => needs ?? []))],
  };
}

function hasTests(toolchains: Toolchain[]): boolean {
  return toolchains.some(({ tests }) => tests.length > 0);
}

/** The toolchains of each ecosystem: at the root, or else in each folder just below it, such as `backend` and `frontend`. */
function partsOf(project: Project): Toolchain[][] {
  const folders = new Set(pathsLike(project, MANIFEST_IN_FOLDER).map((file) => file.slice(0, file.indexOf('/'))));
  const subprojects = [...folders]
    .filter((folder) => !NO_PART.test(folder))
    .map((folder) => ({ folder, inner: within(project, folder) }));
  return ECOSYSTEMS.flatMap((ecosystem) => {
    const atRoot = ecosystem(project);
    if (hasTests(atRoot)) return [atRoot];
    const below = subprojects.map(({ folder, inner }) => ecosystem(inner).map((each) => moved(each, folder)));
    return [atRoot, ...below.filter(hasTests)].filter((toolchains) => toolchains.length > 0);
  });
}

function moved({ needs, setup, tests }: Toolchain, folder: string): Toolchain {
  const move = ({ line, source }: Line): Line => ({ line: inFolder(folder, line), source: `${source} in ${folder}` });
  return { needs, setup: setup && move(setup), tests: tests.map(move) };
}

/** Takes one share of each part. The combinations that stray least from each part's first choice come first. */
function combine(parts: Share[][]): Candidate[] {
  let best = [{ rank: 0, shares: new Array<Share>() }];
  for (const part of parts) {
    const choices = distinct(part, linesOf);
    best = best
      .flatMap(({ rank, shares }) => choices.map((share, at) => ({ rank: rank + at, shares: [...shares, share] })))
      .sort((a, b) => a.rank - b.rank)
      .slice(0, MOST_COMBINED);
  }
  return best.map(({ shares }) => ({
    setup: join(shares.flatMap(({ setup }) => setup ?? [])),
    verify: join(shares.flatMap(({ verify }) => verify ?? [])),
  }));
}

function join(lines: Line[]): Line {
  return { line: lines.map(({ line }) => line).join(' && '), source: lines.map(({ source }) => source).join('; ') };
}

export function linesOf({ setup, verify }: Share): string {
  return JSON.stringify([setup?.line, verify?.line]);
}

export function distinct<T>(items: T[], keyOf: (item: T) => string): T[] {
  const keys = items.map(keyOf);
  return items.filter((item, at) => keys.indexOf(keyOf(item)) === at);
}
