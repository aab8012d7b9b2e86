import { randomUUID } from 'node:crypto';
import { goalOf } from '../../agents/goal-of';
import { isLive } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import { DETACHED } from '../../changes/checkout';
import { branchOfGoal, tipOf, type GoalBranch } from '../../changes/goals/branch';
import { belongsOnBranch, isOnBranch, missingFor, revisionOf } from '../../changes/goals/membership';
import type { Goal } from '../../changes/goals/state';
import { holdOf, isClosed, type Change } from '../../changes/state';
import { verdictText } from '../../changes/wording';
import type { ChangeWorkspace } from '../../changes/workspace';
import { CADRE } from '../../chat/mail';
import { Refusal } from '../../operations/refusal';
import { Admission } from '../../system/admission';
import { Emitter } from '../../system/emitter';
import type { Runs } from '../../teams/runs';
import type { Landings } from '../landings';
import { GoalProgress } from './progress';
import { resultOf } from './result';
import type { GoalResult, GoalView } from './view';

/** Reports each goal's progress, and keeps its branch complete by offering again any change that has dropped off it. */
export class GoalWork {
  private readonly onWorkEnded = new Emitter();
  /** One entry for each piece of work on a goal's branch that is under way. */
  private readonly busy = new Set<{ goal: Goal }>();
  /** What each change, and its goal's branch, were when it was last offered again. */
  private readonly tried = new WeakMap<Change, string>();
  /** A change is offered again by one caller at a time, and the next sees what came of that. */
  private readonly offering = new WeakMap<Change, Admission>();
  /** The goals that a person is landing. That person hears of their repairs, and the EA need not. */
  private readonly attended = new Set<Goal>();

  constructor(
    private readonly org: Org,
    private readonly runs: Runs,
    private readonly landings: Pick<Landings, 'offer' | 'giveBack' | 'reopen'>,
  ) {}

  /** A command that only reads the stored state starts no work by itself. */
  start(): void {
    const { changes } = this.org;
    changes.goals.onChange.on(({ kind, id }) => {
      const goal = kind === 'stacked' ? changes.goals.find(id) : undefined;
      if (goal) changes.inBackground((signal) => this.busyWith(goal, () => this.offerDropped(goal, signal)));
    });
    changes.onChange.on(({ id, status, goal: its }) => {
      const goal = status === 'empty' ? changes.goals.find(its) : undefined;
      if (goal?.stack?.commits.some(({ change }) => change === id)) changes.inBackground(() => this.restack(goal));
    });
  }

  progressOf(goal: Goal, { isBusy = [...this.busy].some((work) => work.goal === goal) } = {}): GoalProgress {
    return new GoalProgress(this.org, this.runs, goal, isBusy);
  }

  /** Whether an agent, a run or the queue is at work on it. */
  hasOtherWork(goal: Goal): boolean {
    return this.progressOf(goal, { isBusy: false }).isAtWork;
  }

  isAttended(goal: Goal): boolean {
    return this.attended.has(goal);
  }

  async viewOf(goal: Goal): Promise<GoalView> {
    await this.noticeLanded(goal);
    return this.progressOf(goal).view;
  }

  async resultOf(goal: Goal): Promise<GoalResult> {
    const run = goal.run !== undefined && this.runs.has(goal.run) ? await this.runs.open(goal.run) : undefined;
    const summary = goal.answer?.text ?? run?.state.ending?.output ?? '';
    return resultOf(this.org.changes, goal, await this.viewOf(goal), summary);
  }

  /** Resolves once the goal has finished or needs a person. Rejects on abort. */
  async awaitRest(goal: Goal, signal: AbortSignal): Promise<void> {
    while (this.progressOf(goal).isAtWork) {
      await this.org.nextChange(signal, this.runs.onChange, this.onWorkEnded);
      if (signal.aborted) throw new Error('Cadre was closed before the agents had finished.');
    }
  }

  async branchOf(goal: Goal): Promise<GoalBranch | undefined> {
    return goal.target && branchOfGoal(goal, await this.org.changes.shared());
  }

  /** The goal counts as being at work until this has ended. */
  async busyWith<T>(goal: Goal, work: () => Promise<T>): Promise<T> {
    const entry = { goal };
    this.busy.add(entry);
    try {
      return await work();
    } finally {
      this.busy.delete(entry);
      this.onWorkEnded.emit();
    }
  }

  /** Runs something that a person does to a goal. Only one such action runs at a time. */
  async attend<T>(goal: Goal, work: () => Promise<T>): Promise<T> {
    if (this.attended.has(goal) || this.progressOf(goal).isAtWork)
      throw new Refusal(`The goal ${goal.id} is still at work. Wait for it, or stop it first.`);
    this.attended.add(goal);
    return work().finally(() => this.attended.delete(goal));
  }

  /** Restarts whatever part of the goal is stuck. */
  resume(goal: Goal): Promise<void> {
    const { org, landings } = this;
    const { changes } = org;
    return this.attend(goal, async () => {
      const held = org.agents.filter((agent) => agent.hold && !agent.killed && goalOf(org, agent) === goal);
      await Promise.all(held.map(({ key }) => org.record({ kind: 'released', key })));
      await this.resumeStopped(goal);
      for (const change of changes.goals.changesOf(goal)) {
        const { id, status, feedback, isFinished } = change;
        if (status === 'failed')
          await landings.giveBack(change, () => changes.record({ kind: 'status', id, status: 'returned', feedback }));
        else if (isFinished && (status === 'blocked' || status === 'stopped') && !org.authorOf(change)?.busy)
          changes.inBackground((signal) => this.busyWith(goal, () => landings.offer(change, signal, true)));
      }
      changes.inBackground((signal) => this.busyWith(goal, () => this.offerDropped(goal, signal)));
    });
  }

  /**
   * Verifies a change that the user has edited, and so brings its goal's branch up to date. A failure starts no agent. A
   * change that would land by itself is verified only when the user lands it.
   */
  verifyAgain({ change, goalBranch }: ChangeWorkspace): void {
    if (!goalBranch || !change.isFinished || (change.status === 'pending' && isOnBranch(change, goalBranch.goal)))
      return;
    this.org.changes.inBackground((signal) =>
      this.busyWith(goalBranch.goal, () => this.landings.offer(change, signal, false)).catch((error: unknown) => {
        // The user has cancelled it, or has edited it again.
        if (!(error instanceof Refusal)) throw error;
      }),
    );
  }

  /** Reopens the changes whose landing was undone, unless the goal has other open work, and returns them. */
  async reopen(goal: Goal): Promise<Change[]> {
    const { changes } = this.org;
    const own = changes.goals.changesOf(goal).filter((change) => changes.get(change.id) === change);
    const undone = own.every(isClosed) ? own.filter(({ status }) => status === 'undone') : [];
    for (const change of undone) await this.landings.reopen(change);
    return undone;
  }

  /** Takes the changes that were given up or have come to nothing off the branch, and verifies what is left. */
  async restack(goal: Goal): Promise<void> {
    const { changes, services } = this.org;
    if (!goal.stack) return;
    const work = (signal: AbortSignal): Promise<unknown> => this.busyWith(goal, () => this.settle(goal, signal));
    // A short-lived command does not start this, since it would be cut off when the command exits.
    if (services.attended) changes.inBackground(work);
    else await changes.track(work);
  }

  /** As `restack`, for a caller that is at work on the goal already. */
  async settle(goal: Goal, signal: AbortSignal): Promise<void> {
    const branch = await this.branchOf(goal);
    if (!branch) return;
    await branch.inTurn({ signal }, (tip, turn) => branch.settle(tip, turn));
    await branch.retire();
    await this.offerDropped(goal, signal);
  }

  /** Offers each finished change that is missing from the goal's branch, if all that it builds on is there. */
  async offerMissing(goal: Goal, signal: AbortSignal, isWanted: (change: Change) => boolean): Promise<void> {
    const { changes, services } = this.org;
    const branch = await this.branchOf(goal);
    if (!branch) return;
    const isMissing = (change: Change): boolean =>
      belongsOnBranch(change, goal, services.settings.current.landing) &&
      (change.status !== 'pending' || !isOnBranch(change, goal)) &&
      holdOf(change) === undefined &&
      change.approval === undefined &&
      !this.org.authorOf(change)?.hasTurnToTake;
    const offers = changes.goals.changesOf(goal).map(async (change) => {
      if (!isMissing(change) || !isWanted(change)) return;
      const turn = this.offering.get(change) ?? new Admission();
      this.offering.set(change, turn);
      await turn.run(async () => {
        const canJoin = (await missingFor(change, branch.changesIn(), branch.shared)).length === 0;
        if (canJoin && isMissing(change) && isWanted(change)) await this.offer(goal, change, signal);
      }, signal);
    });
    await Promise.all(offers);
  }

  /** An agent that was stopped or cut off has no mail left to go on with. A team's members go on with their run. */
  private async resumeStopped(goal: Goal): Promise<void> {
    const { org } = this;
    const stopped = org.agents.filter((agent) => {
      const outcome = agent.attempt?.outcome;
      const isIdle = isLive(agent) && agent.run === undefined && !org.member(agent).hasTurnToTake;
      return isIdle && (outcome === 'cancelled' || outcome === 'cut-off') && goalOf(org, agent) === goal;
    });
    const text = 'You were stopped before you had finished. Go on from where you were.';
    const mail = { from: CADRE, purpose: 'message', text, thread: goal.thread || undefined } as const;
    await Promise.all(
      stopped.map(({ key }) => org.record({ kind: 'mailed', key, mail: { ...mail, id: randomUUID() } })),
    );
  }

  private offerDropped(goal: Goal, signal: AbortSignal): Promise<void> {
    return this.offerMissing(
      goal,
      signal,
      (change) => change.status === 'pending' && this.tried.get(change) !== stateOf(goal, change),
    );
  }

  /** The EA has heard that this change was ready, so it has to hear if that is no longer so. */
  private async offer(goal: Goal, change: Change, signal: AbortSignal): Promise<void> {
    const { org } = this;
    const tellsEa = goal.thread !== undefined && !this.attended.has(goal);
    this.tried.set(change, stateOf(goal, change));
    const verdict = await this.landings.offer(change, signal, true, tellsEa).catch((error: unknown) => {
      // The user has cancelled it.
      if (!(error instanceof Refusal)) throw error;
    });
    if (!verdict || !tellsEa || (change.status !== 'failed' && change.status !== 'blocked')) return;
    const text = `The work of "${change.agent}" was verified again, because the goal's branch has changed. ${verdictText(change, verdict)}`;
    const mail = { id: randomUUID(), from: CADRE, purpose: 'report', text, thread: goal.thread || undefined } as const;
    await org.record({ kind: 'mailed', key: org.eaStateOf(goal).key, mail });
  }

  /** The user may have merged the goal's branch by hand. */
  private async noticeLanded(goal: Goal): Promise<void> {
    // A detached HEAD is wherever the user is looking, which may be the goal's own branch.
    if (goal.target?.ref === DETACHED) return;
    if (!goal.stack || this.org.changes.goals.isOver(goal) || this.progressOf(goal).isAtWork) return;
    const branch = await this.branchOf(goal);
    const tip = await branch?.shared.repository.git.resolve(branch.target.ref);
    if (tip !== undefined) await branch?.noticeLanded(tip);
  }
}

function stateOf({ stack }: Goal, change: Change): string {
  return `${revisionOf(change)} ${stack ? tipOf(stack) : ''}`;
}
