import { createHash } from 'node:crypto';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import { isOnBranch, revisionOf } from '../../changes/goals/membership';
import type { Goal } from '../../changes/goals/state';
import { isInReview, isPushed, type Pull, type Repair } from '../../changes/pulls/state';
import { holdOf, isClosed, isForPull, rulesOf, type Change } from '../../changes/state';

/** The changes that have passed, and wait on the goal's branch. */
export function readyChanges({ changes }: Org, goal: Goal): Change[] {
  return changes.goals.changesOf(goal).filter((change) => change.status === 'pending' && isOnBranch(change, goal));
}

/** The changes that have landed on the pull request's branch, and that its readers have not been told of. */
export function untoldLandings({ changes }: Org, goal: Goal): { change: string; commit: string }[] {
  const { pull } = goal;
  if (!isPushed(pull)) return [];
  const ref = `refs/heads/${pull.route.branch}`;
  return changes.state.landings.filter((landing) => landing.ref === ref && !pull.handled.has(landing.commit));
}

export function repairerOf(org: Org, { change }: Repair): AgentRecord | undefined {
  return org.agents.findLast((agent) => agent.change === change);
}

/** Whether its agent has yet to finish, though it may be stopped or out of budget. */
export function isUnderWay(org: Org, repair: Repair): boolean {
  const agent = repairerOf(org, repair);
  return agent !== undefined && (agent.mailbox.length > 0 || agent.unsettled === true || agent.hold !== undefined);
}

/** The repairs that need no more of their agents or of the user. */
export function finishedRepairs(org: Org, { repairs }: Pull): Repair[] {
  return repairs.filter((repair) => {
    const change = org.changes.get(repair.change);
    const isMerged = repair.merge !== undefined && change.status === 'pending' && holdOf(change) === undefined;
    return (isClosed(change) || isMerged) && !isUnderWay(org, repair);
  });
}

/**
 * A key for all that an idle goal has yet to push, open or post, or an empty string if there is nothing. Cadre pushes a
 * goal for the first time by itself only when `isWhole`, which means that nothing of it has failed or is held.
 */
export function dueOf(org: Org, goal: Goal, isWhole: () => boolean): string {
  const { pull } = goal;
  const ready = readyChanges(org, goal);
  const { landing } = org.services.settings.current;
  // The user may have turned the setting off since.
  const goesOut = (change: Change): boolean =>
    isForPull(change) && rulesOf({ ...change, land: goal.land }, landing).land === 'pr';
  const due = isInReview(pull)
    ? [
        ...(pull.route.forge && pull.number === undefined ? ['open'] : []),
        ...ready.map(revisionOf),
        ...untoldLandings(org, goal).map(({ commit }) => commit),
        ...finishedRepairs(org, pull).map(({ change }) => change),
        ...pull.replies.map(({ id }) => id),
      ]
    : !isPushed(pull) && (pull?.isWanted === true || (ready.some(goesOut) && isWhole()))
      ? ready.map(revisionOf)
      : [];
  return due.length > 0 ? createHash('sha256').update(due.join(' ')).digest('hex').slice(0, 16) : '';
}
