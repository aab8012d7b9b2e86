import { isDeepStrictEqual } from 'node:util';
import { advance } from '../advance';
import { DETACHED, obstacleTo, refOf } from '../checkout';
import { signsCommits } from '../commits/signing';
import { hasHadFilesOf } from '../history';
import { join, merge } from '../merge';
import { bisect } from '../queue/bisect';
import { branchName } from '../repository';
import type { Shared } from '../shared';
import { holdOf, isClosed, isInQueue, type Change, type Rules } from '../state';
import { Obstacle, type Verdict } from '../verdict';
import type { Watcher } from '../verifier';
import { listed } from '../wording';
import { registry } from '../worktree';
import { takeAmendments } from './amendments';
import { isOnBranch, missingFor, rulesOfAll } from './membership';
import { entriesOf, putOn } from './restack';
import type { Goal, Stack, Stacked, Target } from './state';
import { closeTrial } from './trial';

/** What work starts from, or catches up with: a commit, and the unlanded changes that it has. */
export interface Floor {
  commit: string;
  changes: Change[];
}

export function tipOf({ base, commits }: Stack): string {
  return commits.at(-1)?.commit ?? base;
}

/**
 * A goal's branch: a base, and one commit for each change that is ready. It is worked out from the changes again whenever
 * it is needed, and only ever moves to a tree that has passed. Whatever moves it runs in the queue's turn.
 */
export class GoalBranch {
  constructor(
    readonly goal: Goal,
    readonly target: Target,
    readonly shared: Shared,
  ) {}

  get ref(): string {
    return `refs/heads/${this.target.branch}`;
  }

  /** The commit that it stays on, if it does not follow the user's branch. Once a change has landed, it must. */
  get start(): string | undefined {
    const hasLanded = this.shared.goals.changesOf(this.goal).some(({ commit }) => commit !== undefined);
    return hasLanded ? undefined : this.goal.target?.start;
  }

  changesIn(commits: Stacked[] = this.goal.stack?.commits ?? []): Change[] {
    const changes = commits.flatMap(({ change = '' }) => this.shared.state.changes.get(change) ?? []);
    return changes.filter((change) => !isClosed(change) && change.goal === this.goal.id);
  }

  /** The head of each change that the user can see on the branch as that change is now. */
  async shownHeads(): Promise<Map<Change, string>> {
    const { goal, shared, ref } = this;
    const entries = goal.stack ? await entriesOf(shared.repository.git, ref, [goal.stack.base]) : [];
    const shown = this.changesIn(entries).filter((change) => isOnBranch(change, goal));
    return new Map(shown.map((change) => [change, change.head]));
  }

  rulesFor(changes: Change[]): Rules {
    return rulesOfAll(changes, this.shared.services.settings.current.landing);
  }

  /** Runs `work` in the queue's turn, with the tip of the user's branch. Returns any obstacle. */
  inTurn(watcher: Watcher, work: (tip: string, turn: Watcher) => Promise<unknown>): Promise<Verdict | undefined> {
    const { shared, goal, target } = this;
    return shared.queue.inTurn(
      target.ref,
      { ...watcher, changes: shared.goals.changesOf(goal).filter((change) => !isClosed(change)) },
      work,
    );
  }

  /** All that the goal has so far, with what the user has committed since if that merges cleanly. */
  async floor(usersTip: string): Promise<Floor> {
    const { git } = this.shared.repository;
    const changes = this.changesIn();
    const tip = changes.length > 0 ? await git.resolve(this.ref) : undefined;
    if (tip === undefined) return { commit: this.start ?? usersTip, changes: [] };
    const joined = this.start === undefined ? await join(git, tip, usersTip, 'Catch up with the goal') : undefined;
    return { commit: joined && 'commit' in joined ? joined.commit : tip, changes };
  }

  /**
   * Brings the branch up to date with the user's, without the changes that no longer fit, and without an earlier version
   * of those that are `offered`. Those that it drops still wait, and are offered again.
   */
  async settle(usersTip: string, watcher: Watcher, offered: Change[] = []): Promise<Stack> {
    const head = this.target.ref === DETACHED ? await refOf(this.shared.repository.git) : undefined;
    if (head === this.ref)
      throw await this.obstacle(
        DETACHED,
        "The work began on a detached HEAD, and the goal's own branch is checked out now.",
      );
    if ((head ?? DETACHED) === DETACHED) await this.noticeLanded(usersTip);
    await takeAmendments(this);
    const stack = await this.plan(this.start ?? usersTip, offered);
    const { verifier } = this.shared;
    const before = this.goal.stack;
    for (let last = stack.commits.at(-1); last; last = stack.commits.at(-1)) {
      const rules = this.rulesFor(this.changesIn(stack.commits));
      if (before?.evidence) await verifier.recall(tipOf(before), rules, before.evidence);
      // No commit of the user's is ever dropped, so only those after their last are in question.
      const kept = stack.commits.findLastIndex(({ change }) => change === undefined) + 1;
      const suspects = stack.commits.slice(Math.min(kept, stack.commits.length - 1)).map(({ commit }) => commit);
      const { passed, failure } = await bisect(verifier, suspects, rules, watcher);
      if (!failure && passed < suspects.length) continue;
      if (!failure) {
        stack.evidence = await verifier.evidenceOf(last.commit, rules);
        break;
      }
      if (failure.advice !== undefined)
        throw new Obstacle(`It cannot be verified. ${failure.advice} ${failure.evidence}`);
      // An offered change may be what fixes it. The branch then moves when they have passed together.
      const mayMend = offered.some((change) => !isOnBranch(change, this.goal));
      if (mayMend && (last.change === undefined || (await verifier.failureOf(stack.base, rules, watcher))))
        return stack;
      if (last.change === undefined)
        throw await this.obstacle(
          this.ref,
          `A commit of yours on ${this.target.branch} fails \`verify\`. ${failure.evidence}`,
        );
      const isOnlyMoved = stack.base !== before?.base && stack.commits.length === before?.commits.length;
      // The branch is left as it passed. No author is to blame, or could put this right.
      if (isOnlyMoved && (await verifier.failureOf(stack.base, rules, watcher)))
        throw await this.obstacle(
          this.target.ref,
          `${branchName(this.target.ref)} has moved on, and fails \`verify\` by itself. ${failure.evidence}`,
        );
      stack.commits.length = kept + passed;
    }
    await this.adopt(stack);
    return stack;
  }

  /** The commits that can stay, put on `base`. Nothing moves. */
  async plan(base: string, offered: Change[] = []): Promise<Stack> {
    const { goal, shared } = this;
    const { git } = shared.repository;
    const tip = await git.resolve(this.ref);
    const stack: Stack = { base, commits: [] };
    const signs = tip !== undefined && (await signsCommits(git));
    for (const entry of tip === undefined ? [] : await entriesOf(git, tip, [base, goal.stack?.base ?? base])) {
      const change = shared.state.changes.get(entry.change ?? '');
      const known = goal.stack?.commits.find((each) => change !== undefined && each.change === change.id);
      const isOurs = change !== undefined && (change.goal === goal.id || known !== undefined);
      if (isOurs && !(known && (await this.stays(change, stack, offered)))) continue;
      const put = await putOn(git, tipOf(stack), entry, signs);
      if ('conflicts' in put) {
        if (isOurs) continue;
        const which = `Your commit ${entry.commit.slice(0, 8)} on ${this.target.branch}`;
        throw await this.obstacle(
          this.ref,
          `${which} no longer applies, in ${listed(put.conflicts)}. Rebase it, or take it off that branch.`,
        );
      }
      if (put.isEmpty && isOurs && stack.commits.length === 0) await this.markLanded(change, false);
      else if (isOurs || !put.isEmpty)
        stack.commits.push({ ...(known && { change: known.change, revision: known.revision }), commit: put.commit });
    }
    return stack;
  }

  /** Moves the branch, which must have passed as `stack` has it. */
  async adopt(stack: Stack): Promise<void> {
    const { goal, shared, ref } = this;
    const { repository } = shared;
    const { git } = repository;
    const [tip, commit] = [await git.resolve(ref), tipOf(stack)];
    if (tip === undefined && stack.commits.length > 0) await git.text('update-ref', '-m', 'cadre', ref, commit, '');
    if (tip !== undefined && tip !== commit) {
      await this.keepUsersWork(tip, commit);
      const move = { ref, tip, commit };
      const obstacle = (): Promise<string | undefined> => obstacleTo(repository, move, shared.isUnsaved);
      const inWay = await obstacle();
      const reason = inWay ?? (await advance(repository, move))?.reason;
      if (reason !== undefined)
        throw new Obstacle(`${this.target.branch} cannot move. ${reason}`, async () => (await obstacle()) === inWay);
    }
    const isNew = goal.stack ? !isDeepStrictEqual(goal.stack, stack) : stack.commits.length > 0;
    if (isNew) await shared.goals.record({ kind: 'stacked', id: goal.id, stack });
  }

  /** Records the changes that the user has merged by hand. */
  async noticeLanded(usersTip: string): Promise<void> {
    const { goal, shared } = this;
    const { git } = shared.repository;
    const { stack } = goal;
    const changes = this.changesIn();
    if (!stack || changes.length === 0 || stack.base === usersTip) return;
    const whole = await merge(git, usersTip, tipOf(stack));
    const hasAll = whole.conflicts.length === 0 && whole.tree === (await git.treeOf(usersTip));
    // What the user's own merge has made of it was never tested.
    const verified =
      hasAll && stack.evidence !== undefined && (await hasHadFilesOf(git, usersTip, stack.base, tipOf(stack)));
    for (const { commit, change: id } of stack.commits) {
      const change = changes.find((each) => each.id === id);
      const isMerged = change !== undefined && (await git.isAncestor(commit, usersTip));
      if (change && (isMerged || hasAll)) await this.markLanded(change, verified, isMerged ? commit : undefined);
    }
  }

  /** Removes the branch once none of the goal's changes is open, unless the user has committed to it or has it checked out. */
  async retire(): Promise<void> {
    const { goal, shared } = this;
    const { git } = shared.repository;
    if (!goal.stack || !shared.goals.changesOf(goal).every(isClosed)) return;
    const [tip, usersTip = ''] = await Promise.all([git.resolve(this.ref), git.resolve(this.target.ref)]);
    if (tip === undefined) return;
    await closeTrial(this).catch((error: unknown) => shared.services.onError(error));
    const isCadres = tip === tipOf(goal.stack) && goal.stack.commits.every(({ change }) => change !== undefined);
    if (isCadres || (usersTip !== '' && (await git.isAncestor(tip, usersTip))))
      await registry.run(() => git.run(['branch', '-q', '-D', this.target.branch], { accept: [1] }));
  }

  /** Keeps a tip of the branch under a branch name of its own, and returns that name. */
  async keep(tip: string): Promise<string> {
    const ref = `${this.ref}-${tip.slice(0, 7)}`;
    await this.shared.repository.git.text('update-ref', ref, tip);
    return branchName(ref);
  }

  /** An earlier version of a change stays while its author is at work on the next. */
  private async stays(change: Change, below: Stack, offered: Change[]): Promise<boolean> {
    const isReworked = change.status === 'working' || change.status === 'returned' || isInQueue(change);
    const isWanted =
      isOnBranch(change, this.goal) || (isReworked && !offered.includes(change) && holdOf(change) === undefined);
    return (
      isWanted &&
      change.goal === this.goal.id &&
      (await missingFor(change, this.changesIn(below.commits), this.shared)).length === 0
    );
  }

  private async markLanded(change: Change, verified: boolean, commit?: string): Promise<void> {
    if (isOnBranch(change, this.goal) && (change.status === 'pending' || change.status === 'blocked'))
      await this.shared.record({ kind: 'moved', id: change.id, commit, verified });
  }

  /** The user may have amended a commit of Cadre's, which is about to be replaced. */
  private async keepUsersWork(tip: string, commit: string): Promise<void> {
    const { git } = this.shared.repository;
    const { stack } = this.goal;
    if ((stack && tip === tipOf(stack)) || (await git.isAncestor(tip, commit))) return;
    await this.keep(tip);
  }

  /** It lasts until that ref has moved. */
  private async obstacle(ref: string, reason: string): Promise<Obstacle> {
    const { git } = this.shared.repository;
    const then = await git.resolve(ref);
    return new Obstacle(reason, async () => (await git.resolve(ref)) === then);
  }
}

/** Nothing for a goal that has had no change yet. */
export function branchOfGoal(goal: Goal | undefined, shared: Shared): GoalBranch | undefined {
  return goal?.target && new GoalBranch(goal, goal.target, shared);
}
