import type { ChangeView } from './view';

/** The changes of a goal follow each other as they do on its branch, where each was verified on top of those before it. */
export function inOrderOfLanding(changes: ChangeView[]): ChangeView[] {
  const placeOf = (change: ChangeView): number =>
    changes.findIndex((each) => each === change || (each.goal ?? NaN) === change.goal);
  return changes.toSorted(
    (a, b) =>
      placeOf(a) - placeOf(b) ||
      Number(b.isOnGoalBranch) - Number(a.isOnGoalBranch) ||
      (a.placeOnGoalBranch ?? 0) - (b.placeOnGoalBranch ?? 0),
  );
}
