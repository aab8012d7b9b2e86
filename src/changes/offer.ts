import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../system/errors';
import { blockedFor, isDueToLand, precondition, withholding } from './conditions';
import { GitError, type Git } from './git';
import { bridgeTo } from './history';
import { merge } from './merge';
import type { Job } from './queue';
import { clearResidue } from './seal';
import { hasWork, isClosed, isInQueue, restingStatus, type Change } from './state';
import { isMendable, type Mendable, type Verdict } from './verdict';
import type { Watcher } from './verifier';
import { commitMessage, feedbackFor, reasonFor } from './wording';
import type { ChangeWorkspace } from './workspace';

const POLL_MS = 1000;
/** It leaves the queue while an earlier change to its files is being repaired. */
const YIELDS = blockedFor('It waits for an earlier change to the same files.');

export interface OfferOptions extends Watcher {
  /** Whether its author gets another turn after this verdict, and whether that uses a retry. */
  wayBack(verdict: Mendable): 'retry' | 'feedback' | undefined;
  /** The workspace of the change that it merges back into. */
  parent?: ChangeWorkspace;
}

/** Verifies a change, lands it if its rules or the user say so, and records what came of it. Rejects on abort. */
export function offer(workspace: ChangeWorkspace, terms: OfferOptions): Promise<Verdict> {
  const { change } = workspace;
  return workspace.turn.run(async () => {
    const { status, reason, feedback } = change;
    if (status === 'discarded' || status === 'undone') return blockedFor(`It was ${status}.`);
    try {
      const verdict = await judge(workspace, terms).catch((error: unknown) => {
        if (error instanceof GitError) return blockedFor(messageOf(error));
        throw error;
      });
      await conclude(workspace, verdict, terms);
      return verdict;
    } catch (error) {
      if (status === 'pending' || status === 'failed') await workspace.setStatus(status, { reason, feedback });
      else await workspace.setStatus('stopped', { reason: 'It was stopped before it had landed.' });
      throw error;
    }
  }, terms.signal);
}

/** Waits until a blocked change might get through, or until somebody else has decided it. Says whether it is still blocked. */
export async function outwait(change: Change, lasts: () => Promise<boolean>, signal: AbortSignal): Promise<boolean> {
  const isHeldUp = async (): Promise<boolean> => isInQueue(change) || (change.status === 'blocked' && (await lasts()));
  do await sleep(POLL_MS, undefined, { signal });
  while (await isHeldUp());
  return change.status === 'blocked';
}

async function judge(workspace: ChangeWorkspace, terms: OfferOptions): Promise<Verdict> {
  const { change, shared } = workspace;
  const early = await sealedVerdict(workspace);
  await workspace.keepUncommitted().catch((error: unknown) => shared.services.onError(error));
  if (early) return early;
  for (;;) {
    await workspace.setStatus('queued');
    await shared.repairs.awaitTurn(change, terms.signal);
    const verdict = await goThroughQueue(workspace, terms);
    if (verdict !== YIELDS) return verdict;
  }
}

async function goThroughQueue(workspace: ChangeWorkspace, terms: OfferOptions): Promise<Verdict> {
  const { change, shared } = workspace;
  const { parent, signal } = terms;
  const job = jobFor(workspace, terms);
  if (change.parent === undefined) {
    const verdict = await shared.queue.enter(job);
    if (verdict.kind !== 'failed' || verdict.advice === undefined) return verdict;
    const reason = `It cannot be verified. ${verdict.advice} ${verdict.evidence}`.trim();
    return { kind: 'blocked', reason, lasts: () => Promise.resolve(isDeepStrictEqual(workspace.rules, job.rules)) };
  }
  // The parent's work may be half done, so only the whole is verified, when the parent offers it.
  const mergeBack = async (): Promise<Verdict> => {
    const { unresolved } = (await parent?.seal()) ?? {};
    if (parent?.worktree.isSetUp && !unresolved) await clearResidue(parent.worktree, change.head);
    const verdict = await shared.queue.work({ ...job, rules: { ...job.rules, verify: [] } });
    await parent?.refresh();
    return verdict;
  };
  return parent ? parent.turn.run(mergeBack, signal) : mergeBack();
}

/** Seals the change. If that settles it, gives the verdict. */
async function sealedVerdict(workspace: ChangeWorkspace, options?: { again: boolean }): Promise<Verdict | undefined> {
  const { change } = workspace;
  const before = { head: change.head, hadWork: hasWork(change) };
  const { unresolved, failure } = await workspace.trySeal(options);
  if (unresolved) return { kind: 'conflict', files: unresolved };
  if (failure !== undefined) return { kind: 'failed', evidence: failure, baseFails: false };
  if (hasWork(change)) return undefined;
  const wasMergedByHand = before.hadWork && change.head === before.head && change.head === change.base;
  if (wasMergedByHand) await workspace.shared.record({ kind: 'moved', id: change.id, verified: change.verified });
  const isOver = wasMergedByHand || (isClosed(change) && change.commit !== undefined);
  return isOver
    ? { kind: 'landed', commit: change.commit ?? change.head, verified: change.verified }
    : { kind: 'empty' };
}

function jobFor(workspace: ChangeWorkspace, terms: OfferOptions): Job {
  const { signal, display } = terms;
  const { change, shared, rules } = workspace;
  const { git } = shared.repository;
  const isByItself = change.approval === undefined;
  const mayReturn = isByItself && terms.wayBack({ kind: 'unfit', reason: '' }) !== undefined;
  let built = change.head;
  return {
    ...{ ref: change.ref, rules, signal, display },
    async build(tip) {
      if (change.status !== 'verifying') await workspace.setStatus('verifying');
      const verdict = (await sealedVerdict(workspace, { again: true })) ?? (await precondition(workspace, mayReturn));
      if (verdict) return verdict;
      if (isByItself && isDueToLand(workspace) && (await shared.repairs.mustWait(git, change))) return YIELDS;
      const head = (built = change.head);
      const bridge = await bridgeTo(git, shared.state, change, tip);
      if (bridge === tip && (await isOwnCommitOn(workspace, tip))) return head;
      const { tree, conflicts } = await merge(git, bridge, head);
      if (conflicts.length > 0)
        return { kind: 'conflict', files: conflicts, lostRace: await hasRival(git, change, tip, conflicts) };
      // The change's own commits stay behind: an earlier attempt may hold a secret, or commits that the user has dropped.
      return git.commit(tree, [tip], commitMessage(change));
    },
    isCurrent: async () => (await workspace.seal({ again: true })).head === built,
    withhold: (move) => withholding(workspace, move, { signal, display }, rules),
    intend: ({ tip, commit }) => shared.record({ kind: 'intended', id: change.id, move: { tip, commit, head: built } }),
    onBaseChecked: (tip, failure) => shared.onBaseChecked(change, tip, failure),
  };
}

/** Whether another change has landed in one of these files since this one last caught up. */
async function hasRival(git: Git, { onto }: Change, tip: string, files: string[]): Promise<boolean> {
  const input = [tip, `^${onto}`, '--', ...files.filter((file) => !file.includes('\n')), ''].join('\n');
  const { stdout } = await git.run(['--literal-pathspecs', 'rev-list', '-1', '--grep=^Cadre-Change: ', '--stdin'], {
    input,
  });
  return stdout.length > 0;
}

/** A single sealed commit on the tip can land as it is. */
async function isOwnCommitOn({ change, shared }: ChangeWorkspace, tip: string): Promise<boolean> {
  const shown = await shared.repository.git.text(
    'rev-list',
    '-1',
    '--no-commit-header',
    '--format=%P%n%B',
    change.head,
  );
  return shown.trim() === `${tip}\n${commitMessage(change)}`.trim();
}

function conclude(workspace: ChangeWorkspace, verdict: Verdict, terms: OfferOptions): Promise<void> {
  const { change, shared } = workspace;
  const way = isMendable(verdict) ? terms.wayBack(verdict) : undefined;
  if (way === 'feedback' && verdict.kind === 'conflict') shared.repairs.reserve(change, verdict.files);
  else shared.repairs.release(change);
  if (isMendable(verdict)) {
    const words = { reason: reasonFor(change, verdict), feedback: feedbackFor(change, verdict) };
    return workspace.setStatus(way ? 'returned' : 'failed', { ...words, verified: false, isFree: way === 'feedback' });
  }
  switch (verdict.kind) {
    case 'landed':
      return change.status === 'landed'
        ? Promise.resolve()
        : shared.record({ kind: 'moved', id: change.id, commit: verdict.commit, verified: verdict.verified });
    case 'pending':
      return workspace.setStatus('pending', { verified: verdict.verified, reason: verdict.reason });
    case 'empty':
      return workspace.setStatus(restingStatus(change));
    case 'blocked':
      return workspace.setStatus('blocked', { reason: verdict.reason });
  }
}
