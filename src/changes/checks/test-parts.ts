import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isRecord, parseJson } from '../../system/json';

/** Gives a file's new text with its parts about tests as they were before. A file that is not there has an empty text. */
type Restore = (before: string, after: string) => string;

const PACKAGE_KEYS = ['scripts', 'jest', 'mocha', 'ava', 'tap', 'c8', 'nyc', 'eslintConfig', 'wireit', 'tasks'];
const TEST_SECTION =
  /^\s*\[+\s*(?:(?:tool[.:])?(?:pytest|coverage|tox|testenv|flake8|mypy|ruff|pyright|pylint|poe|taskipy)|tool\.(?:hatch\.envs|pdm\.scripts)|test|lints)\b/;
const SECTION = /^(?=\[+[\w"' .:-]+\]+\s*(?:#.*)?$)/m;
const RUST_TESTS = /^#\[cfg\(test\)\]\s*(?:pub )?mod \w+\s*(?:;|\{[^]*?^\})/gm;
const ABOUT_TESTS = /test|skip|exclude|ignore|enabled|surefire|failsafe/i;

export function jsonIn(text: string): Record<string, unknown> {
  const value = parseJson(text);
  return isRecord(value) ? value : {};
}

const keys: Restore = (before, after) => {
  const [old, now] = [jsonIn(before), jsonIn(after)];
  // A new package has no old tests.
  if (before === '' || PACKAGE_KEYS.every((key) => isDeepStrictEqual(old[key], now[key]))) return after;
  const restored = { ...now, ...Object.fromEntries(PACKAGE_KEYS.map((key) => [key, old[key]])) };
  return `${JSON.stringify(restored, undefined, /^[ \t]+/m.exec(after)?.[0])}\n`;
};

const sections: Restore = (before, after) => {
  const partsOf = (text: string, isTest: boolean): string[] =>
    text.split(SECTION).flatMap((part) => (TEST_SECTION.test(part) === isTest ? part.trim() : []));
  const old = partsOf(before, true);
  return isDeepStrictEqual(old, partsOf(after, true)) ? after : `${[...partsOf(after, false), ...old].join('\n\n')}\n`;
};

const rustModules: Restore = (before, after) => {
  const old = before.match(RUST_TESTS)?.join('\n\n');
  if (old === undefined || old === after.match(RUST_TESTS)?.join('\n\n')) return after;
  return `${after.replace(RUST_TESTS, '').trimEnd()}\n\n${old}\n`;
};

/** For a build script, whose parts cannot be told apart. */
const wholeIfAboutTests: Restore = (before, after) => {
  const linesOf = (text: string): string[] => text.split('\n').filter((line) => ABOUT_TESTS.test(line));
  return before === '' || isDeepStrictEqual(linesOf(before), linesOf(after)) ? after : before;
};

const BY_NAME: [RegExp, Restore][] = [
  [/^(?:package|composer|deno)\.json$/, keys],
  [/^(?:pyproject\.toml|setup\.cfg)$/, sections],
  [/\.rs$/, rustModules],
  [
    /^(?:Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|build\.sbt|CMakeLists\.txt|meson\.build|mix\.exs)$/,
    wholeIfAboutTests,
  ],
];

/** For a file that holds tests or their settings beside other things. */
export function restorerOf(file: string): Restore | undefined {
  return BY_NAME.find(([name]) => name.test(path.posix.basename(file)))?.[1];
}
