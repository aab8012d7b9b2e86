import type { Changes } from '../../changes/changes';
import { changeViewOf } from '../../changes/describe';
import type { Git } from '../../changes/git';
import { tipOf } from '../../changes/goals/branch';
import { entriesOf } from '../../changes/goals/restack';
import type { Goal } from '../../changes/goals/state';
import { isInReview, isPushed } from '../../changes/pulls/state';
import { allFlags, holdOf, isClosed } from '../../changes/state';
import type { GoalResult, GoalView } from './view';

/** Adds to the view of a goal what only its changes and git can tell. */
export async function resultOf(changes: Changes, goal: Goal, view: GoalView, summary: string): Promise<GoalResult> {
  const own = changes.goals.changesOf(goal);
  const shown = own.filter(({ status }) => status !== 'empty' && status !== 'discarded' && status !== 'undone');
  const git = shown.length > 0 ? (await changes.shared()).repository.git : undefined;
  const tip = view.branch === undefined ? undefined : await git?.resolve(`refs/heads/${view.branch}`);
  // A change that has landed alone stays on the branch until that next moves.
  const waiting = (git ? await commitsUpTo(git, goal, isInReview(goal.pull) ? undefined : tip) : []).filter(
    ({ change }) => !own.some((each) => each.id === change && isClosed(each)),
  );
  const commits = git ? [...(await landedCommits(git, changes, goal)), ...waiting] : [];
  // The user may have committed to its branch, or deleted that.
  const verified =
    view.verified &&
    (view.branch === undefined || tip === (isInReview(goal.pull) ? goal.pull.pushed : goal.stack && tipOf(goal.stack)));
  return {
    ...{ ...view, verified, summary, commits, tip },
    evidence: verified ? goal.evidence : undefined,
    flags: own.flatMap((change) => {
      const flags = shown.includes(change) ? allFlags(change).filter((flag) => !holdOf(change)?.includes(flag)) : [];
      return [...flags, ...(change.kept === undefined ? [] : [change.kept])].map((flag) => `${change.id}: ${flag}`);
    }),
    edits: goal.edits,
    denied: goal.denials,
    changes: [...own, ...changes.goals.unmergedOf(goal)]
      .filter(({ status }) => status !== 'empty')
      .map((change) => changeViewOf(changes, change)),
  };
}

async function landedCommits(git: Git, { state }: Changes, goal: Goal): Promise<GoalResult['commits']> {
  const landings = state.landings.filter((landing) => landing.goal === goal.id);
  if (landings.length === 0) return [];
  const args = ['log', '--no-walk=unsorted', '--ignore-missing', '--no-show-signature', '--format=%H %s', '--stdin'];
  const { stdout } = await git.run(args, { input: `${landings.map(({ commit }) => commit).join('\n')}\n` });
  const subjects = new Map(
    stdout
      .toString()
      .split('\n')
      .map((line) => [line.split(' ', 1)[0], line.replace(/^\S+ /, '')]),
  );
  return landings.map(({ change, commit }) => ({
    commit,
    subject: subjects.get(commit) ?? '',
    change,
    isLanded: !isPushed(goal.pull) || goal.pull.ending === 'merged',
  }));
}

async function commitsUpTo(git: Git, { stack, target }: Goal, tip: string | undefined): Promise<GoalResult['commits']> {
  if (tip === undefined || !stack || !target) return [];
  const entries = await entriesOf(git, tip, [stack.base, target.ref]);
  return entries.map(({ commit, message, change }) => ({
    commit,
    subject: message.split('\n', 1)[0] ?? '',
    change,
    isLanded: false,
  }));
}
