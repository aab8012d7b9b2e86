import type { Move } from './checkout';
import { withOldTests } from './checks/old-tests';
import { hasLanded, isGivenUp } from './history';
import { awaitsOpinion } from './opinions/due';
import { holdOf, isNamed, type Rules } from './state';
import type { Verdict } from './verdict';
import type { Failure, Watcher } from './verifier';
import { listed } from './wording';
import type { ChangeWorkspace } from './workspace';

/** For what only the user can change. */
export function blockedFor(reason: string): Verdict {
  return { kind: 'blocked', reason, lasts: () => Promise.resolve(true) };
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

/** Why a move that has passed `verify` under `rules` is not to be made now. */
export async function withholding(
  workspace: ChangeWorkspace,
  move: Move,
  watcher: Watcher,
  rules: Rules,
): Promise<Verdict | undefined> {
  const { change, shared } = workspace;
  if (change.parent !== undefined) return undefined;
  const verified = rules.verify.length > 0;
  // The user who approves a change has seen that failure, and need not wait for it again.
  if (verified && !(change.approval && change.oldTests)) await runOldTests(workspace, move, watcher, rules);
  const { oldTests, lapsedApproval, head } = change;
  const evidence = oldTests && `With the old tests: ${oldTests.evidence}`;
  if (isDueToLand(workspace)) {
    const hold = holdOf(change);
    return hold === undefined || isNamed(change) ? undefined : held(hold, evidence);
  }
  const since = lapsedApproval === undefined ? [] : await shared.repository.git.changedPaths(lapsedApproval, head);
  const reasons = [
    since.length > 0 && `It has changed after you approved it, in ${listed(since)}.`,
    oldTests?.flag,
    evidence,
  ];
  const passed = awaitsOpinion(workspace) ? await shared.verifier.evidenceOf(move.commit, rules) : undefined;
  return { kind: 'pending', verified, passed, reason: reasons.filter(Boolean).join(' ') || undefined };
}

async function runOldTests(
  { change, shared }: ChangeWorkspace,
  move: Move,
  watcher: Watcher,
  rules: Rules,
): Promise<void> {
  const restored = await withOldTests(shared.repository.git, move, rules.verify);
  let failed: Failure | undefined;
  for (const commit of restored?.commits ?? []) {
    const next = await shared.verifier.failureOf(commit, rules, watcher);
    failed = next && (failed ?? next);
    if (!failed) break;
  }
  const failure = restored &&
    failed && {
      flag: `It alters what the tests demand: it passes only with its changes to ${listed(restored.files)}.`,
      evidence: failed.evidence,
      isHeld: rules.land === 'auto',
    };
  if (failure ?? change.oldTests) await shared.record({ kind: 'old_tests_run', id: change.id, failure });
}
