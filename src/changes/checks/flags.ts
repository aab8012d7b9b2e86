import { GUARDED } from '../../permissions/file-concerns';
import { SUBMODULE_MODE, type ChangedFile } from '../diff';
import { listed } from '../wording';
import { isTestFile } from './test-files';

/** JavaScript, Ruby, Python, Go, Rust, the JVM, .NET and GoogleTest. */
const TEST =
  /^\s*(?:[fx]?(?:it|test|specify)(?:\.\w+)*\s*[('"`]|(?:async\s+)?def test|func Test|#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b|TEST(?:_[FP])?\()/;

const SKIP =
  /\b(?:it|test|describe|suite|context|this|t|pytest)\.(?:skip|only|todo|fixme|xfail|Skipf?|SkipNow)\b|^\s*(?:xit|xtest|xdescribe|fit|fdescribe)\s*[('"]|\b(?:skip|todo):\s*(?:true|['"`])|@(?:pytest\.mark\.(?:skip|xfail)|unittest\.(?:skip|expectedFailure)|Disabled\b|Ignore\b)|#\[ignore\b|\bSkip\s*=\s*"|\bDISABLED_\w/;

/** What a reviewer should know though `verify` passes, since these are the ways to make it pass without doing the work. */
export function flagsOf(files: ChangedFile[]): string[] {
  const linesOf = (some: ChangedFile[], side: 'added' | 'removed'): string[] =>
    some.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk[side])).map((line) => line.trim());
  // What was only moved or renamed is no loss.
  const [allAdded, allRemoved] = [new Set(linesOf(files, 'added')), new Set(linesOf(files, 'removed'))];
  const newObjects = new Set(files.map((file) => file.new?.object));

  return files.flatMap((file) => {
    const { path } = file;
    const [added, removed] = [linesOf([file], 'added'), linesOf([file], 'removed')];
    // Rust keeps its tests beside the code.
    if (!isTestFile(path) && !path.endsWith('.rs')) return [];
    const tests = removed.filter((line) => TEST.test(line));
    const gone = tests.filter((line) => !allAdded.has(line));
    if (!file.new && isTestFile(path)) {
      const wasMoved = newObjects.has(file.old?.object) || (tests.length > 0 && gone.length === 0);
      return wasMoved ? [] : `It deletes the test file ${path}.`;
    }
    const lost = gone.length - added.filter((line) => TEST.test(line) && !allRemoved.has(line)).length;
    const skips = added.some((line) => SKIP.test(line) && !allRemoved.has(line));
    return [
      ...(lost > 0 ? [`It removes ${lost === 1 ? 'a test' : `${lost} tests`} from ${path}.`] : []),
      ...(skips ? [`It skips tests in ${path}.`] : []),
    ];
  });
}

/** Flags that hold a change until the user lands it by name. Agents read their settings in subfolders too. */
export function cautionsOf(files: ChangedFile[]): string[] {
  const guarded = files
    .map(({ path }) => path)
    .filter((file) =>
      file
        .toLowerCase()
        .split('/')
        .some((name) => GUARDED.includes(name)),
    );
  const submodules = files.filter((file) => file.new?.mode === SUBMODULE_MODE).map(({ path }) => path);
  return [
    ...(guarded.length > 0 ? [`It changes ${listed(guarded)}, which controls what may run on your machine.`] : []),
    ...(submodules.length > 0
      ? [`It points ${listed(submodules)} at a commit that may exist only in its worktree.`]
      : []),
  ];
}
