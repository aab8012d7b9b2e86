import { landingActivity } from '../../agents/describe';
import { limitsOf, spentGoalBudget } from '../../agents/goal-budget';
import { goalOf } from '../../agents/goal-of';
import { hasFault, readerOf } from '../../agents/hierarchy';
import type { Member } from '../../agents/member';
import type { Org } from '../../agents/org';
import type { GoalSummary } from '../../agents/overview';
import type { AgentRecord } from '../../agents/state';
import { belongsOnBranch, isOnBranch } from '../../changes/goals/membership';
import type { Goal } from '../../changes/goals/state';
import { awaitsChoice, isDisputed } from '../../changes/opinions/state';
import { isInReview, isPushed } from '../../changes/pulls/state';
import { branchName } from '../../changes/repository';
import { holdOf, isClosed, isInQueue, type Change } from '../../changes/state';
import { commandToAnswer, describeWish } from '../../permissions/describe';
import { NOBODY_TO_ASK } from '../../permissions/gate';
import { oneLine } from '../../system/excerpt';
import type { Runs } from '../../teams/runs';
import type { RunSummary } from '../../teams/view';
import { dueOf } from '../pulls/due';
import { pullProblems, pullViewOf } from '../pulls/view';
import type { GoalStatus, GoalView } from './view';
import { spentText } from './wording';

/** Where a goal stands this moment. */
export class GoalProgress {
  readonly changes: Change[];
  readonly members: Member[];
  readonly run: RunSummary | undefined;

  /** `isBusy`: Cadre is at work on its branch. */
  constructor(
    private readonly org: Org,
    private readonly runs: Pick<Runs, 'ofGoal' | 'has' | 'summary'>,
    private readonly goal: Goal,
    private readonly isBusy: boolean,
  ) {
    this.changes = org.changes.goals.changesOf(goal);
    this.members = org.liveAgents.filter((agent) => goalOf(org, agent) === goal).map((agent) => org.member(agent));
    this.run = goal.run !== undefined && runs.has(goal.run) ? runs.summary(goal.run) : undefined;
  }

  /** Whether it will go on by itself. */
  get isAtWork(): boolean {
    return (
      this.isBusy ||
      this.members.some(({ hasTurnToTake }) => hasTurnToTake) ||
      this.changes.some(isInQueue) ||
      this.runs.ofGoal(this.goal).some(({ endedAt }) => endedAt === undefined)
    );
  }

  /**
   * The message for a goal whose budget keeps work from going on. A goal that passes the limit with its last answer is
   * simply done.
   */
  get budgetStop(): string | undefined {
    const { org, goal, changes, members, run } = this;
    const spent = spentGoalBudget(goal, org.services.settings);
    if (!spent) return undefined;
    const mail = members.flatMap(({ agent }) => agent.mailbox.map((envelope) => envelope.mail));
    // Once the user has landed or discarded it, unread reports are of no use. Its thread's scheduled events still are.
    const isSettled =
      org.changes.goals.isOver(goal) &&
      (goal.stack !== undefined || changes.every(({ status }) => status !== 'landed'));
    const hasWork = isSettled
      ? mail.some(({ purpose }) => purpose === 'event')
      : mail.length > 0 || run?.phase === 'failed' || members.some(({ agent }) => agent.unsettled);
    return hasWork ? spent.message : undefined;
  }

  /** Whether all that was asked of it is done, with nothing failed, held or left over. */
  get isWhole(): boolean {
    return (
      this.faults.length === 0 &&
      (this.run?.phase ?? 'completed') === 'completed' &&
      this.goal.answer?.error === undefined
    );
  }

  get view(): GoalView {
    const { goal, changes, run, isAtWork } = this;
    const { id, title, ea, thread, target, stack, pull, askedAt, workedAt, earlierMs } = goal;
    const budgetStop = isAtWork ? undefined : this.budgetStop;
    const { maxRetries } = this.org.services.settings.current.landing;
    const hasPullProblems = !isAtWork && !this.org.changes.goals.isOver(goal);
    const faults = [...this.faults, ...(hasPullProblems ? [...pullProblems(goal, maxRetries), ...this.unpushed] : [])];
    // Cadre has not tested commits that a person has pushed to the pull request.
    const isAsPushed = pull?.head === pull?.pushed;
    const waits = this.requests;
    const onBranch = changes.filter((change) => isOnBranch(change, goal));
    const landed = changes.filter(({ status }) => status === 'landed');
    const isCurrent = stack?.commits.every(
      ({ change }) => change === undefined || [...onBranch, ...landed].some((each) => each.id === change),
    );
    return {
      ...{ id, title, ea, thread, run: goal.run, agent: this.chatAgent?.key, at: askedAt },
      status: this.statusOf(isAtWork, faults.length + waits.length > 0),
      success: faults.length === 0,
      branch: isInReview(pull) ? pull.route.branch : onBranch.length > 0 ? target?.branch : undefined,
      target: isPushed(pull) ? pull.route.base : target && branchName(target.ref),
      pullRequest: pull?.url,
      pull: pullViewOf(pull),
      lacksSignIn: (hasPullProblems && pull?.trouble?.lacksSignIn) || undefined,
      verified:
        onBranch.length > 0
          ? isCurrent === true && stack?.evidence !== undefined
          : isAsPushed && landed.length > 0 && landed.every(({ verified }) => verified),
      working: this.members.flatMap(({ busy, agent, phase, chat, change }) =>
        busy ? { name: agent.name, activity: phase === 'landing' ? landingActivity({ change }) : chat.activity } : [],
      ),
      problems: [...faults, ...waits],
      spend: goal.spend,
      costIsPartial: goal.spend.costUsd !== undefined && Object.values(goal.reportsCost).includes(false),
      limits: limitsOf(goal, this.org.services.settings),
      isOutOfBudget: budgetStop !== undefined,
      seconds: Math.round(
        (earlierMs + (isAtWork ? Date.now() : Math.max(workedAt, run?.endedAt ?? 0)) - askedAt) / 1000,
      ),
    };
  }

  /** The short summary that views get of every recent goal. */
  summaryOf(view: GoalView): GoalSummary {
    const { id, title, ea, thread, run, agent, status, branch, verified, problems, pullRequest, pull, lacksSignIn } =
      view;
    const members = this.members.map((member) => member.agent.key);
    const problem = problems[0] && oneLine(problems[0], 200);
    const facts = { id, title, ea, thread, run, agent, status, branch, verified, pullRequest, pull, lacksSignIn };
    return { ...facts, members, problem, spent: spentText(view) };
  }

  /**
   * Reports work that is not pushed, but only under a short-lived command. A window or `cadre serve` pushes it within a
   * moment.
   */
  private get unpushed(): string[] {
    const { org, goal } = this;
    const isLeft =
      !org.services.attended && isInReview(goal.pull) && !goal.pull.trouble && dueOf(org, goal, () => true) !== '';
    return isLeft ? [`Its pull request lacks its latest work. Run "cadre pr ${goal.id}" to push it.`] : [];
  }

  private get faults(): string[] {
    const { isAtWork } = this;
    const budgetStop = isAtWork ? undefined : this.budgetStop;
    return [
      ...(budgetStop === undefined ? [] : [budgetStop]),
      ...this.changes.flatMap((change) => this.faultOf(change, isAtWork) ?? []),
      ...(isAtWork ? [] : [...this.shortfalls, ...this.leftUndone, ...this.holds]),
    ];
  }

  private get chatAgent(): AgentRecord | undefined {
    const { org, goal } = this;
    const root = org.state.agents.get(org.state.eaStates.get(goal.ea)?.key ?? -1);
    if (goal.thread !== undefined) return root && readerOf(org.state, root, goal.thread || undefined);
    return goal.run === undefined ? org.state.agents.get(org.state.firstWorkers.get(goal.id) ?? -1) : undefined;
  }

  private statusOf(isAtWork: boolean, hasProblems: boolean): GoalStatus {
    const { goal, changes, run } = this;
    const has = (wanted: Change['status']): boolean => changes.some(({ status }) => status === wanted);
    if (isAtWork) return this.requests.length > 0 ? 'needs-you' : 'working';
    if (this.budgetStop !== undefined) return 'needs-you';
    const isOver = this.org.changes.goals.isOver(goal);
    if (isInReview(goal.pull)) return hasProblems ? 'needs-you' : 'in-review';
    if (isOver && (!has('landed') || (goal.pull?.ending ?? 'merged') !== 'merged')) return 'discarded';
    // The user has seen what there is to see, and has landed it.
    if (isOver && goal.stack) return 'landed';
    const hasNothing = changes.every(isClosed) && (goal.answer?.error !== undefined || this.wasRefused);
    const isPaused = this.members.some(({ agent }) => agent.hold !== undefined && !hasFault(agent));
    const hasFailure = changes.some((change) => change.status === 'failed' && !isDisputed(change));
    if (hasFailure || run?.phase === 'failed' || run?.phase === 'cancelled' || (hasNothing && !isPaused))
      return 'failed';
    if (hasProblems) return 'needs-you';
    return has('pending') ? 'ready' : isOver ? 'landed' : 'answered';
  }

  /** Why a change is not part of what is ready to land. */
  private faultOf(change: Change, isAtWork: boolean): string | undefined {
    const { id, status, reason = '' } = change;
    const why = reason.split('\n', 1)[0] ?? '';
    const hold = holdOf(change);
    if (isClosed(change) || isInQueue(change) || (isAtWork && awaitsChoice(change))) return undefined;
    if (status === 'working' || status === 'returned')
      return isAtWork ? undefined : `${id} is not finished. ${why}`.trim();
    if (status === 'failed' && !isDisputed(change)) return `${id} has failed. ${why}`;
    if (hold !== undefined) return `${id} is held. ${hold}`;
    if (status !== 'pending') return `${id} is ${status === 'blocked' ? 'blocked' : 'not finished'}. ${why}`.trim();
    const isMissing =
      belongsOnBranch(change, this.goal, this.org.services.settings.current.landing) && !isOnBranch(change, this.goal);
    return isMissing && !isAtWork ? `${id} has not been verified with the rest of the goal. ${why}`.trim() : undefined;
  }

  /** What has cut the goal short, other than a change. */
  private get shortfalls(): string[] {
    const { members, org, goal } = this;
    const blocker = members.some(({ agent }) => agent.mailbox.length > 0) ? org.services.blocker(goal.ea) : undefined;
    const blocked = members.filter(
      ({ agent, change }) => agent.attempt?.outcome === 'blocked' && (!change || isClosed(change)),
    );
    return [
      ...(blocker ? [blocker.message] : []),
      ...blocked.map(({ agent }) => `"${agent.name}" is blocked: ${oneLine(agent.attempt?.answer ?? '', 200)}`),
      ...(this.wasRefused
        ? ['Its requests were refused because there was nobody to ask, and no change came of it.']
        : []),
    ];
  }

  /** The work that its agents have handed on, to their own workers or to teams, and that has not come back. */
  private get leftUndone(): string[] {
    const { goal, runs } = this;
    const { goals } = this.org.changes;
    const teams = runs.ofGoal(goal).filter(({ id, endedAt = 0 }) => id !== goal.run && endedAt >= goal.askedAt);
    return [
      ...goals.unmergedOf(goal).map((change) => this.faultOf(change, false) ?? `${change.id} has not been merged.`),
      ...teams.flatMap(({ id, name, phase }) =>
        phase === 'failed' || phase === 'cancelled' || phase === 'interrupted'
          ? `The team "${name}" ${phase === 'failed' ? 'has failed' : `was ${phase}`} (cadre resume ${id}).`
          : [],
      ),
    ];
  }

  private get wasRefused(): boolean {
    const { denials, run, askedAt } = this.goal;
    const hasChange = this.changes.some(({ status, at }) => status !== 'empty' && at >= askedAt);
    return run === undefined && !hasChange && denials.some(({ reason }) => reason.startsWith(NOBODY_TO_ASK));
  }

  private get holds(): string[] {
    const held = this.members.flatMap(({ agent: { name, hold } }) =>
      hold ? `"${name}" cannot go on. ${oneLine(hold.message, 300)}` : [],
    );
    return this.run?.phase === 'interrupted' ? [...held, 'Its run was interrupted.'] : held;
  }

  private get requests(): string[] {
    return this.org.services.gate.requests.flatMap((request) => {
      const { action, id } = request;
      if (action.kind === 'budget')
        return action.goal === this.goal.id ? `It asks whether to go on (cadre approve ${id})` : [];
      if (action.kind === 'push')
        return action.goal === this.goal.id ? `It asks whether to push ${request.title} (cadre approve ${id})` : [];
      const asker = this.members.find(({ agent }) => agent.key === request.agent);
      return asker ? `"${asker.agent.name}" waits to ${describeWish(request)} (${commandToAnswer(request)})` : [];
    });
  }
}
