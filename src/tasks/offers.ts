import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import { offer, outwait } from '../changes/offer';
import { awaitsChoice } from '../changes/opinions/state';
import { allFlags, type Change } from '../changes/state';
import { CANCELLED, type Verdict } from '../changes/verdict';
import { verdictText } from '../changes/wording';
import { CADRE } from '../chat/mail';
import { displayOf } from '../execution/workplace';
import { Refusal } from '../operations/refusal';
import { StoreError } from '../store/journal';
import { messageOf } from '../system/errors';
import { nextStep, type Step } from './next-step';
import type { Consult, Opinions } from './opinions/opinions';
import type { Task } from './task';

interface Terms {
  signal: AbortSignal;
  /** A failure may start an agent. */
  mayStartAgent: boolean;
}

interface Wait extends Pick<Terms, 'mayStartAgent'> {
  task: Task;
  /** What last kept it from landing. */
  blocked: Verdict & { kind: 'blocked' };
}

/** Offers changes, whoever asks for that, and carries out the step that follows each verdict. */
export class Offers {
  /** The changes that are to be offered again. */
  private readonly waiting = new Map<Change, Wait>();
  private readonly underWay = new Set<{ change: Change; own: AbortController; done: Promise<unknown> }>();

  constructor(
    private readonly org: Pick<Org, 'changes' | 'services' | 'authorOf'>,
    private readonly opinions: Pick<Opinions, 'during'>,
  ) {}

  /** Rejects on abort. */
  offer(task: Task, change: Change, terms: Terms): Promise<Verdict> {
    return this.opinions.during(change, (consult) => this.offerWith(consult, task, change, terms));
  }

  private async offerWith(
    consult: Consult,
    task: Task,
    change: Change,
    { signal, mayStartAgent }: Terms,
  ): Promise<Verdict> {
    const { changes, services } = this.org;
    const { state } = task;
    const facts = { wasReturned: change.returns > 0, mayStartAgent };
    // The other attempts at its task would have to wait with it.
    const mayWait = (): boolean => services.attended === true && !awaitsChoice(change);
    const stepAfter = (verdict: Verdict): Step =>
      nextStep(state, { kind: 'verdict', verdict, ...facts, mayWait: mayWait() });
    const author = this.org.authorOf(change);
    const workspace = await changes.workspaceOf(change);
    const verdict = await offer(workspace, {
      signal,
      consult: ({ passed: evidence }) => consult({ task, workspace, evidence, signal }),
      display: author && displayOf(author),
      parent: change.parent === undefined ? undefined : await changes.workspaceOf(changes.get(change.parent)),
      wayBack(mendable) {
        const { kind } = stepAfter(mendable);
        return kind === 'feedback' || kind === 'retry' ? kind : undefined;
      },
    });
    await this.carryOut(stepAfter(verdict), task, change, verdict, mayStartAgent);
    return verdict;
  }

  /** Runs a landing, or the undoing of one, so that `cancel` can end it. */
  async cancellable<T>(change: Change, outer: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const own = new AbortController();
    const signal = AbortSignal.any([outer, own.signal]);
    const entry = { change, own, done: work(signal) };
    this.underWay.add(entry);
    try {
      return await entry.done;
    } catch (error) {
      throw signal.aborted && !(error instanceof StoreError) ? new Refusal(CANCELLED) : error;
    } finally {
      this.underWay.delete(entry);
    }
  }

  /** Says whether there was anything to end. */
  async cancel(change: Change): Promise<boolean> {
    const entries = [...this.underWay].filter((entry) => entry.change === change);
    for (const { own } of entries) own.abort();
    await Promise.allSettled(entries.map(({ done }) => done));
    return entries.length > 0;
  }

  private async carryOut(
    step: Step,
    task: Task,
    change: Change,
    verdict: Verdict,
    mayStartAgent: boolean,
  ): Promise<void> {
    const words = verdictText(change, verdict);
    if (step.kind === 'feedback' || step.kind === 'retry') {
      try {
        await task.sendBack({ from: CADRE, usesRetry: step.kind === 'retry', error: words });
        return;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const { id, reason, feedback } = change;
        await this.org.changes.record({ kind: 'status', id, status: 'failed', reason, feedback });
      }
    }
    announce(this.org.authorOf(change), change, verdict);
    if (step.kind === 'postpone' && task.postpone) return task.postpone(change.reason ?? words);
    if (step.kind !== 'wait-to-land') return task.finish(step.kind === 'finish' ? step.outcome : 'failed', words);
    if (step.finishes) await task.finish('done', words);
    if (verdict.kind === 'blocked') this.keepTrying(change, { task, blocked: verdict, mayStartAgent });
  }

  private keepTrying(change: Change, latest: Wait): void {
    const known = this.waiting.get(change);
    const wait = Object.assign(known ?? {}, latest);
    if (known) return;
    this.waiting.set(change, wait);
    const { clock } = this.org.services;
    this.org.changes.inBackground(async (stopping) => {
      const isStillBlocked = await outwait(change, () => wait.blocked.lasts(), stopping, clock).finally(() =>
        this.waiting.delete(change),
      );
      const { task, mayStartAgent } = wait;
      // With these two, its author is at work on it again.
      if (task.signal?.aborted || change.status === 'working' || change.status === 'returned') return;
      if (!isStillBlocked) {
        const { id, status, reason = '' } = change;
        return task.finish(status === 'landed' ? 'done' : 'failed', `Its change ${id} is ${status}. ${reason}`.trim());
      }
      const signal = AbortSignal.any([stopping, ...(task.signal ? [task.signal] : [])]);
      await this.cancellable(change, signal, (own) => this.offer(task, change, { signal: own, mayStartAgent })).catch(
        async (error: unknown) => {
          await task.finish('cancelled', messageOf(error));
          if (!(error instanceof Refusal)) throw error;
        },
      );
    });
  }
}

/** Tells of a verdict in the author's chat. */
function announce(author: Member | undefined, change: Change, verdict: Verdict): void {
  if (verdict.kind === 'empty' && change.kept === undefined) return;
  const isWell = ['landed', 'pending', 'empty', 'lost'].includes(verdict.kind) && allFlags(change).length === 0;
  author?.chat.notice(isWell ? 'info' : 'warning', verdictText(change, verdict));
}
