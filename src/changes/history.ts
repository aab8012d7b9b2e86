import { changeIn } from './commits/message';
import type { Git } from './git';
import { join } from './merge';
import { BRANCH_FOLDERS, type Change, type LandingState } from './state';

/** Whether work that a change started from has reached the user's branch since. */
export async function hasLanded(
  git: Git,
  state: LandingState,
  { id, head, timesLanded = Infinity }: Change['after'][number],
): Promise<boolean> {
  const other = state.changes.get(id);
  // Its author may have rewritten `head` before it landed.
  if (other && other.timesLanded > timesLanded) return true;
  return other?.commit !== undefined && git.isAncestor(head, other.onto);
}

/** Whether work that a change started from will never land. */
export function isGivenUp(state: LandingState, { id }: Change['after'][number]): boolean {
  const status = state.changes.get(id)?.status;
  return status === 'discarded' || status === 'undone' || status === 'empty';
}

/** Whether the branch at `tip` has had just the files of `commit`, at some time since `since`. */
export async function hasHadFilesOf(git: Git, tip: string, since: string, commit: string): Promise<boolean> {
  const trees = await git.text(
    'rev-list',
    '--first-parent',
    '--no-commit-header',
    '--format=%T',
    tip,
    `^${since}`,
    '--',
  );
  return trees.includes(await git.treeOf(commit));
}

export async function readCommit(git: Git, commit: string): Promise<{ parents: string[]; message: string }> {
  const text = (await git.read(commit)).toString();
  const end = text.indexOf('\n\n');
  return { parents: text.slice(0, end).match(/(?<=^parent )\w+/gm) ?? [], message: text.slice(end + 2) };
}

/** Those of `commits` that are no ancestor of another, in their order. */
export async function independent(git: Git, commits: string[]): Promise<string[]> {
  const distinct = [...new Set(commits)];
  if (distinct.length < 2) return distinct;
  const found = (await git.about(distinct, ['merge-base', '--independent', ...distinct])).stdout.toString();
  return distinct.filter((commit) => found.includes(commit));
}

/** Whether it has taken in commits of one of the user's other branches, as by checking that out. */
export async function hasForeignCommits(git: Git, { id }: Change, base: string, head: string): Promise<boolean> {
  // A commit that Cadre has sealed straight on the base is all that it has.
  const { parents, message } = await readCommit(git, head);
  if (String(parents) === base && changeIn(message) === id) return false;
  const own = (remote: string): string[] => BRANCH_FOLDERS.map((folder) => `--exclude=${remote}${folder}/*`);
  const others = ['--not', ...own(''), '--branches', ...own('*/'), '--remotes'];
  const [all, itsOwn] = await Promise.all(
    [[], others].map((more) => git.text('rev-list', '--count', head, `^${base}`, ...more)),
  );
  return all !== itsOwn;
}

/**
 * What to merge a change with. That is `tip`, unless the user has rewritten the commits that the change began from, or
 * given them up: a plain merge would bring those back. Then it is a commit with the files of `tip` that has them among its parents.
 * The same goes for work that it builds on, and that `tip` has as another commit, as it has the changes `present`.
 */
export async function bridgeTo(
  git: Git,
  state: LandingState,
  change: Change,
  tip: string,
  present: Change[] = [],
): Promise<string> {
  const [anchors, ids] = [new Set([change.onto]), new Set(present.map(({ id }) => id))];
  for (const work of change.after)
    if (ids.has(work.id) || isGivenUp(state, work) || (await hasLanded(git, state, work))) anchors.add(work.head);
  // An anchor that a batch's commits lie on is found without git.
  for (let [commit, steps] = [tip, 0]; anchors.size > 0 && steps <= present.length && commit; steps++) {
    anchors.delete(commit);
    [commit = ''] = (await readCommit(git, commit)).parents;
  }
  const asked = [...anchors];
  const beyond =
    asked.length > 0 ? await git.about([tip, ...asked], ['rev-list', ...asked, `^${tip}`, '--']) : undefined;
  const lost = asked.filter((anchor) => beyond?.stdout.includes(anchor));
  return lost.length === 0 ? tip : git.commit(`${tip}^{tree}`, [tip, ...lost], 'Follow the rewritten branch');
}

/** All that is in `heads` and is not the change's own work. */
export async function baseOf(git: Git, state: LandingState, change: Change, heads: string[]): Promise<string> {
  const tip = await git.resolve(change.ref);
  if (tip === undefined) return change.base;
  const bridge = await bridgeTo(git, state, change, tip);
  const { stdout } = await git.about([bridge, ...heads], ['merge-base', '--all', bridge, ...heads], { accept: [1] });
  // There are several if it has both commits of the user's and work that has landed since, as one commit.
  const [first = change.base, ...others] = stdout.toString().split('\n').filter(Boolean);
  const built = change.after.flatMap((work) => (work.isStacked ? [] : work.head));
  let base = first;
  for (const head of await independent(git, [...others, ...built])) {
    const joined = await join(git, base, head, 'What it builds on');
    if ('commit' in joined) base = joined.commit;
  }
  return base;
}
