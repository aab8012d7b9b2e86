import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../system/errors';
import type { Bench } from './bench';
import { blockedFor, precondition, withholding } from './conditions';
import { GitError } from './git';
import { bridgeTo } from './history';
import { merge } from './merge';
import type { Job } from './queue';
import { clearResidue } from './seal';
import { hasWork, isClosed, isInQueue, restingStatus, type Change } from './state';
import { isMendable, type Verdict } from './verdict';
import type { Watcher } from './verifier';
import { commitMessage, feedbackFor, reasonFor } from './wording';

const POLL_MS = 1000;

export interface Offer extends Watcher {
  /** After a failure or a conflict its author gets another turn. */
  mayReturn: boolean;
  /** The bench of the change that it merges back into. */
  parent?: Bench;
}

/** Verifies a change, lands it if its rules or the user say so, and records what came of it. Rejects on abort. */
export function offer(bench: Bench, terms: Offer): Promise<Verdict> {
  const { change } = bench;
  return bench.turn.run(async () => {
    const { status, reason, feedback } = change;
    if (status === 'discarded' || status === 'undone') return blockedFor(`It was ${status}.`);
    try {
      const verdict = await judge(bench, terms).catch((error: unknown) => {
        if (error instanceof GitError) return blockedFor(messageOf(error));
        throw error;
      });
      await conclude(bench, verdict, terms.mayReturn);
      return verdict;
    } catch (error) {
      if (status === 'pending' || status === 'failed') await bench.setStatus(status, { reason, feedback });
      else await bench.setStatus('stopped', { reason: 'It was stopped before it had landed.' });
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

async function judge(bench: Bench, terms: Offer): Promise<Verdict> {
  const { change, site } = bench;
  const { parent, signal } = terms;
  const early = await sealedVerdict(bench);
  await bench.keepUncommitted().catch((error: unknown) => site.services.onError(error));
  if (early) return early;
  await bench.setStatus('queued');
  const job = jobFor(bench, terms);
  if (change.parent === undefined) {
    const verdict = await site.queue.enter(job);
    if (verdict.kind !== 'failed' || verdict.advice === undefined) return verdict;
    const reason = `It cannot be verified. ${verdict.advice} ${verdict.evidence}`.trim();
    return { kind: 'blocked', reason, lasts: () => Promise.resolve(isDeepStrictEqual(bench.rules, job.rules)) };
  }
  // The parent's work may be half done, so only the whole is verified, when the parent offers it.
  const mergeBack = async (): Promise<Verdict> => {
    const { unresolved } = (await parent?.seal()) ?? {};
    if (parent?.worktree.isSetUp && !unresolved) await clearResidue(parent.worktree, change.head);
    const verdict = await site.queue.work({ ...job, rules: { ...job.rules, verify: [] } });
    await parent?.refresh();
    return verdict;
  };
  return parent ? parent.turn.run(mergeBack, signal) : mergeBack();
}

/** Seals the change. If that settles it, gives the verdict. */
async function sealedVerdict(bench: Bench, options?: { again: boolean }): Promise<Verdict | undefined> {
  const { change } = bench;
  const before = { head: change.head, hadWork: hasWork(change) };
  const { unresolved, failure } = await bench.trySeal(options);
  if (unresolved) return { kind: 'conflict', files: unresolved };
  if (failure !== undefined) return { kind: 'failed', evidence: failure, baseFails: false };
  if (hasWork(change)) return undefined;
  const wasMergedByHand = before.hadWork && change.head === before.head && change.head === change.base;
  if (wasMergedByHand) await bench.site.record({ kind: 'moved', id: change.id, verified: change.verified });
  const isOver = wasMergedByHand || (isClosed(change) && change.commit !== undefined);
  return isOver
    ? { kind: 'landed', commit: change.commit ?? change.head, verified: change.verified }
    : { kind: 'empty' };
}

function jobFor(bench: Bench, { signal, display, mayReturn }: Offer): Job {
  const { change, site, rules } = bench;
  const { git } = site.repository;
  let built = change.head;
  return {
    ...{ ref: change.ref, rules, signal, display },
    async build(tip) {
      if (change.status !== 'verifying') await bench.setStatus('verifying');
      const verdict = (await sealedVerdict(bench, { again: true })) ?? (await precondition(bench, mayReturn));
      if (verdict) return verdict;
      const head = (built = change.head);
      const bridge = await bridgeTo(git, site.state, change, tip);
      if (bridge === tip && (await isOwnCommitOn(bench, tip))) return head;
      const { tree, conflicts } = await merge(git, bridge, head);
      if (conflicts.length > 0) return { kind: 'conflict', files: conflicts };
      // The change's own commits stay behind: an earlier attempt may hold a secret, or commits that the user has dropped.
      return git.commit(tree, [tip], commitMessage(change));
    },
    isCurrent: async () => (await bench.seal({ again: true })).head === built,
    withhold: (move) => withholding(bench, move, { signal, display }, rules),
    intend: ({ tip, commit }) => site.record({ kind: 'intended', id: change.id, move: { tip, commit, head: built } }),
    onBaseChecked: (tip, failure) => site.onBaseChecked(change, tip, failure),
  };
}

/** A single sealed commit on the tip can land as it is. */
async function isOwnCommitOn({ change, site }: Bench, tip: string): Promise<boolean> {
  const shown = await site.repository.git.text('rev-list', '-1', '--no-commit-header', '--format=%P%n%B', change.head);
  return shown.trim() === `${tip}\n${commitMessage(change)}`.trim();
}

function conclude(bench: Bench, verdict: Verdict, mayReturn: boolean): Promise<void> {
  const { change, site } = bench;
  if (isMendable(verdict)) {
    const words = { reason: reasonFor(change, verdict), feedback: feedbackFor(change, verdict) };
    // Its author has had one look at a failure that is not its own, and another would only cost money.
    const isFutile = verdict.kind === 'failed' && verdict.baseFails && change.returns > 0;
    return bench.setStatus(mayReturn && !isFutile ? 'returned' : 'failed', { ...words, verified: false });
  }
  switch (verdict.kind) {
    case 'landed':
      return change.status === 'landed'
        ? Promise.resolve()
        : site.record({ kind: 'moved', id: change.id, commit: verdict.commit, verified: verdict.verified });
    case 'pending':
      return bench.setStatus('pending', { verified: verdict.verified, reason: verdict.reason });
    case 'empty':
      return bench.setStatus(restingStatus(change));
    case 'blocked':
      return bench.setStatus('blocked', { reason: verdict.reason });
  }
}
