import { isDeepStrictEqual } from 'node:util';
import { goalOf } from '../../agents/goal-of';
import type { Org } from '../../agents/org';
import type { GoalSummary } from '../../agents/overview';
import type { Goal, GoalNews } from '../../changes/goals/state';
import { isInReview } from '../../changes/pulls/state';
import { isClosed } from '../../changes/state';
import { unlessAborted } from '../../system/abort';
import { Disposables, type Disposable } from '../../system/disposable';
import { Emitter } from '../../system/emitter';
import type { Runs } from '../../teams/runs';
import type { PullRequests } from '../pulls/pull-requests';
import { BudgetQuestions } from './budget-questions';
import type { GoalWork } from './goal-work';
import { newsOf } from './news';
import type { GoalProgress } from './progress';
import type { GoalView } from './view';

const REVIEW_MS = 250;
/** How many of the latest goals views get, besides those that are at work or wait for the user. */
const RECENT = 10;

/**
 * Follows the goals in which something happens. It summarises them for views, and announces each one that stops
 * working.
 */
export class GoalWatch implements Disposable {
  /** The summaries are different now. */
  readonly onChange = new Emitter();
  readonly onNews = new Emitter<{ goal: Goal; news: GoalNews }>();
  readonly budgets: BudgetQuestions;
  private readonly shown = new Map<Goal, GoalSummary>();
  private readonly due = new Set<Goal>();
  private readonly dueAgents = new Set<number>();
  /** Those that a caller waits for, or has waited for. */
  private readonly awaited = new WeakSet<Goal>();
  /** The goals whose last turn a person has stopped. They are not announced, since that person already knows. */
  private readonly stopped = new WeakSet<Goal>();
  private readonly disposables = new Disposables();
  private timer: NodeJS.Timeout | undefined;
  private isOn = false;

  constructor(
    private readonly org: Org,
    private readonly runs: Runs,
    private readonly work: GoalWork,
    private readonly pulls: Pick<PullRequests, 'takeUp'>,
  ) {
    this.budgets = new BudgetQuestions(org, runs, work);
  }

  /** Oldest first. A command that only reads the stored state follows no goal, so it works these out for each call. */
  get summaries(): GoalSummary[] {
    const goals = this.isOn ? [...this.shown.keys()] : this.recentAndOpen();
    return goals.sort((a, b) => a.askedAt - b.askedAt).map((goal) => this.shown.get(goal) ?? this.summaryOf(goal));
  }

  start(): void {
    const { org, runs, disposables } = this;
    const { goals } = org.changes;
    this.isOn = true;
    disposables.add(
      org.onChange.on((key) => {
        this.dueAgents.add(key);
        this.reviewSoon();
      }),
    );
    disposables.add(goals.onChange.on(({ id }) => this.reviewSoon(goals.find(id))));
    disposables.add(org.changes.onChange.on(({ goal }) => this.reviewSoon(goals.find(goal))));
    disposables.add(
      org.services.gate.onChange.on(() => {
        for (const goal of this.shown.keys()) this.reviewSoon(goal);
      }),
    );
    disposables.add(runs.onChange.on((id) => this.reviewSoon(goals.ofRun(id))));
    disposables.add(
      org.onRecorded.on((event) => {
        if (event.kind !== 'turn_ended') return;
        const agent = org.state.agents.get(event.key);
        const goal = agent && goalOf(org, agent);
        if (goal) this.stopped[event.outcome.end === 'stopped' ? 'add' : 'delete'](goal);
      }),
    );
    for (const goal of this.recentAndOpen()) this.reviewSoon(goal);
  }

  /**
   * Resolves once the goal has finished or needs a person. With `isAttended`, it also waits for the answer about its
   * budget.
   */
  async awaitRest(goal: Goal, signal: AbortSignal, isAttended = false): Promise<void> {
    this.awaited.add(goal);
    do {
      while (this.isOn && this.org.isPaused && !signal.aborted) await this.org.nextChange(signal);
      await this.work.awaitRest(goal, signal);
      this.review(goal);
      if (isAttended) await unlessAborted(this.budgets.settled(goal), signal);
    } while (this.work.progressOf(goal).isAtWork || (this.isOn && this.org.isPaused && !signal.aborted));
  }

  dispose(): void {
    this.isOn = false;
    clearTimeout(this.timer);
    this.disposables.dispose();
    this.budgets.withdrawAll();
  }

  private recentAndOpen(): Goal[] {
    const { org } = this;
    const { goals } = org.changes;
    const found = new Set([
      ...goals.all.slice(-RECENT),
      ...goals.all.filter(({ pull }) => isInReview(pull)),
      ...org.changes.all.flatMap((change) => (isClosed(change) ? [] : (goals.find(change.goal) ?? []))),
      ...org.agents.flatMap((agent) => (agent.mailbox.length > 0 ? (goalOf(org, agent) ?? []) : [])),
    ]);
    return [...found].filter(({ requests, ea }) => requests.length > 0 && org.state.eaStates.has(ea));
  }

  private summaryOf(goal: Goal): GoalSummary {
    const progress = this.work.progressOf(goal);
    return progress.summaryOf(progress.view);
  }

  private reviewSoon(goal?: Goal): void {
    if (goal) this.due.add(goal);
    this.timer ??= setTimeout(() => this.reviewDue(), REVIEW_MS).unref();
  }

  private reviewDue(): void {
    const { org, due, dueAgents } = this;
    const agents = [...dueAgents].flatMap((key) => org.state.agents.get(key) ?? []);
    const goals = new Set([...due, ...agents.flatMap((agent) => goalOf(org, agent) ?? [])]);
    // An agent may have left its goal.
    for (const [goal, { members }] of this.shown)
      if (!org.state.eaStates.has(goal.ea) || members.some((key) => dueAgents.has(key))) goals.add(goal);
    this.timer = undefined;
    due.clear();
    dueAgents.clear();
    for (const goal of goals) this.review(goal);
  }

  private review(goal: Goal): void {
    const { org } = this;
    if (!this.isOn || goal.requests.length === 0) return;
    if (!org.state.eaStates.has(goal.ea)) {
      this.budgets.review(goal, false);
      if (this.shown.delete(goal)) this.onChange.emit();
      return;
    }
    // While all agents are paused, every goal seems to be at rest.
    if (org.isPaused) return this.reviewSoon(goal);
    const progress = this.work.progressOf(goal);
    const { view, isAtWork } = progress;
    // The end of a turn has an event, but not every end of other work does.
    if (isAtWork && !progress.members.some(({ busy }) => busy)) this.reviewSoon(goal);
    // A short-lived command does not pick up the goals that other processes have left.
    const isOurs =
      org.services.attended === true ||
      this.awaited.has(goal) ||
      progress.members.some(({ lastActive }) => lastActive > 0);
    if (isOurs && !isAtWork && this.pulls.takeUp(goal)) return this.review(goal);
    this.budgets.review(goal, isOurs && view.isOutOfBudget);
    if (isOurs && !isAtWork) this.announce(goal, view, progress);
    this.show(goal, progress.summaryOf(view));
  }

  private announce(goal: Goal, view: GoalView, progress: GoalProgress): void {
    const { changes, services } = this.org;
    const found = newsOf(goal, view, progress);
    if (!found || goal.news.some(({ id }) => id === found.id)) return;
    const isTold = (this.stopped.has(goal) && !view.isOutOfBudget) || (this.awaited.has(goal) && !services.attended);
    const news = { ...found, isTold };
    changes.goals.note({ kind: 'announced', id: goal.id, news });
    if (!isTold) this.onNews.emit({ goal, news });
  }

  private show(goal: Goal, current: GoalSummary): void {
    const latest = goal.news.at(-1);
    const summary = { ...current, news: latest?.status === current.status && !latest.isTold ? latest : undefined };
    if (isDeepStrictEqual(summary, this.shown.get(goal))) return;
    this.shown.delete(goal);
    this.shown.set(goal, summary);
    const over = [...this.shown].filter(
      ([, each]) => !['working', 'needs-you', 'ready', 'in-review'].includes(each.status),
    );
    for (const [old] of over.slice(0, -RECENT)) this.shown.delete(old);
    this.onChange.emit();
  }
}
