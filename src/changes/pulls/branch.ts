import { ForgeError } from '../../forges/forge';
import { changeIn, commitMessage, UNCOMMITTED_TRAILER } from '../commits/message';
import { finalCommit, signsCommits } from '../commits/signing';
import type { Git } from '../git';
import { GoalBranch } from '../goals/branch';
import { rulesOfAll } from '../goals/membership';
import type { Goal } from '../goals/state';
import { closeTrial } from '../goals/trial';
import { readCommit } from '../history';
import { describeFailure } from '../isolation/commands';
import { merge, replay } from '../merge';
import { moveBranch } from '../queue/move';
import type { Shared } from '../shared';
import type { Change } from '../state';
import type { Verdict } from '../verdict';
import type { Failure, Watcher } from '../verifier';
import { listed } from '../wording';
import { registry } from '../worktree';
import { fetchedRef } from './range';
import type { PullEvent, Repair, Route } from './state';

export type Merge = NonNullable<Repair['merge']>;

/**
 * The local branch of a pull request. It is the goal's branch as that was first pushed, and from then on the goal's target:
 * later work lands on it through the queue, and it follows what people push. So the remote's branch only ever grows.
 */
export class PullBranch {
  readonly ref: string;
  /** The target of a repair that merges: the commit that is to be merged in. */
  readonly mergeRef: string;
  private readonly git: Git;

  constructor(
    private readonly goal: Goal,
    private readonly route: Route,
    private readonly shared: Shared,
    private readonly signal: AbortSignal,
  ) {
    this.ref = `refs/heads/${route.branch}`;
    this.mergeRef = `${this.ref}-merge`;
    this.git = shared.repository.git;
  }

  /** If the user has deleted it, it is made again at `head`. */
  async tip(head: string): Promise<string> {
    const tip = await this.git.resolve(this.ref);
    if (tip === undefined) await this.git.text('update-ref', '-m', 'cadre', this.ref, head, '');
    return tip ?? head;
  }

  /** Makes it the goal's target, on which the changes that it has count as landed. */
  async adopt(head: string): Promise<void> {
    const { goal, shared, ref, route } = this;
    await this.tip(head);
    await this.inTurn(async (tip) => {
      if (goal.target?.ref !== ref)
        await Promise.all([
          shared.goals.record({ kind: 'configured', id: goal.id, options: { land: 'pr' } }),
          this.aim(route.from, ref),
        ]);
      await this.waiting.noticeLanded(tip);
    });
  }

  /** The commits of `tip` that the goal has not made, and that are behind none of `known`. Newest first, each in a line. */
  async foreignCommits(tip: string, known: string[]): Promise<string[]> {
    const { git, goal, shared } = this;
    const own = shared.goals.changesOf(goal).map(({ id }) => id);
    const options = ['-z', '--no-show-signature', '--ignore-missing', '--format=%h %s%n%B'];
    const lines: string[] = [];
    for (const record of await git.list('log', ...options, tip, ...known.map((each) => `^${each}`), '--')) {
      const [line = '', ...message] = record.split('\n');
      const [commit = ''] = line.split(' ', 1);
      if (message.includes(UNCOMMITTED_TRAILER))
        lines.push(`${commit} Your uncommitted work in ${listed(await git.changedPaths(`${commit}^`, commit))}`);
      else if (!own.includes(changeIn(record) ?? '') && !message.includes(this.trailer)) lines.push(line);
    }
    return lines;
  }

  /** Why a commit is not to be pushed. One that has passed already is not tested again. */
  async failureOf(commit: string): Promise<string | undefined> {
    const { goal, shared } = this;
    const rules = rulesOfAll(shared.goals.changesOf(goal), shared.services.settings.current.landing);
    let failure: Failure | undefined;
    await this.inTurn(async (_tip, turn) => (failure = await shared.verifier.failureOf(commit, rules, turn)));
    return failure && describeFailure(failure);
  }

  /**
   * Follows the remote's branch from `head` to `theirs`, which may also have been forced. If the work that is not
   * pushed yet conflicts with that, returns the merge that an agent has to make.
   */
  async takeIn(head: string, theirs: string): Promise<Merge | undefined> {
    const { git } = this;
    const ours = await this.tip(head);
    const since = (await git.isAncestor(head, theirs)) ? undefined : head;
    if ((await git.isAncestor(ours, head)) || (await git.isAncestor(ours, theirs))) await this.move(ours, theirs);
    else if (since !== undefined || !(await git.isAncestor(theirs, ours))) {
      const wanted = { ours, theirs, since };
      const { tree, conflicts } = await (since
        ? replay(git, { from: since, to: ours, onto: theirs })
        : merge(git, ours, theirs));
      if (conflicts.length > 0) return wanted;
      const commit = await this.commit(tree, wanted, `${await this.messageFor(wanted)}\n\n${this.trailer}\n`);
      if ((await this.failureOf(commit)) !== undefined) return wanted;
      await this.move(ours, commit);
    }
    // Cadre may have been killed just as its own push arrived.
    const isOwn = this.shared.state.landings.some(({ commit }) => commit === theirs);
    if (theirs !== head) await this.record({ step: isOwn ? 'pushed' : 'fetched', commit: theirs });
    return undefined;
  }

  /** Commits the merge that an agent has made, without its attempts. Says whether the branch was still where that began. */
  async takeMerge(change: Change, made: Merge): Promise<boolean> {
    const { git, shared } = this;
    const tip = await this.tip(made.ours);
    const isDone = changeIn((await readCommit(git, tip)).message) === change.id;
    if (!isDone && tip !== made.ours) return false;
    if (!isDone) {
      const { tree, conflicts } = await merge(git, made.theirs, change.head);
      if (conflicts.length > 0) return false;
      await this.move(tip, await this.commit(tree, made, commitMessage(change)));
    }
    if (made.since !== undefined) await this.record({ step: 'fetched', commit: made.theirs });
    if (change.status === 'pending') await shared.record({ kind: 'moved', id: change.id, verified: change.verified });
    return true;
  }

  /** For the commit that a merge ends in. After a rewrite that holds the work itself, so it keeps that work's words. */
  async messageFor({ ours, since }: Merge, source = `what was pushed to ${this.route.pushRemote}`): Promise<string> {
    if (since === undefined) return `Merge ${source} into ${this.route.branch}`;
    const messages = await this.git.text(
      'log',
      '--reverse',
      '--first-parent',
      '--no-show-signature',
      '--format=%B',
      `${since}..${ours}`,
      '--',
    );
    return messages.replace(/^Cadre-\w+:.*\n?/gm, '').trim();
  }

  /** Whether merging it would add nothing to the user's branch, or to the base as the user has last fetched that. */
  async isMergedHere(head: string): Promise<boolean> {
    const { git, route } = this;
    for (const ref of [route.from, `refs/remotes/${route.remote}/${route.base}`]) {
      const tip = ref.startsWith('refs/') ? await git.resolve(ref) : undefined;
      const merged = tip === undefined ? undefined : await merge(git, tip, head);
      if (tip && merged?.conflicts.length === 0 && merged.tree === (await git.treeOf(tip))) return true;
    }
    return false;
  }

  /** Gives the goal back to the user's branch. The local branch goes too if it has nothing but what was `merged`. */
  async release(merged: string[]): Promise<void> {
    const { git, goal, route, ref } = this;
    await this.waiting.retire();
    await closeTrial(this.waiting);
    await this.aim(ref, route.from);
    const isSpare = merged.includes((await git.resolve(ref)) ?? '');
    const branches = [`${route.branch}-merge`, ...(isSpare ? [route.branch] : [])];
    // `branch -D` refuses one that the user has checked out.
    await registry.run(() => git.run(['branch', '-q', '-D', ...branches], { accept: [1] }));
    for (const side of ['base', 'head'] as const) await git.text('update-ref', '-d', fetchedRef(goal, side));
  }

  /** Where the goal's verified work waits until it is pushed. */
  get waiting(): GoalBranch {
    const { goal, ref, route, shared } = this;
    return new GoalBranch(goal, { ref, branch: `${route.branch}-next` }, shared);
  }

  private get trailer(): string {
    return `Cadre-Goal: ${this.goal.id}`;
  }

  private record(event: PullEvent): Promise<void> {
    return this.shared.goals.record({ kind: 'pull', id: this.goal.id, event });
  }

  private async aim(from: string, ref: string): Promise<void> {
    const { goal, shared } = this;
    const changes = [...shared.state.changes.values()].filter(
      (change) => change.goal === goal.id && change.ref === from,
    );
    await Promise.all([
      shared.goals.record({ kind: 'aimed', id: goal.id, target: { ref, branch: this.waiting.target.branch } }),
      ...changes.map(({ id }) => shared.record({ kind: 'retargeted', id, ref })),
    ]);
  }

  private async commit(tree: string, made: Merge, message: string): Promise<string> {
    const parents = made.since === undefined ? [made.ours, made.theirs] : [made.theirs];
    return finalCommit(this.git, tree, parents, message, await signsCommits(this.git));
  }

  private async move(tip: string, commit: string): Promise<void> {
    const { shared, ref, signal } = this;
    if (tip === commit) return;
    await this.inTurn(async () => {
      const verdict = await moveBranch(
        shared,
        { ref, tip, commit },
        { signal, verified: false, intend: () => Promise.resolve() },
      );
      if (verdict?.kind === 'landed') return;
      const reason = verdict?.kind === 'blocked' ? verdict.reason : 'Somebody else has just moved it.';
      throw new ForgeError(`${this.route.branch} cannot move. ${reason}`, { retryAt: 0, needsUser: true });
    });
  }

  private async inTurn(work: (tip: string, turn: Watcher) => Promise<unknown>): Promise<void> {
    const obstacle = await this.waiting.inTurn({ signal: this.signal }, work);
    if (obstacle) throw obstacleIn(obstacle);
  }
}

/** For a verdict that keeps a pull request from going on until something changes here. */
export function obstacleIn(verdict: Verdict): ForgeError {
  if (verdict.kind === 'failed')
    return new ForgeError(`Nothing was pushed, since it fails \`verify\`. ${verdict.advice ?? verdict.evidence}`);
  return new ForgeError(`Nothing was pushed. ${('reason' in verdict && verdict.reason) || ''}`.trim());
}
