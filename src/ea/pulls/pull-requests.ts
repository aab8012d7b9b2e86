import { isDeepStrictEqual } from 'node:util';
import { isEa, readerOf } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import { GitError } from '../../changes/git';
import { MAIN_THREAD, type Goal, type GoalIssue } from '../../changes/goals/state';
import { isInReview, isPushed, type Pull } from '../../changes/pulls/state';
import { Obstacle } from '../../changes/verdict';
import { issuesIn } from '../../forges/address';
import { ForgeError } from '../../forges/forge';
import { Forges } from '../../forges/forges';
import type { TokenSources } from '../../forges/sign-in';
import { Refusal } from '../../operations/refusal';
import { Admission } from '../../system/admission';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import { redact } from '../../system/redact';
import type { GoalWork } from '../goals/goal-work';
import type { Landings } from '../landings';
import type { Round } from './connection';
import { dueOf, readyChanges } from './due';
import { ISSUE_HEADING } from './prompts';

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
  private readonly forges: Forges;
  private readonly schedules = new WeakMap<Goal, Schedule>();
  private timer: NodeJS.Timeout | undefined;
  private isOn = false;

  constructor(
    private readonly org: Org,
    private readonly work: GoalWork,
    private readonly landings: Pick<Landings, 'discard'>,
    tokens: TokenSources,
  ) {
    this.forges = new Forges(() => org.services.settings.current.forge, tokens);
  }

  /** A command that is about to end follows no pull request, since it would cut off the repairs that it starts. */
  start(): void {
    this.isOn = true;
    if (this.org.services.attended) this.timer = setTimeout(() => this.poll(), 0).unref();
  }

  dispose(): void {
    this.isOn = false;
    clearTimeout(this.timer);
  }

  /** Begins to push and post what a goal at rest has ready, and says whether there was any. */
  takeUp(goal: Goal): boolean {
    if (!this.isOn || this.work.isAttended(goal) || Date.now() < this.scheduleOf(goal).notBefore) return false;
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
    await Promise.all([
      pull?.ending && org.changes.goals.record({ kind: 'pull', id, event: { step: 'ended', left: [] } }),
      org.changes.goals.record({ kind: 'pull', id, event: { step: 'wanted' } }),
      org.changes.inBackground((signal) =>
        work.busyWith(goal, () => this.tend(goal, signal, { isAsked: true, withUsersCommits })),
      ),
    ]);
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

  /** The issue that a request is for, by its `number` or by an address in its text, and that request with the issue's words. */
  async issueOf(
    text: string,
    signal: AbortSignal,
    number?: number,
  ): Promise<{ issue?: GoalIssue; text: string; warning?: string }> {
    if (number === undefined && (issuesIn(text).length === 0 || text.includes(ISSUE_HEADING))) return { text };
    try {
      const { readIssue } = await import('./issues');
      return (await readIssue(this.org, this.forges, { text, number }, signal)) ?? { text };
    } catch (error) {
      // An address in a message may be meant in any way, so the message goes on.
      if (number !== undefined || !(error instanceof Refusal)) throw error;
      return { text, warning: `The issue at that address was not read. ${error.message}` };
    }
  }

  /** Has the user's words sent by `mail`. If they go to an EA, an issue's address in them makes that issue the goal. */
  async send<T>(
    to: AgentRecord,
    thread: string | undefined,
    words: string,
    signal: AbortSignal,
    mail: (text: string) => Promise<T>,
  ): Promise<T> {
    const { org } = this;
    const { goals } = org.changes;
    if (!isEa(to)) return mail(words);
    const { issue, text, warning } = await this.issueOf(words, signal);
    const sent = await mail(text);
    const goal = goals.latestOn(to.ea, thread ?? to.ownThread ?? MAIN_THREAD);
    if (goal && issue) await goals.record({ kind: 'issue_named', id: goal.id, issue });
    if (warning !== undefined) org.member(readerOf(org.state, to, thread)).chat.notice('warning', warning);
    return sent;
  }

  private poll(): void {
    const { org, work } = this;
    this.timer = setTimeout(() => this.poll(), org.services.settings.current.forge.pollSeconds * 1000).unref();
    for (const goal of org.changes.goals.all) {
      if (!goal.pull || goal.pull.ending || org.isPaused || !org.state.eaStates.has(goal.ea)) continue;
      const schedule = this.scheduleOf(goal);
      if (!work.progressOf(goal).isAtWork && this.takeUp(goal)) continue;
      if (!isInReview(goal.pull) || schedule.isPolled || Date.now() < schedule.notBefore) continue;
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
      if (!isAsked && Date.now() < schedule.notBefore) return;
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
        if (this.isOn) await this.noteFailure(goal, error, { isDue, isBarred, wasStopped: signal.aborted });
      }
    }, signal);
  }

  private async noteFailure(
    goal: Goal,
    error: unknown,
    { isDue, isBarred, wasStopped }: Record<'isDue' | 'isBarred' | 'wasStopped', boolean>,
  ): Promise<void> {
    const { services } = this.org;
    const schedule = this.scheduleOf(goal);
    const {
      retryAt,
      needsUser,
      lacksSignIn = false,
    } = (error instanceof ForgeError ? error : new ForgeError('')).facts;
    const cause = wasStopped ? 'You stopped the work on its pull request.' : redact(messageOf(error));
    const again = `"cadre pr ${goal.id}" tries again.`;
    if (wasStopped && !isDue) return;
    if (!wasStopped && ![Refusal, GitError, Obstacle].some((kind) => error instanceof kind)) services.onError(error);
    if (retryAt !== undefined || isBarred) {
      const pause =
        services.settings.current.forge.pollSeconds * 1000 * Math.min(2 ** schedule.failures++, LONGEST_PAUSE);
      schedule.notBefore = Math.max(retryAt ?? 0, Date.now() + pause);
    }
    // A failed look must not hide why nothing is pushed.
    if (isBarred && goal.pull?.trouble?.standsFor !== undefined) return;
    const [first, ...more] = cause.split('\n');
    const advice = retryAt !== undefined && services.attended ? 'Cadre keeps trying.' : again;
    const message = [
      cause.includes('cadre pr ') ? first : `${first?.replace(/\.?$/, '.') ?? ''} ${advice}`,
      ...more,
    ].join('\n');
    await this.note(
      goal,
      retryAt === undefined
        ? { message, standsFor: this.dueOf(goal) }
        : { message, isMild: !isDue && !needsUser, lacksSignIn },
    );
  }

  private async note({ id, pull }: Goal, trouble: Pull['trouble']): Promise<void> {
    if (!isDeepStrictEqual(pull?.trouble, trouble))
      await this.org.changes.goals.record({ kind: 'pull', id, event: { step: 'troubled', trouble } });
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
