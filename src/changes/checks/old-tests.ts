import { decodeForDisplay } from '../../system/text';
import { changedBy, type ChangedPath, type Side } from '../diff';
import type { Git } from '../git';
import { storeBlob, treeWith } from '../objects';
import { isTestOrItsData, isTestSettings } from './test-files';
import { restorerOf } from './test-parts';
import { scriptsBehind } from './verify-scripts';

/** With these a new test can keep the old ones from running. An extended regular expression, for git. */
const TAKES_OVER = String.raw`\.only[(.]|(^|[^[:alnum:]_.])(fit|fdescribe) *[('"]|focus: *true|process\.exit|os\._exit|pytest\.exit|func TestMain`;

/**
 * Commits like `commit`, but with the tests, their settings and the scripts that `verify` runs as `tip` has them. `files`
 * are those that the change altered. Nothing, if it has only added tests or left them alone.
 * The first commit lacks the new tests, which may need a helper as the change has it. A second has them, since what looks like
 * one may be code. It is enough that one passes.
 */
export async function withOldTests(
  git: Git,
  { tip, commit }: { tip: string; commit: string },
  verify: string[],
): Promise<{ commits: string[]; files: string[] } | undefined> {
  const changed = await changedBy(git, 'diff-tree', tip, commit);
  const scripts = changed.some((file) => file.old) ? await scriptsBehind(git, tip, verify) : new Set();
  const altered: ChangedPath[] = [];
  const added: ChangedPath[] = [];
  for (const file of changed) {
    if (isTestSettings(file.path) || scripts.has(file.path)) altered.push(file);
    else if (isTestOrItsData(file.path)) (file.old ? altered : added).push(file);
    else {
      const old = await withOldParts(git, file);
      if (old) altered.push({ ...file, old });
    }
  }
  const takingOver = new Set(
    added.length > 0 ? await git.changedPaths(tip, commit, '--diff-filter=A', `-G${TAKES_OVER}`) : [],
  );
  const restored = [...altered, ...added.filter((file) => takingOver.has(file.path))];
  if (restored.length === 0) return undefined;
  const withoutNewTests = [...altered, ...added];
  const commits: string[] = [];
  for (const files of withoutNewTests.length > restored.length ? [withoutNewTests, restored] : [restored]) {
    const tree = await treeWith(
      git,
      commit,
      files.map((file) => [file.path, file.old]),
    );
    commits.push(await git.commit(tree, [commit], 'With the old tests'));
  }
  return { commits, files: restored.map((file) => file.path) };
}

/** Nothing if the file has no parts about tests, or they are as they were. */
async function withOldParts(git: Git, file: ChangedPath): Promise<Side | undefined> {
  const restore = restorerOf(file.path);
  if (!restore) return undefined;
  const textOf = async (side: Side | undefined): Promise<string> =>
    side?.mode.startsWith('100') ? decodeForDisplay(await git.read(side.object)) : '';
  const [before, after] = await Promise.all([textOf(file.old), textOf(file.new)]);
  const input = restore(before, after);
  if (input === after) return undefined;
  if (!file.new) return file.old;
  return { mode: file.new.mode, object: await storeBlob(git, Buffer.from(input)) };
}
