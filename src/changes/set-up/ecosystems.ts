import { node } from './node';
import { ciLines, firstOf, IS_WINDOWS, pathsLike, textOf, type Ecosystem, type Line, type Project } from './project';
import { python } from './python';

/** A build tool that fetches what it needs as it tests, and so has no set-up. */
interface BuildTool {
  program: string;
  manifests: string[];
  /** The arguments that run every test. */
  test: (project: Project) => string | undefined;
  /** The arguments with which CI runs tests. */
  ci: RegExp;
  /** The committed script that runs the project's own version of the tool, and its ending on Windows. */
  wrapper?: [name: string, ending: string];
}

const CARGO: BuildTool = {
  program: 'cargo',
  manifests: ['Cargo.toml'],
  test: (project) => (/^\[workspace[\].]/m.test(textOf(project, 'Cargo.toml')) ? 'test --workspace' : 'test'),
  ci: /(?:test|nextest run)(?: |$)/,
};

const GO: BuildTool = {
  program: 'go',
  manifests: ['go.mod'],
  test: (project) => (pathsLike(project, /_test\.go$/).length > 0 ? 'test ./...' : undefined),
  ci: /test(?: |$)/,
};

const MAVEN: BuildTool = {
  program: 'mvn',
  manifests: ['pom.xml'],
  test: () => '--batch-mode test',
  // `install` would write to the user's own Maven repository.
  ci: /(?!.*\binstall\b)(?:.* )?(?:test|verify)(?: |$)/,
  wrapper: ['mvnw', '.cmd'],
};

const GRADLE: BuildTool = {
  program: 'gradle',
  manifests: ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'],
  // A daemon would be ended with the command, also while another worktree uses it.
  test: () => '--no-daemon test',
  ci: /(?:.* )?(?:test|check|build)(?: |$)/,
  wrapper: ['gradlew', '.bat'],
};

/** The tools are alternatives, as in a project that can be built with either Maven or Gradle. */
function builtWith(...tools: BuildTool[]): Ecosystem {
  return (project) =>
    tools.flatMap(({ program, manifests, test, ci, wrapper }) => {
      const [source, args] = [firstOf(project, ...manifests), test(project)];
      if (source === undefined || args === undefined) return [];
      const installed = { needs: program, tests: [{ line: `${program} ${args}`, source }] };
      const script = wrapper && wrapperIn(project, ...wrapper);
      const fromCi = ciLines(project, new RegExp(`^${script ? `\\./${wrapper[0]}` : program} ${ci.source}`));
      return script
        ? [{ tests: [{ line: `${script} ${args}`, source }, ...fromCi] }, installed]
        : [{ ...installed, tests: [...installed.tests, ...fromCi] }];
    });
}

function wrapperIn({ files }: Project, name: string, ending: string): string | undefined {
  if (IS_WINDOWS) return files.has(name + ending) ? `.\\${name}${ending}` : undefined;
  // One that was committed on Windows is often not executable.
  return files.has(name) ? `${files.get(name)?.isExecutable ? '' : 'sh '}./${name}` : undefined;
}

/** A repository may have several of these, and then the tests of each must pass. */
export const ECOSYSTEMS: Ecosystem[] = [node, python, builtWith(CARGO), builtWith(GO), builtWith(MAVEN, GRADLE)];

const OTHER_CI_TEST =
  /^(?:(?:make|just|task) (?:check|[\w-]*tests?)|(?:(?:ba)?sh |\.\/)[\w./-]*\b(?:run_?)?tests?(?:\.sh)?|(?:bundle exec )?(?:rspec|rake (?:test|spec))|(?:dotnet|mix|deno|swift|composer|dart|flutter|sbt|zig build) test)(?: |$)/;

/** The lines that test a whole repository, whatever it is written in. */
export function overallTests(project: Project): (Line & { needs?: string })[] {
  const source = firstOf(project, 'GNUmakefile', 'makefile', 'Makefile') ?? '';
  const target = ['test', 'tests', 'check'].find((name) =>
    new RegExp(`^(?:[\\w.-]+ +)*${name}(?: +[\\w.-]+)* *:(?!:?=)`, 'm').test(textOf(project, source)),
  );
  return [...(target ? [{ line: `make ${target}`, source, needs: 'make' }] : []), ...ciLines(project, OTHER_CI_TEST)];
}
