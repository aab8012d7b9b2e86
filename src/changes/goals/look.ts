import { replay } from '../merge';
import { pullRange } from '../pulls/range';
import { isClosed, type Change } from '../state';
import type { GoalBranch } from './branch';
import { isOnBranch } from './membership';
import { entriesOf } from './restack';

/** All the work of a goal as it stands this moment, in objects that only `repository.aside` can read. */
export interface GoalLook {
  base: string;
  tree: string;
  /** The changes that it has as they are now. An open one that is missing conflicts with the others. */
  changes: Change[];
  /** The ids of the changes that have written each file, in order. */
  authors: Map<string, string[]>;
}

interface Piece {
  from: string;
  to: string;
  change?: Change;
}

/**
 * The goal's branch, with each change as it is in its worktree, and then the changes that the branch lacks. Once none is
 * open, it is what was undone, or else what has landed. Nothing if the goal has no such work.
 */
export async function lookAtGoal(branch: GoalBranch): Promise<GoalLook | undefined> {
  const { goal, shared } = branch;
  const { aside } = shared.repository;
  const all = shared.goals.changesOf(goal);
  const open = all.filter((change) => !isClosed(change));
  const pushed = open.length === 0 ? await pullRange(aside, goal) : undefined;
  if (pushed) return { ...pushed, changes: [], authors: new Map() };
  const work = new Map<Change, Piece>();
  for (const change of open) {
    const { base, tree } = await (await shared.workspaceOf(change)).look();
    work.set(change, { from: base, to: tree, change });
  }
  const tip = open.length > 0 && goal.stack ? await aside.resolve(branch.ref) : undefined;
  const entries = tip && goal.stack ? await entriesOf(aside, tip, [goal.stack.base, branch.target.ref]) : [];
  const undone = all.flatMap((change) =>
    change.status === 'undone' && open.length === 0
      ? (change.undone ?? []).map((commit) => pieceOf(commit, change))
      : [],
  );
  const waiting = [...work.values(), ...undone];
  const landed = shared.state.landings.flatMap(({ commit, goal: id }) =>
    id === goal.id && waiting.length === 0 ? pieceOf(commit) : [],
  );
  const [oldest] = [...waiting, ...landed];
  if (!oldest) return undefined;
  // The base of one change may hold the work of another, which would then not show.
  const floor = waiting.length > 0 ? (branch.start ?? (await aside.resolve(branch.target.ref))) : undefined;
  const first = entries[0]?.parent ?? floor ?? oldest.from;
  const start = await aside.treeOf(first);
  const look: GoalLook = { base: start, tree: start, changes: [], authors: new Map() };

  /** With `force`, a conflict shows as its markers, so that nothing of a commit that may land is hidden. */
  async function add({ from, to, change }: Piece, { force = false } = {}): Promise<boolean> {
    const isOnTop = (await aside.treeOf(from)) === look.tree;
    const { tree, conflicts } = isOnTop
      ? { tree: await aside.treeOf(to), conflicts: [] }
      : await replay(aside, { from, to, onto: look.tree });
    if (conflicts.length > 0 && !force) return false;
    if (change)
      for (const path of await aside.changedPaths(look.tree, tree))
        look.authors.set(path, [...(look.authors.get(path) ?? []), change.id]);
    look.tree = tree;
    return true;
  }

  for (const { parent: from, commit: to, change: id } of entries) {
    const change = all.find((each) => each.id === id);
    const own = change && work.get(change);
    if (change && own) {
      work.delete(change);
      const isCurrent = isOnBranch(change, goal) && own.to === (await aside.treeOf(change.head));
      const isAdded = !isCurrent && (await add(own));
      if (!isAdded) await add({ from, to, change }, { force: true });
      if (isCurrent || isAdded) look.changes.push(change);
    } else if (!change || change.status === 'landed') {
      await add({ from, to }, { force: true });
      // A change that has landed alone stays on the branch until that next moves.
      if (change) look.base = (await replay(aside, { from, to, onto: look.base })).tree;
    }
  }
  // One may fit only once another is in.
  const left = new Set([...work.values(), ...undone]);
  for (let before = Infinity; left.size < before;) {
    before = left.size;
    for (const piece of left) {
      if (!(await add(piece))) continue;
      left.delete(piece);
      if (piece.change) look.changes.push(piece.change);
    }
  }
  for (const piece of landed) await add(piece, { force: true });
  return look;
}

function pieceOf(commit: string, change?: Change): Piece {
  return { from: `${commit}^`, to: commit, change };
}
