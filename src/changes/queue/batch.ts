import { setImmediate } from 'node:timers/promises';
import type { Move } from '../checkout';
import { checkOldTests } from '../checks/old-tests-run';
import { usersHooks } from '../commits/hook-files';
import { signsCommits } from '../commits/signing';
import { tipOf, type GoalBranch } from '../goals/branch';
import type { Stack } from '../goals/state';
import { GitError } from '../git';
import type { Shared } from '../shared';
import type { Rules } from '../state';
import { blockedBy, Obstacle, type Verdict } from '../verdict';
import type { Watcher } from '../verifier';
import type { BaseCheck, Built } from './base-check';
import { bisect } from './bisect';
import type { ChangeJob, Step } from './change-job';
import { moveBranch, obstacleVerdict, tipOfBranch } from './move';
import type { Speculation } from './speculation';

/** One change's commit, on top of those before it. */
interface Link extends Move, Step {
  job: ChangeJob;
}

/**
 * One try at changes that are for the same branch. They are put on top of each other, and only the last commit is verified
 * unless that fails. A change that this leaves undecided is tried again.
 */
export class Batch {
  private usersTip = '';
  /** The goal's branch and what it has so far, if the changes are for that. */
  private goal: { branch: GoalBranch; stack: Stack } | undefined;

  /** `onLeave`: that job is decided, or has no further part in this try. */
  constructor(
    private readonly shared: Omit<Shared, 'queue'>,
    private readonly base: BaseCheck,
    private readonly speculation: Speculation | undefined,
    private jobs: ChangeJob[],
    private readonly watcher: Watcher,
    private readonly onLeave: (job: ChangeJob) => void,
  ) {}

  async run(): Promise<void> {
    try {
      await this.prepare();
      const links = await this.build();
      if (links.length > 0) await this.verify(links);
    } catch (error) {
      const verdict = blockedBy(error);
      for (const job of this.jobs) this.leave(job, verdict);
    }
  }

  private get rules(): Rules {
    const { goal, jobs } = this;
    const changes = jobs.map(({ change }) => change);
    return goal?.branch.rulesFor([...goal.branch.changesIn(), ...changes]) ?? this.first.rules;
  }

  private get first(): ChangeJob {
    const [first] = this.jobs;
    if (!first) throw new Error('The batch is empty.');
    return first;
  }

  private leave(job: ChangeJob, verdict?: Verdict): void {
    this.jobs = this.jobs.filter((other) => other !== job);
    if (verdict) job.decide(verdict);
    this.onLeave(job);
  }

  /** All that is settled without the other changes: each one's own checks, and the user's hooks. */
  private async prepare(): Promise<void> {
    const { shared, watcher } = this;
    this.usersTip = await tipOfBranch(shared, this.first.change.ref);
    const wantsHooks = shared.services.settings.current.landing.hooks && this.first.change.parent === undefined;
    const hooks = wantsHooks ? await usersHooks(shared.repository) : undefined;
    for (const job of this.jobs) {
      watcher.signal.throwIfAborted();
      const verdict = await job.prepare(this.usersTip, hooks, watcher).catch(ownObstacle);
      // What it waits for may be a change ahead of it.
      if (verdict) this.leave(job, verdict.kind === 'blocked' && job !== this.first ? undefined : verdict);
    }
    // A hook's edit may have ended an approval, or have got a change held.
    for (const job of this.jobs.slice(1))
      if (job.batchKey === undefined || job.batchKey !== this.first.batchKey) this.leave(job);
  }

  private async build(): Promise<Link[]> {
    const { shared, watcher, usersTip } = this;
    const branch = this.jobs[0]?.goalBranch;
    const changes = this.jobs.map(({ change }) => change);
    this.goal = branch && { branch, stack: await branch.settle(usersTip, watcher, changes) };
    const present = this.goal?.branch.changesIn(this.goal.stack.commits) ?? [];
    const floor = this.goal ? tipOf(this.goal.stack) : usersTip;
    const signs = this.jobs.length > 0 && (await signsCommits(shared.repository.git));
    const links: Link[] = [];
    for (const job of this.jobs) {
      const [last, { ref }] = [links.at(-1), job.change];
      // On a base that is broken, each failure would cost a whole bisection.
      if (last && (!last.isWhole || this.base.hasFailed(floor, this.rules))) {
        this.leave(job);
        continue;
      }
      const tip = last?.commit ?? floor;
      const below = [...present, ...links.map((link) => link.job.change)];
      const built = await job.build({ tip, below, stack: this.goal?.stack, signs }).catch(ownObstacle);
      if (!('kind' in built) && (built.isWhole || !last)) links.push({ ...built, job, ref, tip });
      // What stands in its way may be a change that will not pass.
      else this.leave(job, last || !('kind' in built) ? undefined : built);
      // A conflict reserves its files, which the next change has to see.
      if (job.isDecided) await setImmediate();
    }
    return links;
  }

  private async verify(links: Link[]): Promise<void> {
    const { shared, watcher, rules, usersTip } = this;
    const commits = links.map(({ commit }) => commit);
    const jobs = links.map(({ job }) => job);
    const below = [
      ...(this.goal?.branch.changesIn(this.goal.stack.commits) ?? []),
      ...jobs.map(({ change }) => change),
    ];
    const first = this.speculation?.failureOf({ commit: commits.at(-1) ?? '', below, jobs, rules }, watcher);
    const { passed, failure } = await bisect(shared.verifier, commits, rules, watcher, first);
    const [good, [blamed, ...undecided]] = [links.slice(0, passed), links.slice(passed)];
    for (const { job } of undecided) this.leave(job);
    if (good.length > 0 && !(await this.accept(good, rules))) return;
    if (!blamed || !failure || !(await blamed.job.isCurrent())) return;
    const { job, ref, tip } = blamed;
    const verdict = await this.base.verdictOn(failure, { change: job.change, ref, tip, usersTip, rules }, watcher);
    this.leave(job, verdict?.kind === 'failed' ? { ...verdict, others: blamed.others } : verdict);
  }

  /** For commits whose last has passed. Says whether the branch has them now. */
  private async accept(links: Link[], rules: Rules): Promise<boolean> {
    const { shared, watcher, goal, usersTip } = this;
    const verified = rules.verify.length > 0;
    const altered = links.map(({ job, tip, commit }) => ({ change: job.change, tip, commit }));
    if (verified) await checkOldTests(shared, altered, rules, watcher);
    const areCurrent = verified ? await Promise.all(links.map(({ job }) => job.isCurrent())) : [];
    if (areCurrent.includes(false)) return false;
    const stands = await Promise.all(links.map(({ job, isWhole }) => job.standing(verified, goal && { isWhole })));
    const [only] = links.length === 1 ? links : [];
    if (only) {
      const built: Built = { change: only.job.change, ref: only.ref, tip: only.tip, usersTip, rules };
      // The base stays where it is, and may have failed only for a while.
      if (stands[0]?.verdict && this.base.hasFailed(only.tip, rules)) await this.base.failureUnder(built, watcher);
    }
    if (stands.some(({ moves }) => !moves)) {
      // A verdict says that a change has passed, so one that stays behind needs a run of its own.
      for (const [at, { job }] of links.entries()) if (!stands[at]?.moves) job.isAlone = true;
      const [verdict, passed] = [stands[0]?.verdict, only && (await shared.verifier.evidenceOf(only.commit, rules))];
      if (only) this.leave(only.job, verdict?.kind === 'pending' ? { ...verdict, passed } : verdict);
      return false;
    }
    if (!goal) return this.land(links, rules);
    const { branch, stack } = goal;
    const added = links.map(({ commit, job, revision }) => ({ commit, change: job.change.id, revision }));
    const evidence = await shared.verifier.evidenceOf(added.at(-1)?.commit ?? '', rules);
    await branch.adopt({ ...stack, commits: [...stack.commits, ...added], evidence });
    const all = branch.changesIn().map(({ id }) => id);
    for (const [at, { job }] of links.entries()) {
      const joined = { branch: branch.target.branch, others: all.filter((id) => id !== job.change.id) };
      const { verdict } = stands[at] ?? {};
      this.leave(job, verdict?.kind === 'pending' ? { ...verdict, joined } : verdict);
    }
    return true;
  }

  private async land(links: Link[], rules: Rules): Promise<boolean> {
    const { shared, usersTip: tip } = this;
    const move = { ref: this.first.change.ref, tip, commit: links.at(-1)?.commit ?? tip };
    const verified = rules.verify.length > 0;
    const intend = async (): Promise<unknown> => {
      const evidence = await shared.verifier.evidenceOf(move.commit, rules);
      for (const id of new Set(links.flatMap(({ job }) => job.change.goal ?? [])))
        if (evidence) shared.goals.note({ kind: 'verified', id, evidence });
      const together = links.length > 1 && { upTo: move.commit, isBatch: true };
      return Promise.all(
        links.map(({ job, commit, head }) =>
          shared.record({ kind: 'intended', id: job.change.id, move: { tip, commit, head, ...together } }),
        ),
      );
    };
    const verdict = await moveBranch(shared, move, { signal: this.watcher.signal, verified, intend });
    if (verdict?.kind === 'landed') for (const { job, commit } of links) this.leave(job, { ...verdict, commit });
    else if (verdict) await this.block(links, verdict);
    return verdict?.kind === 'landed';
  }

  /** The user's uncommitted work blocks only the changes that touch it. */
  private async block(links: Link[], verdict: Verdict): Promise<void> {
    const own: (Verdict | undefined)[] = [];
    for (const link of links.length > 1 ? links : []) own.push(await obstacleVerdict(this.shared, link));
    for (const [at, { job }] of links.entries()) this.leave(job, own.some(Boolean) ? own[at] : verdict);
  }
}

/** What goes wrong with one change blocks no other. */
function ownObstacle(error: unknown): Verdict {
  return blockedBy(error instanceof GitError ? new Obstacle(error.message) : error);
}
