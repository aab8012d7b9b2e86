import { hasLanded, isGivenUp } from './history';
import { awaitsOpinion } from './opinions/due';
import { holdOf, isNamed, rulesOf } from './state';
import type { Verdict } from './verdict';
import { listed } from './wording';
import type { ChangeWorkspace } from './workspace';

/** For an obstacle that only the user can remove. */
export function blockedFor(reason: string, opinion?: 'missing' | 'postponed'): Verdict {
  return { kind: 'blocked', reason, opinion, lasts: () => Promise.resolve(true) };
}

/** Whether it is to land once it has passed, rather than wait for review. */
export function isDueToLand({ change, rules, shared }: ChangeWorkspace): boolean {
  if (awaitsOpinion({ change, shared })) return false;
  const isAutomatic = rules.land === 'auto' && change.lapsedApproval === undefined;
  return change.parent !== undefined || change.approval !== undefined || isAutomatic;
}

function held(reason: string, evidence?: string): Verdict {
  return blockedFor([reason, 'So only you can land it.', evidence].filter(Boolean).join(' '));
}

/** What keeps a change from landing, whatever the tests say. `mayReturn`: its author can have another turn. */
export async function precondition(workspace: ChangeWorkspace, mayReturn: boolean): Promise<Verdict | undefined> {
  const { change, shared } = workspace;
  const { repository, state } = shared;
  const isFree = isNamed(change) || change.parent !== undefined;
  if (change.isUnfit && !isFree) {
    const reason = change.holds.join(' ');
    return mayReturn && !change.wasRefused ? { kind: 'unfit', reason } : held(reason);
  }
  if (!isDueToLand(workspace)) return undefined;
  for (const work of change.after) {
    const isAwaited = async (): Promise<boolean> =>
      !isGivenUp(state, work) && !(await hasLanded(repository.git, state, work));
    if (await isAwaited())
      return { kind: 'blocked', reason: `It builds on the change ${work.id}, which has not landed.`, lasts: isAwaited };
    if (isGivenUp(state, work) && !work.isStacked && !isNamed(change))
      return blockedFor(`It builds on ${work.id}, which was given up, so only you can land it.`);
  }
  return change.holds.length > 0 && !isFree ? held(change.holds.join(' ')) : undefined;
}

/** Nothing lands by itself without the tests that its folder asks for, which may only lack the user's approval. */
function untested({ change, shared }: ChangeWorkspace): Verdict | undefined {
  const { settings } = shared.services;
  const onceApproved = rulesOf(change, { ...settings.current.landing, verify: settings.unapprovedVerify });
  if (onceApproved.verify.length === 0) return undefined;
  const reason = `It is untested, because you have not approved this folder's \`verify\`. Run "cadre init" to approve it, or "cadre land ${change.id}" to land the change untested.`;
  return { kind: 'blocked', reason, lasts: () => Promise.resolve(settings.unapprovedVerify !== '') };
}

/** Why a change that has passed is not to land now. */
export async function withholding(workspace: ChangeWorkspace, verified: boolean): Promise<Verdict | undefined> {
  const { change, shared } = workspace;
  if (change.parent !== undefined) return undefined;
  const { oldTests, lapsedApproval, head } = change;
  const evidence = oldTests && `With the old tests: ${oldTests.evidence}`;
  if (isDueToLand(workspace)) {
    const hold = holdOf(change);
    if (hold !== undefined && !isNamed(change)) return held(hold, evidence);
    return verified || change.approval !== undefined ? undefined : untested(workspace);
  }
  const since = lapsedApproval === undefined ? [] : await shared.repository.git.changedPaths(lapsedApproval, head);
  const reasons = [
    since.length > 0 && `It has changed after you approved it, in ${listed(since)}.`,
    oldTests?.flag,
    evidence,
  ];
  return { kind: 'pending', verified, reason: reasons.filter(Boolean).join(' ') || undefined };
}
