import type { Rules } from '../state';
import type { Failure, Verifier, Watcher } from '../verifier';

/** `passed` commits from the start are good. With `failure`, the next one is to blame. Any after that are undecided. */
export interface Bisection {
  passed: number;
  failure?: Failure;
}

/**
 * Verifies commits that lie on top of each other. If the last fails, finds one that fails on top of one that passes. So
 * when two changes fail only together, the later is blamed. `first` is a verification of the last that is already under way.
 */
export async function bisect(
  verifier: Verifier,
  commits: string[],
  rules: Rules,
  watcher: Watcher,
  first?: Promise<Failure | undefined>,
): Promise<Bisection> {
  const test = (count: number): Promise<Failure | undefined> =>
    verifier.failureOf(commits[count - 1] ?? '', rules, watcher);
  let [good, bad] = [0, commits.length];
  let failure = await (first ?? test(bad));
  if (!failure) return { passed: bad };
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    const found = await test(middle);
    if (found) [bad, failure] = [middle, found];
    else good = middle;
  }
  // A test may be flaky, so nobody is blamed for a single failure. A missing set-up is no fluke.
  if (failure.advice === undefined) failure = await test(bad);
  return failure ? { passed: good, failure } : { passed: bad };
}
