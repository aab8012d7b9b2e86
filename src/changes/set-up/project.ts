import { quoteForShell } from '../../system/shell-line';

/** A folder as it is committed. Detection knows nothing else, so that it finds what a new worktree will have. */
export interface Project {
  /** By path from the folder, with `/`. Only the files that describe the project have their text. */
  files: Map<string, { text: string; isExecutable: boolean }>;
  /** Those of `PROGRAMS` that are on the user's `PATH`. */
  programs: Set<string>;
  /** The commands of its CI workflows, each with the folder that it runs in. */
  ci: (Line & { folder: string })[];
}

/** A shell line, and where it came from, in words for the user. */
export interface Line {
  line: string;
  source: string;
}

/** One way to install a project, with the lines that then test it, best first. */
export interface Toolchain {
  /** The program that must be on the `PATH`. */
  needs?: string;
  setup?: Line;
  tests: Line[];
}

/** Gives no toolchain for a project of another kind. */
export type Ecosystem = (project: Project) => Toolchain[];

export const IS_WINDOWS = process.platform === 'win32';
export const PYTHON = IS_WINDOWS ? 'python' : 'python3';
export const PROGRAMS = [...'npm pnpm yarn bun corepack uv poetry cargo go mvn gradle make'.split(' '), PYTHON];

export function textOf({ files }: Project, file: string): string {
  return files.get(file)?.text ?? '';
}

export function firstOf({ files }: Project, ...names: string[]): string | undefined {
  return names.find((name) => files.has(name));
}

export function pathsLike({ files }: Project, pattern: RegExp): string[] {
  return [...files.keys()].filter((file) => pattern.test(file));
}

/** The commands that CI runs in the project's own folder. */
export function ciLines({ ci }: Project, pattern: RegExp): Line[] {
  return ci
    .filter(({ folder, line }) => folder === '' && pattern.test(line))
    .map(({ line, source }) => ({ line, source }));
}

/** A subfolder as a project of its own. */
export function within({ files, programs, ci }: Project, folder: string): Project {
  const inside = [...files].filter(([file]) => file.startsWith(`${folder}/`));
  return {
    files: new Map(inside.map(([file, entry]) => [file.slice(folder.length + 1), entry])),
    programs,
    ci: ci.filter((each) => each.folder === folder).map((each) => ({ ...each, folder: '' })),
  };
}

export function inFolder(folder: string, line: string): string {
  // In cmd.exe, brackets start no shell of their own.
  return IS_WINDOWS
    ? `pushd ${quoteForShell([folder])} && ${line} && popd`
    : `(${quoteForShell(['cd', `./${folder}`])} && ${line})`;
}

/** `assignment` is such as `CI=true`. */
export function withVariable(assignment: string, command: string): string {
  return IS_WINDOWS ? `set "${assignment}" && ${command}` : `${assignment} ${command}`;
}
