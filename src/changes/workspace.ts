import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { StoreError } from '../store/journal';
import { Admission } from '../system/admission';
import type { Environment } from '../system/child';
import { messageOf } from '../system/errors';
import { DETACHED } from './checkout';
import { findingsOn } from './checks/findings';
import { draftMessage } from './commits/message';
import { changedBy, SUBMODULE_MODE } from './diff';
import type { LandingEvent } from './events';
import { takeAmendments } from './goals/amendments';
import { branchOfGoal, type Floor, type GoalBranch } from './goals/branch';
import { belongsOnBranch, missingFor } from './goals/membership';
import { baseOf, bridgeTo } from './history';
import { runCommands, setUpRefusal } from './isolation/commands';
import { environmentFor } from './isolation/environment';
import { keepUncommitted, keptFilesIn } from './kept-files';
import { worktreesIn } from './owner';
import { catchUp, mergingIn, seal, unmergedIn, type Sealed } from './seal';
import type { Shared } from './shared';
import { stackedWork } from './starting-point';
import { branchOf, hasWork, isClosed, restingStatus, rulesOf, type Change, type Rules } from './state';
import type { Watcher } from './verifier';
import { Worktree } from './worktree';

/** A worktree's note of the `setup` line that has yet to run there, because its turns were on runners. */
const NOT_INSTALLED = 'cadre-not-installed';

/** A change's work as it stands this moment, in objects that only the git that has looked can read. */
export interface Look {
  base: string;
  tree: string;
  parents: string[];
}

/** Where one change is worked on: its branch and its worktree. */
export class ChangeWorkspace {
  readonly worktree: Worktree;
  /** Held for an author's turn, and by whatever must happen between turns. */
  readonly turn = new Admission(
    () => 1,
    () => Number(this.isLent),
  );
  private isLent = false;
  /** Held while the branch moves, which it may within a turn. */
  private readonly sealing = new Admission();
  private variables: Promise<Environment> | undefined;
  /** The commit message that it had when this process last looked into it. */
  private inspected: string | undefined;

  constructor(
    readonly change: Change,
    readonly shared: Shared,
  ) {
    this.worktree = new Worktree(shared.repository, path.join(worktreesIn(shared.services.stateDir), change.id));
  }

  get rules(): Rules {
    return rulesOf(this.change, this.shared.services.settings.current.landing);
  }

  /** Nothing unless that is where it goes once it has passed. */
  get goalBranch(): GoalBranch | undefined {
    const { change, shared } = this;
    const goal = shared.goals.find(change.goal);
    return belongsOnBranch(change, goal, shared.services.settings.current.landing)
      ? branchOfGoal(goal, shared)
      : undefined;
  }

  private get ref(): string {
    return `refs/heads/${branchOf(this.change)}`;
  }

  /** For all that runs in its worktree. It is worked out again for each turn. */
  environment(): Promise<Environment> {
    const { worktree, shared, change } = this;
    const runner = shared.confiner.runnerFor(worktree, this.rules);
    return (this.variables ??= environmentFor(worktree, this.rules, shared.services, runner).then((env) => ({
      ...env,
      PORT: String(change.port),
    })));
  }

  /** An author that waits in its turn for work that merges back here must let that in, or they would wait for each other. */
  lendTurn(isLent: boolean): void {
    this.isLent = isLent;
    this.turn.admit();
  }

  setStatus(status: Change['status'], more: Partial<LandingEvent & { kind: 'status' }> = {}): Promise<void> {
    return this.shared.record({ kind: 'status', id: this.change.id, status, ...more });
  }

  /**
   * Makes it ready for a turn, and gives the files that catching up has left in conflict. Refuses if the set-up fails.
   * `afresh`: the author cannot fix its work, only do it again. `isRemote`: the turn is a runner's, so nothing is installed here.
   */
  async prepare(
    watcher: Watcher,
    { afresh = false, isRemote = false }: { afresh?: boolean; isRemote?: boolean },
  ): Promise<string[]> {
    const { change, worktree } = this;
    const isBehind = isClosed(change) || change.feedback !== undefined;
    this.variables = undefined;
    worktree.isPristine = false;
    await (worktree.exists ? worktree.attach() : this.checkOut(watcher.signal));
    if (change.status !== 'working') await this.setStatus('working');
    if (!isRemote && (!worktree.isSetUp || worktree.note(NOT_INSTALLED)?.length)) await this.setUp(watcher);
    if (!worktree.isSetUp) {
      await worktree.writeNote(NOT_INSTALLED, [this.rules.setup].filter(Boolean));
      await worktree.markSetUp(watcher.signal, '');
    }
    await this.takeAmendment();
    worktree.isPristine &&= !isBehind;
    return isBehind ? this.catchUp(afresh) : [];
  }

  /**
   * Seals the change, which means committing the work so far to its branch. `again` says that it was sealed a moment
   * ago, so only new work can change its base.
   */
  seal({ again = false } = {}): Promise<Sealed> {
    return this.sealing.run(async () => {
      const { change, worktree, shared } = this;
      const { git } = shared.repository;
      const sealed: Sealed = worktree.isSetUp
        ? await seal(worktree, branchOf(change), draftMessage(change), { isLikelyClean: change.status !== 'working' })
        : { head: (await git.resolve(this.ref)) ?? change.head };
      const { head } = sealed;
      if (again && head === change.head) return sealed;
      // No branch has a commit that is new, and changes that began together then ask git the same question.
      const base = (await this.keepsBase(head))
        ? change.base
        : await baseOf(git, shared.state, change, sealed.parents ?? [head]);
      const message = draftMessage(change);
      // What an earlier process sealed is looked at again, since it may have had other checks or other secrets.
      if (head !== change.head || base !== change.base || (this.inspected !== message && head !== base)) {
        const found = { head, base, ...(await findingsOn(this, base, head)) };
        if (!isDeepStrictEqual({ ...change, ...found }, change))
          await shared.record({ kind: 'sealed', id: change.id, ...found });
        this.inspected = message;
      }
      return sealed;
    });
  }

  /** As `seal`, but what goes wrong is a `failure`, in words, so that the change can still be fixed or discarded. */
  async trySeal(options?: { again: boolean }): Promise<{ unresolved?: string[]; failure?: string }> {
    try {
      return await this.seal(options);
    } catch (error) {
      if (error instanceof StoreError) throw error;
      return { failure: `It cannot be committed: ${messageOf(error)}` };
    }
  }

  /**
   * Replaces its files with those of `tree`, in a commit on `head`, and returns that commit. Returns nothing if the
   * change has moved on from `head`.
   */
  async amend(head: string, tree: string, message: string): Promise<string | undefined> {
    const { change, worktree, shared } = this;
    const { git } = shared.repository;
    if (tree === (await git.treeOf(head))) return head;
    if ((await this.seal({ again: true })).head !== head) return undefined;
    const commit = await git.commit(tree, [head], message);
    await this.sealing.run<unknown>(() =>
      worktree.isSetUp
        ? catchUp(worktree, branchOf(change), commit, false)
        : git.text('update-ref', this.ref, commit, head),
    );
    await this.seal();
    return commit;
  }

  /** Takes in what the user has amended in its commit on the goal's branch. */
  async takeAmendment(): Promise<void> {
    const { goalBranch } = this;
    if (goalBranch) await takeAmendments(goalBranch, this.change);
  }

  /** Keeps what its author wrote and git does not commit. Call it after a seal. */
  async keepUncommitted(): Promise<void> {
    const { change, worktree, shared } = this;
    if (!worktree.isSetUp) return;
    const text = await keepUncommitted(
      worktree,
      change.start,
      path.join(keptFilesIn(shared.services.stateDir), change.id),
    );
    if (text !== undefined && text !== change.kept) await shared.record({ kind: 'kept', id: change.id, text });
  }

  /** Seals what was changed outside a turn. Work that came after the landing is up for review. */
  async refresh(): Promise<void> {
    const { change } = this;
    const { failure: reason } = await this.trySeal();
    if (!isClosed(change) || change.status === 'discarded') return;
    if (reason !== undefined && this.worktree.isSetUp) await this.setStatus('stopped', { reason });
    else if (hasWork(change)) await this.setStatus('pending', { verified: false });
  }

  /** For work that its author will not offer. */
  async abandon(reason: string, { isCutOff = false } = {}): Promise<void> {
    const { change } = this;
    const { failure } = await this.trySeal();
    if (failure !== undefined || hasWork(change))
      await this.setStatus('stopped', { reason: failure ?? reason, isCutOff });
    else await this.setStatus(restingStatus(change));
  }

  /** Whatever state it is in. Files that git cannot commit stay in a folder beside the worktrees. */
  async discard(reason?: string): Promise<void> {
    if ((await this.trySeal()).failure !== undefined) await this.worktree.putAside();
    await this.setStatus('discarded', { reason });
  }

  async look(git = this.shared.repository.aside): Promise<Look> {
    const { change, worktree, shared } = this;
    if (!worktree.isSetUp) return { base: change.base, tree: await git.treeOf(change.head), parents: [change.head] };
    const [tree, head] = await Promise.all([
      worktree.tree({ into: git, isLikelyClean: change.status !== 'working' }),
      worktree.head(),
    ]);
    const parents = [head, ...mergingIn(worktree)];
    const isAsSealed = parents.length === 1 && head === change.head;
    return { base: isAsSealed ? change.base : await baseOf(git, shared.state, change, parents), tree, parents };
  }

  /** For a sealed change. Gives nothing if it must stay. `isBranchSpare`: all of its branch is somewhere else. */
  async removeWorktree(): Promise<{ isBranchSpare: boolean } | undefined> {
    const { change, worktree, shared } = this;
    const { git } = shared.repository;
    if (worktree.isSetUp && (await this.hasOwnSubmodule())) return undefined;
    if (worktree.isSetUp && mergingIn(worktree).length > 0) await this.keepMerge();
    await (worktree.exists ? this.keepUncommitted() : worktree.putAside());
    await shared.verifier.installs.release(worktree);
    await worktree.remove();
    const [head, tip] = await Promise.all([git.resolve(this.ref), git.resolve(change.ref)]);
    const isSafe = async (commit: string): Promise<boolean> =>
      commit === change.start ||
      (change.ref !== DETACHED &&
        ((change.status === 'landed' && commit === change.onto) ||
          (tip !== undefined && (await git.isAncestor(commit, tip)))));
    return { isBranchSpare: head !== undefined && isClosed(change) && (await isSafe(head)) };
  }

  /** Whether nothing has happened that could give it another base. */
  private async keepsBase(head: string): Promise<boolean> {
    const { change, shared } = this;
    return (
      head === change.head &&
      (head === change.base || change.base === (await shared.repository.git.resolve(change.ref)))
    );
  }

  /** A merge with conflicts left is never sealed, so what its author has resolved gets a branch of its own. */
  private async keepMerge(): Promise<void> {
    const { change, worktree } = this;
    const kept = await worktree.git.commit(await worktree.tree(), [change.head], `Unfinished merge of ${change.id}`);
    await worktree.git.text('update-ref', `${this.ref}-${kept.slice(0, 7)}`, kept);
  }

  /** A submodule's commits live in the worktree, and on no branch. */
  private async hasOwnSubmodule(): Promise<boolean> {
    if (!fs.existsSync(path.join(this.worktree.root, '.gitmodules'))) return false;
    const changed = await changedBy(this.worktree.git, 'diff-tree', this.change.start, 'HEAD');
    return changed.some((file) => file.new?.mode === SUBMODULE_MODE);
  }

  private async checkOut(signal: AbortSignal): Promise<void> {
    const { change, shared } = this;
    const { git } = shared.repository;
    await shared.record({ kind: 'worktree', id: change.id, present: true });
    const isNew = (await git.resolve(this.ref)) === undefined;
    const tip = isNew && isClosed(change) ? await git.resolve(change.ref) : undefined;
    if (tip !== undefined) await shared.record({ kind: 'caught_up', id: change.id, onto: tip });
    const from = isNew ? (tip ?? change.head) : undefined;
    await this.worktree.create(branchOf(change), this.rules.copy, signal, { forAgent: true, from });
  }

  private async setUp(watcher: Watcher): Promise<void> {
    const { worktree, rules } = this;
    const { services, verifier, confiner } = this.shared;
    // First, since it may add a Python environment, which is not the author's work.
    const place = {
      ...watcher,
      services,
      installs: verifier.installs,
      env: await this.environment(),
      isSetUpOnly: true,
    } as const;
    let recipe = rules.setup === '' ? '' : undefined;
    const run = () =>
      runCommands(worktree, rules, {
        ...place,
        onReuse: (key) => (recipe = key),
        runner: confiner.runnerFor(worktree, rules, watcher.signal),
      });
    const failure =
      rules.setup === '' ? undefined : await verifier.orOutside({ ...rules, verify: [] }, watcher.signal, run);
    if (failure) throw setUpRefusal(failure);
    // Work that has come from a runner must not be taken for something that the set-up has left.
    await (worktree.isSetUp ? worktree.writeNote(NOT_INSTALLED, []) : worktree.markSetUp(watcher.signal, recipe));
  }

  private async catchUp(afresh: boolean): Promise<string[]> {
    const { change, worktree, shared } = this;
    const { unresolved, failure } = await this.trySeal();
    // What cannot be committed is for the author to fix first.
    if (failure !== undefined) return [];
    const tip = await shared.repository.git.resolve(change.ref);
    if (unresolved || tip === undefined) return unresolved ?? [];
    const floor = await this.floor(tip);
    if (!floor) return [];
    const onto = await bridgeTo(worktree.git, shared.state, change, floor.commit, floor.changes);
    const isAfresh = afresh && (await missingFor(change, floor.changes, shared)).every(({ isStacked }) => isStacked);
    await this.sealing.run(() => catchUp(worktree, branchOf(change), onto, isAfresh));
    await shared.record({ kind: 'caught_up', id: change.id, onto, after: stackedWork(floor) });
    return unmergedIn(worktree.git);
  }

  /** The commit that it catches up with, or nothing if that would take away work that it builds on. */
  private async floor(usersTip: string): Promise<Floor | undefined> {
    const { change, shared, goalBranch } = this;
    if (!goalBranch) return { commit: usersTip, changes: [] };
    if (!goalBranch.goal.stack?.commits.some((each) => each.change === change.id)) return goalBranch.floor(usersTip);
    // The goal's branch has an earlier version of it, which must not pass for the work of others.
    const isAlone = (await missingFor(change, [], shared)).every(({ isStacked }) => !isStacked);
    return isAlone ? { commit: goalBranch.start ?? usersTip, changes: [] } : undefined;
  }
}
