import { createHash } from 'node:crypto';
import type { LandingSettings } from '../../config/landing';
import { commitMessage } from '../commits/message';
import type { Dependency } from '../events';
import { hasLanded, isGivenUp } from '../history';
import type { Shared } from '../shared';
import { holdOf, isClosed, rulesOf, type Change, type Rules } from '../state';
import type { Goal } from './state';

/** Differs whenever the commit of a change would. */
export function revisionOf(change: Change): string {
  return createHash('sha256')
    .update(`${change.head} ${commitMessage(change)}`)
    .digest('hex')
    .slice(0, 16);
}

/** Whether its place is on its goal's branch, rather than straight on the user's or in its parent's worktree. */
export function belongsOnBranch(change: Change, goal: Goal | undefined, settings: LandingSettings): boolean {
  return change.parent === undefined && change.ref === goal?.target?.ref && rulesOf(change, settings).land !== 'auto';
}

/** Whether its goal's branch has it as it is now. */
export function isOnBranch(change: Change, goal: Goal | undefined): boolean {
  const stacked = goal?.stack?.commits.find((each) => each.change === change.id);
  const isSound = !isClosed(change) && change.status !== 'failed' && holdOf(change) === undefined;
  return isSound && stacked !== undefined && stacked.revision === revisionOf(change);
}

/** The work that a change builds on, and that is neither among the changes `present` nor landed nor given up. */
export async function missingFor(
  change: Change,
  present: Change[],
  { repository, state }: Shared,
): Promise<Dependency[]> {
  const missing: Dependency[] = [];
  const ids = new Set(present.map(({ id }) => id));
  for (const work of change.after) {
    const isThere = ids.has(work.id) || isGivenUp(state, work);
    if (!isThere && !(await hasLanded(repository.git, state, work))) missing.push(work);
  }
  return missing;
}

/**
 * The rules for verifying changes together: every command that one of them has to pass, after the set-up of the last.
 */
export function rulesOfAll(changes: Change[], settings: LandingSettings): Rules {
  const all = changes.map((change) => rulesOf(change, settings));
  const { verify, ...rest } = all.at(-1) ?? rulesOf({}, settings);
  const confinement = all.find((rules) => rules.confinement)?.confinement;
  return { ...rest, confinement, verify: [...new Set([...all.flatMap((rules) => rules.verify), ...verify])] };
}
