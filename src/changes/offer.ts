import { isDeepStrictEqual } from 'node:util';
import { sleep } from '../system/abort';
import type { Clock } from '../system/clock';
import { messageOf } from '../system/errors';
import { blockedFor } from './conditions';
import { GitError } from './git';
import { isDueForOpinion } from './opinions/due';
import { ChangeJob, sealedVerdict, YIELDS } from './queue/change-job';
import { clearResidue } from './seal';
import { isInQueue, restingStatus, type Change } from './state';
import { isMendable, type Mendable, type Verdict } from './verdict';
import type { Watcher } from './verifier';
import { feedbackFor, reasonFor } from './wording';
import type { ChangeWorkspace } from './workspace';

const POLL_MS = 1000;
export interface OfferOptions extends Watcher {
  /** Whether the change's author gets another turn after this verdict, and whether that uses a retry. */
  wayBack(verdict: Mendable): 'retry' | 'feedback' | undefined;
  /** The workspace of the change that it merges back into. */
  parent?: ChangeWorkspace;
  /** Gets a review or a choice, outside the queue. With no verdict from that, the change goes through the queue again. */
  consult(verdict: Verdict & { kind: 'pending' }): Promise<Verdict | undefined>;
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
export async function outwait(
  change: Change,
  lasts: () => Promise<boolean>,
  signal: AbortSignal,
  clock: Clock,
): Promise<boolean> {
  const isHeldUp = async (): Promise<boolean> => isInQueue(change) || (change.status === 'blocked' && (await lasts()));
  do await sleep(POLL_MS, signal, clock);
  while (await isHeldUp());
  return change.status === 'blocked';
}

async function judge(workspace: ChangeWorkspace, terms: OfferOptions): Promise<Verdict> {
  const { change, shared } = workspace;
  const wasWaiting = change.status === 'pending';
  const early = await sealedVerdict(workspace);
  await workspace.keepUncommitted().catch((error: unknown) => shared.services.onError(error));
  if (early) return early;
  for (;;) {
    await workspace.setStatus('queued');
    await shared.repairs.awaitTurn(change, terms.signal);
    const verdict = await goThroughQueue(workspace, terms, wasWaiting);
    const next = isDueForOpinion(workspace, verdict) ? await terms.consult(verdict) : verdict;
    if (next && next !== YIELDS) return next;
  }
}

async function goThroughQueue(workspace: ChangeWorkspace, terms: OfferOptions, wasWaiting: boolean): Promise<Verdict> {
  const { change, shared } = workspace;
  const { parent, signal } = terms;
  const mayReturn = terms.wayBack({ kind: 'unfit', reason: '' }) !== undefined;
  const job = new ChangeJob(workspace, { mayReturn, wasWaiting });
  if (change.parent === undefined) {
    const { settings } = shared.services;
    const { landing } = settings.current;
    const verdict = await shared.queue.offer(job, terms);
    if (verdict.kind !== 'failed' || verdict.advice === undefined) return verdict;
    const reason = `It cannot be verified. ${verdict.advice} ${verdict.evidence}`.trim();
    return {
      kind: 'blocked',
      reason,
      lasts: () => Promise.resolve(isDeepStrictEqual(settings.current.landing, landing)),
    };
  }
  // The parent's work may be half done, so only the whole is verified, when the parent offers it.
  const mergeBack = async (): Promise<Verdict> => {
    const { unresolved } = (await parent?.seal()) ?? {};
    if (parent?.worktree.isSetUp && !unresolved) await clearResidue(parent.worktree, change.head);
    const verdict = await shared.queue.mergeBack(job, terms);
    await parent?.refresh();
    return verdict;
  };
  return parent ? parent.turn.run(mergeBack, signal) : mergeBack();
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
    case 'lost':
      return Promise.resolve();
    case 'blocked':
      return workspace.setStatus('blocked', { reason: verdict.reason });
  }
}
