import { isDeepStrictEqual } from 'node:util';
import type { Org } from '../../agents/org';
import { GitError } from '../../changes/git';
import type { Goal } from '../../changes/goals/state';
import { isInReview, isPushed, type Pull } from '../../changes/pulls/state';
import { Obstacle } from '../../changes/verdict';
import { ForgeError } from '../../forges/forge';
import { Forges } from '../../forges/forges';
import type { TokenSources } from '../../forges/sign-in';
import { Refusal } from '../../operations/refusal';
import { Admission } from '../../system/admission';
import type { Clock } from '../../system/clock';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { redact } from '../../system/redact';
import type { GoalWork } from '../goals/goal-work';
import type { Landings } from '../landings';
import { record, type Round } from './connection';
import { dueOf, readyChanges } from './due';
import { IssueRequests } from './issue-requests';

/** After each failure in a row the pause doubles, up to this many times `forge.pollSeconds`. */
const LONGEST_PAUSE = 8;

/** When a goal's pull request is next worked on. */
interface Schedule {
  /** One round at a time. */
  turn: Admission;
  isPolled: boolean;
  failures: number;
  notBefore: number;
}

/** Decides when each goal's pull request is worked on, and records what keeps it from going on. */
export class PullRequests implements Disposable {
  readonly issues: IssueRequests;
  private readonly forges: Forges;
  private readonly schedules = new WeakMap<Goal, Schedule>();
  private readonly clock: Clock;
  private timer: Disposable | undefined;
  private isOn = false;

  constructor(
    private readonly org: Org,
    private readonly work: GoalWork,
    private readonly landings: Pick<Landings, 'discard'>,
    tokens: TokenSources,
  ) {
    this.clock = org.services.clock;
    this.forges = new Forges(() => org.services.settings.current.forge, tokens, this.clock);
    this.issues = new IssueRequests(org, this.forges);
  }

  /** A short-lived command follows no pull request, since its exit would cut off the repairs that it starts. */
  start(): void {
    this.isOn = true;
    if (this.org.services.attended) this.pollAfter(0);
  }

  dispose(): void {
    this.isOn = false;
    this.timer?.dispose();
  }

  /** Begins to push and post what a goal at rest has ready, and says whether there was any. */
  takeUp(goal: Goal): boolean {
    if (!this.isOn || this.work.isAttended(goal) || this.clock.now() < this.scheduleOf(goal).notBefore) return false;
    const due = this.dueOf(goal);
    if (due === '' || due === goal.pull?.trouble?.standsFor) return false;
    this.org.changes.inBackground((signal) => this.work.busyWith(goal, () => this.tend(goal, signal)));
    return true;
  }

  /** The user asks for the pull request, or for another try at whatever has stopped it. That goes on after this resolves. */
  async request(goal: Goal, withUsersCommits = false): Promise<void> {
    const { org, work } = this;
    const { pull, id } = goal;
    if (pull?.ending === 'merged')
      throw new Refusal(`The pull request of ${id} is merged. Start a new goal for more work.`);
    if (!isPushed(pull) && readyChanges(org, goal).length === 0)
      throw new Refusal(`The goal ${id} has no change that is ready for a pull request.`);
    // Both count at once, so the goal is at work by the time that anyone can ask.
    const recorded = Promise.all([
      pull?.ending && record({ org, goal }, { step: 'ended', left: [] }),
      record({ org, goal }, { step: 'wanted' }),
    ]);
    org.changes.inBackground((signal) =>
      work.busyWith(goal, () => this.tend(goal, signal, { isAsked: true, withUsersCommits })),
    );
    await recorded;
  }

  /** Finds out whether it was merged or closed while no controller ran, before more work is spent on it. */
  async refresh(goal: Goal): Promise<void> {
    if (isInReview(goal.pull)) await this.org.changes.track((signal) => this.tend(goal, signal, { onlyLooks: true }));
  }

  /** Stops following it. It stays open on the forge. */
  giveUp(goal: Goal): Promise<void> {
    return this.org.changes.track((signal) =>
      this.scheduleOf(goal).turn.run(async () => {
        const { end } = await import('./follow');
        if (isInReview(goal.pull)) await end(this.roundOf(goal, signal), goal.pull, 'given-up');
      }, signal),
    );
  }

  private pollAfter(ms: number): void {
    this.timer = this.clock.after(ms, () => this.poll(), { ref: false });
  }

  private poll(): void {
    const { org, work } = this;
    this.pollAfter(org.services.settings.current.forge.pollSeconds * 1000);
    for (const goal of org.changes.goals.all) {
      if (!goal.pull || goal.pull.ending || org.isPaused || !org.state.eaStates.has(goal.ea)) continue;
      const schedule = this.scheduleOf(goal);
      if (!work.progressOf(goal).isAtWork && this.takeUp(goal)) continue;
      if (!isInReview(goal.pull) || schedule.isPolled || this.clock.now() < schedule.notBefore) continue;
      schedule.isPolled = true;
      org.changes.inBackground((signal) => this.tend(goal, signal).finally(() => (schedule.isPolled = false)));
    }
  }

  private tend(
    goal: Goal,
    signal: AbortSignal,
    { isAsked = false, onlyLooks = false, withUsersCommits = false } = {},
  ): Promise<void> {
    const { org, work } = this;
    const schedule = this.scheduleOf(goal);
    return schedule.turn.run(async () => {
      if (!isAsked && this.clock.now() < schedule.notBefore) return;
      const due = this.dueOf(goal);
      const isBarred = onlyLooks || due === goal.pull?.trouble?.standsFor;
      const isDue = due !== '' && !isBarred && !work.hasOtherWork(goal);
      try {
        const { runRound } = await import('./round');
        const mayRepair = isAsked || org.services.attended === true;
        await runRound(this.roundOf(goal, signal), { isDue, isBarred, mayRepair, withUsersCommits });
        schedule.failures = 0;
        // Without this, work that waits for the user would be taken up again and again.
        const isStuck = isDue && this.dueOf(goal) === due && !work.hasOtherWork(goal);
        if (isStuck)
          await this.note(goal, {
            message: `Its new work is not pushed yet. "cadre pr ${goal.id}" tries again.`,
            standsFor: due,
          });
        else if (!isBarred || goal.pull?.trouble?.standsFor === undefined) await this.note(goal, undefined);
      } catch (error) {
        if (!this.isOn || (signal.aborted && !isDue)) return;
        const cause = signal.aborted ? new Refusal('You stopped the work on its pull request.') : error;
        await this.noteFailure(goal, cause, { isDue, isBarred });
      }
    }, signal);
  }

  private async noteFailure(
    goal: Goal,
    error: unknown,
    { isDue, isBarred }: Record<'isDue' | 'isBarred', boolean>,
  ): Promise<void> {
    const { services } = this.org;
    const schedule = this.scheduleOf(goal);
    const {
      retryAt,
      needsUser,
      lacksSignIn = false,
    }: ForgeError['facts'] = error instanceof ForgeError ? error.facts : {};
    if (![Refusal, GitError, Obstacle].some((kind) => error instanceof kind)) services.onError(error);
    if (retryAt !== undefined || isBarred) {
      const pause =
        services.settings.current.forge.pollSeconds * 1000 * Math.min(2 ** schedule.failures++, LONGEST_PAUSE);
      schedule.notBefore = Math.max(retryAt ?? 0, this.clock.now() + pause);
    }
    // A failure to read the pull request must not hide the reason why nothing is pushed.
    if (isBarred && goal.pull?.trouble?.standsFor !== undefined) return;
    const advice =
      retryAt !== undefined && services.attended ? 'Cadre keeps trying.' : `"cadre pr ${goal.id}" tries again.`;
    const message = withAdvice(redact(messageOf(error)), advice);
    await this.note(
      goal,
      retryAt === undefined
        ? { message, standsFor: this.dueOf(goal) }
        : { message, isMild: !isDue && !needsUser, lacksSignIn },
    );
  }

  private async note(goal: Goal, trouble: Pull['trouble']): Promise<void> {
    if (!isDeepStrictEqual(goal.pull?.trouble, trouble))
      await record({ org: this.org, goal }, { step: 'troubled', trouble });
  }

  private dueOf(goal: Goal): string {
    return dueOf(this.org, goal, () => this.work.progressOf(goal, { isBusy: false }).isWhole);
  }

  private roundOf(goal: Goal, signal: AbortSignal): Round {
    const { org, work, landings, forges } = this;
    return { org, work, landings, forges, goal, signal };
  }

  private scheduleOf(goal: Goal): Schedule {
    const schedule = this.schedules.get(goal) ?? { turn: new Admission(), isPolled: false, failures: 0, notBefore: 0 };
    this.schedules.set(goal, schedule);
    return schedule;
  }
}

/**
 * The advice goes right after the first line, which is all that a list shows. A message may have better advice of its
 * own.
 */
function withAdvice(message: string, advice: string): string {
  return message.includes('"cadre pr ') ? message : message.replace(/\.?$/m, () => `. ${advice}`);
}
