import { approve, type Approval } from '../changes/approval';
import { refOf } from '../changes/checkout';
import { blockedFor } from '../changes/conditions';
import { outwait } from '../changes/offer';
import { isClosed, isInQueue, rulesOf, type Change } from '../changes/state';
import { isMendable, type Verdict } from '../changes/verdict';
import { Refusal } from '../operations/refusal';
import { StoreError } from '../store/journal';
import { agentWithKey, freeName, isLive } from './hierarchy';
import type { Sender } from './mail';
import type { Org } from './org';
import { announce, authorOf, CADRE, feedbackMail, mayReturn, offerChange } from './settle';

type Blocked = Verdict & { kind: 'blocked' };

export const LANDING_CANCELLED = 'It was cancelled, and the branch has not moved.';

/** How a team run takes back the change of one of its tasks. */
export interface TaskDesk {
  /** Whether its run is going on, and may yet come back to it. */
  isClaimed(change: Change): boolean;
  /** Whether the task may have another attempt by itself. */
  mayReturn(change: Change): Promise<boolean>;
  /** Refuses if the task cannot be taken up again. Otherwise it calls `prepare` first. */
  reopen(change: Change, prepare: () => Promise<void>): Promise<void>;
}

/** What happens to a change outside its author's turns: the user lands it, it waits to land, or it goes back. */
export class Landings {
  tasks: TaskDesk | undefined;
  /** The changes that are to be offered again, each with what last blocked it. */
  private readonly waiting = new Map<string, { blocked: Blocked; canReturn: boolean }>();
  /** What `cancel` can end, by change. */
  private readonly underWay = new Set<{ id: string; own: AbortController; done: Promise<unknown> }>();
  private readonly since = Date.now();

  constructor(private readonly org: Org) {}

  /** Whether somebody may still work on it without being asked to. */
  isClaimed(change: Change): boolean {
    if (change.run !== undefined) return this.tasks?.isClaimed(change) ?? false;
    // With no saved conversation yet, its worker is about to be spawned.
    return (
      authorOf(this.org, change) !== undefined ||
      (!this.org.state.savedConversations.has(change.id) && change.at >= this.since)
    );
  }

  /** Refuses while an agent is at work on it. */
  requireRest(change: Change): void {
    const author = authorOf(this.org, change);
    const isUnfinished = change.status === 'working' || change.status === 'returned';
    if (
      author?.busy ||
      (isUnfinished && this.isClaimed(change) && (author?.agent.hold?.kind ?? 'limited') === 'limited')
    )
      throw new Refusal(`"${change.agent}" is still at work on ${change.id}. Wait for it, or stop it first.`);
    if (isInQueue(change)) throw new Refusal(`${change.id} is in the merge queue already.`);
  }

  /** At the user's word. It goes on if they go away. */
  async land(change: Change, approval: Approval): Promise<Verdict & { unseen?: string }> {
    const { org } = this;
    if (isClosed(change) && change.status !== 'landed')
      throw new Refusal(`${change.id} ${change.status === 'empty' ? 'changes no file' : `was ${change.status}`}.`);
    this.requireRest(change);
    const workspace = await org.changes.workspaceOf(change);
    const { git } = workspace.shared.repository;
    const hasNoTarget = change.parent === undefined && (await git.resolve(change.ref)) === undefined;
    // The user has not said that it may land there, so under review it is only verified this time.
    if (hasNoTarget) await org.changes.record({ kind: 'retargeted', id: change.id, ref: await refOf(git) });
    const unseen = hasNoTarget || change.status === 'landed' ? undefined : await approve(workspace, approval);
    if (unseen !== undefined) return { ...blockedFor(unseen), unseen };
    return org.changes.track((signal) => this.offer(change, signal, org.services.attended ?? false));
  }

  /** Lands a blocked change once it can. `canReturn`: a failure then may start its author. */
  keepTrying(change: Change, blocked: Blocked, canReturn: boolean): void {
    const known = this.waiting.get(change.id);
    const wait = Object.assign(known ?? {}, { blocked, canReturn });
    if (known) return;
    this.waiting.set(change.id, wait);
    this.org.changes.inBackground(async (signal) => {
      const isStillDue = await outwait(change, () => wait.blocked.lasts(), signal).finally(() =>
        this.waiting.delete(change.id),
      );
      if (isStillDue) await this.offer(change, signal, wait.canReturn);
    });
  }

  /** Runs a landing, or the undoing of one, so that `cancel` can end it. */
  async cancellable<T>({ id }: Change, outer: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const own = new AbortController();
    const signal = AbortSignal.any([outer, own.signal]);
    const entry = { id, own, done: work(signal) };
    this.underWay.add(entry);
    try {
      return await entry.done;
    } catch (error) {
      throw signal.aborted && !(error instanceof StoreError) ? new Refusal(LANDING_CANCELLED) : error;
    } finally {
      this.underWay.delete(entry);
    }
  }

  /** Ends its verification, or its wait to land. Its work stays, for the user to decide. */
  async cancel(change: Change): Promise<void> {
    const { id, status, run, commit } = change;
    const entries = [...this.underWay].filter((entry) => entry.id === id);
    for (const { own } of entries) own.abort();
    if (entries.length > 0) await Promise.allSettled(entries.map(({ done }) => done));
    else if (status !== 'blocked' && !isInQueue(change)) throw new Refusal(`${id} is not about to land.`);
    else if (run !== undefined && (status !== 'blocked' || this.isClaimed(change)))
      throw new Refusal(`${id} lands as a step of its team's run. Cancel the run instead.`);
    else if (status === 'blocked') await this.org.changes.record({ kind: 'status', id, status: 'pending' });
    else await authorOf(this.org, change)?.stop();
    if (change.commit !== commit) throw new Refusal(`It was too late to cancel ${id}: the branch has moved.`);
  }

  /** For Stop All: nothing lands any more unless the user asks again. */
  async stopEverything(): Promise<void> {
    const { changes } = this.org;
    await changes.stop();
    for (const { id, status } of changes.all)
      if (status === 'blocked') await changes.record({ kind: 'status', id, status: 'pending' });
  }

  /** Goes on with the landings that the last controller left waiting. A failure starts no agent. */
  resume(): void {
    const { changes, services } = this.org;
    for (const change of changes.all) {
      const isWanted =
        change.approval !== undefined ||
        (change.run === undefined && rulesOf(change, services.settings.current.landing).land === 'auto');
      if (change.status === 'blocked' && isWanted) changes.inBackground((signal) => this.offer(change, signal, false));
    }
  }

  /** Gives the change back to its author, who comes back for it if need be. `prepare` sets the feedback at once. */
  async giveBack(change: Change, from: Sender, prepare: () => Promise<void>): Promise<void> {
    const { org } = this;
    if (change.run !== undefined) return this.tasks?.reopen(change, prepare);
    const author = authorOf(org, change);
    const saved = org.state.savedConversations.get(change.id);
    if (author) {
      await prepare();
      return org.record({ kind: 'mailed', key: author.agent.key, mail: feedbackMail(change, from) });
    }
    if (!saved) throw new Refusal(`The author of ${change.id} is gone.`);
    const { name, parent: formerParent, ...spec } = saved.spec;
    const former = org.state.agents.get(formerParent);
    const parent = former && isLive(former) ? former : agentWithKey(org.state, org.eaStateOf(change).key);
    org.checkRoom(parent, 1);
    const prepared = prepare();
    const free = freeName(name, org.liveNames(parent.ea));
    const mail = feedbackMail(change, from);
    await Promise.all([
      prepared,
      org.record({ kind: 'spawned', key: org.state.nextKey, spec: { ...spec, name: free, parent: parent.key }, mail }),
    ]);
  }

  private async offer(change: Change, signal: AbortSignal, canReturn: boolean): Promise<Verdict> {
    const { org } = this;
    const returns =
      canReturn && (change.run === undefined ? mayReturn(org, change) : await this.tasks?.mayReturn(change));
    const verdict = await this.cancellable(change, signal, (own) =>
      offerChange(org, change, { signal: own, mayReturn: false }),
    );
    if (verdict.kind === 'blocked' && org.services.attended) this.keepTrying(change, verdict, canReturn);
    if (returns && isMendable(verdict)) {
      const { id, reason, feedback } = change;
      const prepare = (): Promise<void> =>
        org.changes.record({ kind: 'status', id, status: 'returned', reason, feedback });
      // If nobody can take it back, it stays failed.
      await this.giveBack(change, CADRE, prepare).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
      });
    }
    announce(authorOf(org, change), change, verdict);
    return verdict;
  }
}
