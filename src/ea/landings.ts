import type { Org } from '../agents/org';
import type { AgentRecord } from '../agents/state';
import { approve, type Approval } from '../changes/approval';
import { refOf } from '../changes/checkout';
import { blockedFor } from '../changes/conditions';
import { prepareToLandAlone } from '../changes/goals/land';
import { lacksOpinion } from '../changes/opinions/due';
import { awaitsChoice, hasLost, rivalsOf } from '../changes/opinions/state';
import { reopen } from '../changes/review/reopen';
import { hasWork, isClosed, isInQueue, type Change, type Landing } from '../changes/state';
import { undo } from '../changes/undo';
import type { Verdict } from '../changes/verdict';
import { Refusal } from '../operations/refusal';
import { Deferred } from '../system/deferred';
import type { Lifecycle } from '../tasks/lifecycle';
import { entryOf } from '../tasks/opinions/contests';
import type { Task } from '../tasks/task';
import { reportedTask } from '../tasks/worker-task';
import type { Runs } from '../teams/runs';
import { endedTask } from '../teams/task-changes';

/** What a person does with a change: lands it, cancels or undoes that, or gives it back. */
export class Landings {
  private readonly since = Date.now();

  constructor(
    private readonly org: Org,
    private readonly lifecycle: Pick<Lifecycle, 'offers' | 'opinions' | 'assignmentOn'>,
    private readonly runs: Runs,
  ) {}

  /** Whether somebody may still work on it without being asked to. */
  isClaimed(change: Change): boolean {
    const { org } = this;
    if (change.run !== undefined) return this.runs.isOpen(change.run, change.task ?? '');
    // With no saved conversation yet, its worker is about to be spawned.
    return (
      org.authorOf(change) !== undefined || (!org.state.savedConversations.has(change.id) && change.at >= this.since)
    );
  }

  /** Refuses while an agent is at work on it. */
  requireRest(change: Change): void {
    const author = this.org.authorOf(change);
    const isUnfinished = change.status === 'working' || change.status === 'returned';
    if (
      author?.busy ||
      (isUnfinished && this.isClaimed(change) && (author?.agent.hold?.kind ?? 'limited') === 'limited')
    )
      throw new Refusal(`"${change.agent}" is still at work on ${change.id}. Wait for it, or stop it first.`);
    if (isInQueue(change)) throw new Refusal(`${change.id} is in the merge queue already.`);
  }

  /** The landing goes on even if the caller disconnects. */
  async land(change: Change, approval: Approval): Promise<Verdict & { unseen?: string }> {
    const { changes, services } = this.org;
    if (hasLost(change))
      throw new Refusal(
        `Another attempt was chosen over ${change.id}. To take it instead, run "cadre pick ${change.id}".`,
      );
    if (awaitsChoice(change) && !approval.unlessHeld) await this.pick(change);
    await this.reopen(change);
    if (isClosed(change) && change.status !== 'landed')
      throw new Refusal(`${change.id} ${change.status === 'empty' ? 'changes no file' : `was ${change.status}`}.`);
    this.requireRest(change);
    const workspace = await changes.workspaceOf(change);
    const { git } = workspace.shared.repository;
    const hasNoTarget = change.parent === undefined && (await git.resolve(change.ref)) === undefined;
    // The user has not said that it may land there, so under review it is only verified this time.
    if (hasNoTarget) await changes.record({ kind: 'retargeted', id: change.id, ref: await refOf(git) });
    const obstacle = await changes.track((signal) => prepareToLandAlone(workspace, { signal }));
    if (obstacle) return obstacle;
    const unseen = hasNoTarget || change.status === 'landed' ? undefined : await approve(workspace, approval);
    if (unseen !== undefined) return { ...blockedFor(unseen), unseen };
    return changes.track((signal) => this.offer(change, signal, services.attended ?? false));
  }

  /** Makes it the one attempt at its task that can land. */
  async pick(change: Change): Promise<void> {
    const { changes } = this.org;
    const rivals = rivalsOf(changes.state, change);
    const check = (): void => {
      const landed = rivals.find(({ timesLanded }) => timesLanded > 0);
      if (landed)
        throw new Refusal(`The attempt ${landed.id} has landed. Take that back first: cadre land --undo ${landed.id}`);
      for (const rival of rivals) this.requireRest(rival);
    };
    check();
    // An attempt whose landing was undone gets its work back, so that it can be picked again.
    for (const rival of rivals) await this.reopen(rival);
    await (await changes.workspaceOf(change)).trySeal();
    if (!hasWork(change)) throw new Refusal(`${change.id} changes no file.`);
    check();
    const entries = change.choice?.entries ?? rivals.map((rival) => entryOf(rival));
    await this.lifecycle.opinions.contests.record({ winner: change.id, reasons: 'You picked it.', entries });
  }

  /** Lands each as `land` does. They enter the queue in this order, and share its verifications. Gives how each has ended. */
  async landAll(approvals: [Change, Approval][]): Promise<PromiseSettledResult<Verdict & { unseen?: string }>[]> {
    const { onChange, turns } = this.org.changes;
    const landings = [];
    for (const [change] of approvals) turns.announced.add(change);
    for (const [change, approval] of approvals) {
      const entered = new Deferred();
      const listening = onChange.on((other) => other === change && isInQueue(change) && entered.resolve());
      const landing = Promise.allSettled([this.land(change, approval)]).finally(() => turns.announced.delete(change));
      landings.push(landing);
      await Promise.race([entered.promise, landing]);
      listening.dispose();
    }
    return (await Promise.all(landings)).flat();
  }

  /** Takes back all of these landings on `ref`, or none, and gives the last commit that does so. */
  async undo(ref: string, landings: Landing[]): Promise<string> {
    const { changes } = this.org;
    const shared = await changes.shared();
    const ids = [...new Set(landings.map(({ change }) => change))];
    const workspaces = await Promise.all(ids.map((id) => changes.workspaceOf(changes.get(id))));
    for (const { change } of workspaces) this.requireRest(change);
    // No author takes a turn meanwhile, and cancelling any of the changes ends it.
    const work = workspaces.reduce(
      (inner, { change, turn }) =>
        (outer) =>
          this.lifecycle.offers.cancellable(change, outer, (signal) => turn.run(() => inner(signal), signal)),
      (signal: AbortSignal) => undo(shared, ref, landings, { signal }),
    );
    return changes.track(work);
  }

  /** If its landing was undone, it is up for review again. */
  async reopen(change: Change): Promise<void> {
    if (change.status !== 'undone') return;
    this.requireRest(change);
    const workspace = await this.org.changes.workspaceOf(change);
    await workspace.turn.run(() => reopen(workspace));
  }

  /** Ends a verification that is no part of an author's turn or of an approved landing, since its files are about to change. */
  async interrupt(change: Change): Promise<void> {
    if (isInQueue(change) && change.approval === undefined) await this.lifecycle.offers.cancel(change);
  }

  /** Gives it up, and ends its author. Its branch stays. */
  async discard(change: Change, killer?: AgentRecord, reason?: string): Promise<void> {
    const { org } = this;
    if (isClosed(change)) throw new Refusal(`Nothing of ${change.id} is left to discard: it is ${change.status}.`);
    this.requireRest(change);
    const workspace = await org.changes.workspaceOf(change);
    await workspace.turn.run(() => workspace.discard(reason));
    const author = change.run === undefined ? org.authorOf(change) : undefined;
    if (author) await org.kill(author.agent, killer);
  }

  /** Ends its verification, or its wait to land. Its work stays, for the user to decide. */
  async cancel(change: Change): Promise<void> {
    const { id, status, run, commit } = change;
    const wasOffered = await this.lifecycle.offers.cancel(change);
    // A team's task is offered as a step of its attempt, and a worker's is stopped with its author.
    if (!wasOffered && (run === undefined || (await this.org.changes.turns.cancel(change)).length === 0)) {
      if (status !== 'blocked' && !isInQueue({ status }))
        throw new Refusal(`${id} is not being verified or waiting to land, so there is nothing to cancel.`);
      if (run !== undefined && (status !== 'blocked' || this.isClaimed(change)))
        throw new Refusal(`${id} lands as a step of its team's run. Cancel the run instead.`);
      await (status === 'blocked'
        ? this.org.changes.record({ kind: 'status', id, status: 'pending' })
        : this.org.authorOf(change)?.stop());
    }
    if (change.commit !== commit) throw new Refusal(`It was too late to cancel ${id}: the branch has moved.`);
  }

  /** Nothing lands any more unless the user asks again. */
  async stopAll(): Promise<void> {
    const { changes } = this.org;
    await changes.stop();
    for (const { id, status } of changes.all)
      if (status === 'blocked') await changes.record({ kind: 'status', id, status: 'pending' });
  }

  /** Goes on with the landings that the last controller left waiting. It starts no agent, not even a reviewer. */
  resume(): void {
    const { changes } = this.org;
    for (const change of changes.all) {
      const isWanted = change.approval !== undefined || change.run === undefined;
      if (change.status === 'blocked' && isWanted && !lacksOpinion(change, this.org.services.settings.current.landing))
        changes.inBackground((signal) => this.offer(change, signal, false));
    }
  }

  /** Gives the change back to its author, who comes back for it if need be. `prepare` records the feedback. */
  async giveBack(change: Change, prepare: () => Promise<void>): Promise<void> {
    await (await this.taskOf(change)).sendBack({ from: { kind: 'user' }, usesRetry: false, prepare });
  }

  /** Verifies a change whose author has reported already. With `reportsAgain`, that author's parent hears of a repair. */
  offer(change: Change, outer: AbortSignal, mayStartAgent: boolean, reportsAgain = false): Promise<Verdict> {
    const { offers } = this.lifecycle;
    return offers.cancellable(change, outer, async (signal) =>
      offers.offer(await this.taskOf(change, reportsAgain), change, { signal, mayStartAgent }),
    );
  }

  private async taskOf(change: Change, reportsAgain = false): Promise<Task> {
    if (change.run === undefined) return reportedTask(this.org, change, reportsAgain);
    return this.lifecycle.assignmentOn(change) ?? endedTask(this.runs, change);
  }
}
