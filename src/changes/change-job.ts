import type { Move } from './checkout';
import { runHooks } from './commits/hooks';
import { commitMessage, draftMessage } from './commits/message';
import { finalCommit, signsCommits } from './commits/signing';
import { blockedFor, isDueToLand, precondition, withholding } from './conditions';
import { tipOf, type GoalBranch } from './goals/branch';
import { isOnBranch, missingFor, revisionOf } from './goals/membership';
import type { Stack } from './goals/state';
import { bridgeTo, hasHadFilesOf } from './history';
import { merge } from './merge';
import { awaitsOpinion } from './opinions/due';
import type { Job } from './queue';
import type { Display } from './script';
import { hasWork, holdOf, isClosed, type Change, type Rules } from './state';
import type { Verdict } from './verdict';
import type { Failure, Watcher } from './verifier';
import { listed } from './wording';
import type { ChangeWorkspace } from './workspace';

/** It leaves the queue, to enter again. So it does while an earlier change to its files is being repaired. */
export const YIELDS = blockedFor('It waits for an earlier change to the same files.');

interface Terms {
  /** Its author can have another turn. */
  mayReturn: boolean;
  /** It had passed already, so a conflict now is no fault of its author's. */
  wasWaiting: boolean;
}

/** Seals the change. If that settles it, gives the verdict. */
export async function sealedVerdict(
  workspace: ChangeWorkspace,
  options?: { again: boolean },
): Promise<Verdict | undefined> {
  const { change } = workspace;
  const before = { head: change.head, hadWork: hasWork(change) };
  const { unresolved, failure } = await workspace.trySeal(options);
  if (unresolved) return { kind: 'conflict', files: unresolved };
  if (failure !== undefined) return { kind: 'failed', evidence: failure, baseFails: false };
  if (hasWork(change)) return undefined;
  const wasMergedByHand = before.hadWork && change.head === before.head && change.head === change.base;
  if (wasMergedByHand) {
    const { shared } = workspace;
    const verified =
      change.verified && (await hasHadFilesOf(shared.repository.git, change.ref, change.onto, change.head));
    await shared.record({ kind: 'moved', id: change.id, verified });
  }
  const isOver = wasMergedByHand || (isClosed(change) && change.commit !== undefined);
  return isOver
    ? { kind: 'landed', commit: change.commit ?? change.head, verified: change.verified }
    : { kind: 'empty' };
}

/** One change's way through the queue: onto its goal's branch, onto the user's, or into its parent's worktree. */
export class ChangeJob implements Job {
  readonly ref: string;
  readonly rules: Rules;
  readonly signal: AbortSignal;
  readonly display?: Display;
  private readonly change: Change;
  /** The user has not approved it. */
  private readonly isByItself: boolean;
  private built: { head: string; revision: string; usersTip: string } | undefined;
  /** Its goal's branch, if it was built on that, as it stood. `isWhole`: that has all that it builds on. */
  private onGoal: { branch: GoalBranch; stack: Stack; others: Change[]; isWhole: boolean } | undefined;

  constructor(
    private readonly workspace: ChangeWorkspace,
    { signal, display }: Watcher,
    private readonly terms: Terms,
  ) {
    const { change, rules } = workspace;
    const branch = this.goalBranch;
    this.change = change;
    this.ref = change.ref;
    this.signal = signal;
    this.display = display;
    this.isByItself = change.approval === undefined;
    const verifiedBy = branch?.rulesFor([...branch.changesIn(), change]) ?? rules;
    this.rules = change.parent === undefined ? verifiedBy : { ...rules, verify: [] };
  }

  async build(usersTip: string): Promise<Omit<Move, 'ref'> | Verdict> {
    const { workspace, change, isByItself } = this;
    const { repository, repairs } = workspace.shared;
    this.onGoal = undefined;
    if (change.status !== 'verifying') await workspace.setStatus('verifying');
    await workspace.takeAmendment();
    const verdict = (await this.refusal()) ?? (await this.hooksVerdict(usersTip));
    if (verdict) return verdict;
    const branch = this.goalBranch;
    if (isByItself && (branch ?? isDueToLand(workspace)) && (await repairs.mustWait(repository.git, change)))
      return YIELDS;
    this.built = { head: change.head, revision: revisionOf(change), usersTip };
    return branch ? this.buildOnGoal(branch, usersTip) : this.buildOn(usersTip, []);
  }

  async isCurrent(): Promise<boolean> {
    return (await this.workspace.seal({ again: true })).head === this.built?.head;
  }

  async withhold(move: Move): Promise<Verdict | undefined> {
    const { workspace, change, onGoal, rules } = this;
    const verdict = await withholding(workspace, move, this, rules);
    if (!onGoal) return verdict;
    // The settings have changed meanwhile, and it is for the user's branch after all.
    if (verdict?.kind !== 'pending') return YIELDS;
    if (!onGoal.isWhole || holdOf(change) !== undefined || awaitsOpinion(workspace)) return verdict;
    const { branch, stack } = onGoal;
    const commits = [...stack.commits, { commit: move.commit, change: change.id, revision: this.built?.revision }];
    await branch.adopt({ ...stack, commits, evidence: await workspace.shared.verifier.evidenceOf(move.commit, rules) });
    return { ...verdict, joined: { branch: branch.target.branch, others: this.others } };
  }

  async intend({ tip, commit }: Move): Promise<void> {
    const { shared } = this.workspace;
    const { id, head, goal } = this.change;
    const evidence = this.rules.verify.length > 0 ? await shared.verifier.evidenceOf(commit, this.rules) : undefined;
    if (goal !== undefined && evidence) shared.goals.note({ kind: 'verified', id: goal, evidence });
    await shared.record({ kind: 'intended', id, move: { tip, commit, head: this.built?.head ?? head } });
  }

  onBaseChecked(tip: string, failure: Failure | undefined): void {
    if (tip === this.built?.usersTip) this.workspace.shared.onBaseChecked(this.change, tip, failure);
  }

  /** Adds to a verdict which of the goal's changes it did not get on with. */
  explain(verdict: Verdict): Verdict {
    return verdict.kind === 'conflict' || verdict.kind === 'failed' ? { ...verdict, others: this.others } : verdict;
  }

  private get others(): string[] {
    return this.onGoal?.others.flatMap((other) => (other === this.change ? [] : other.id)) ?? [];
  }

  private get goalBranch(): GoalBranch | undefined {
    return isDueToLand(this.workspace) ? undefined : this.workspace.goalBranch;
  }

  private get mayReturn(): boolean {
    return this.isByItself && this.terms.mayReturn;
  }

  private async refusal(): Promise<Verdict | undefined> {
    return (await sealedVerdict(this.workspace, { again: true })) ?? precondition(this.workspace, this.mayReturn);
  }

  private async hooksVerdict(usersTip: string): Promise<Verdict | undefined> {
    const { workspace, change } = this;
    if (change.parent !== undefined) return undefined;
    const [head, draft] = [change.head, draftMessage(change)];
    const failure = await runHooks(workspace, usersTip, this);
    // What a hook has written is looked at as what its author wrote was.
    if (!failure) return change.head === head ? undefined : this.refusal();
    const verdict = { kind: 'failed', ...failure, baseFails: false } as const;
    if (failure.hook !== 'commit-msg' || failure.advice !== undefined) return verdict;
    if (change.commitMessage === undefined && !change.byCommand && this.mayReturn) return verdict;
    const reason = `It needs a commit message from you: cadre land ${change.id} --message TEXT. "${draft.split('\n', 1)[0] ?? ''}" was refused.\n${failure.evidence}`;
    return { kind: 'blocked', reason, lasts: () => Promise.resolve(draftMessage(change) === draft) };
  }

  private async buildOnGoal(branch: GoalBranch, usersTip: string): Promise<Omit<Move, 'ref'> | Verdict> {
    const { change, workspace } = this;
    const stack = await branch.settle(usersTip, this, change);
    const others = branch.changesIn(stack.commits);
    const missing = await missingFor(change, others, workspace.shared);
    this.onGoal = { branch, stack, others, isWhole: missing.length === 0 };
    if (isOnBranch(change, branch.goal)) {
      const joined = { branch: branch.target.branch, others: this.others };
      return { kind: 'pending', verified: stack.evidence !== undefined, reason: change.oldTests?.flag, joined };
    }
    // Without them it could fail, and its author would be sent to mend what is not broken.
    const awaited = missing.flatMap((work) => (work.isStacked ? work.id : []));
    if (awaited.length === 0) return this.buildOn(tipOf(stack), others);
    return {
      kind: 'pending',
      verified: false,
      reason: `It builds on ${listed(awaited)}, and is verified once that is ready.`,
    };
  }

  /** `present` are the unlanded changes that `tip` has. */
  private async buildOn(tip: string, present: Change[]): Promise<Omit<Move, 'ref'> | Verdict> {
    const { change } = this;
    const { repository, state } = this.workspace.shared;
    const { git } = repository;
    const [head, message] = [this.built?.head ?? change.head, commitMessage(change)];
    const bridge = await bridgeTo(git, state, change, tip, present);
    if (bridge === tip && (await this.isAsItLands(head, tip, message))) return { tip, commit: head };
    const { tree, conflicts: files } = await merge(git, bridge, head);
    if (files.length > 0) {
      const lostRace = (this.onGoal !== undefined && this.terms.wasWaiting) || (await this.hasRival(tip, files));
      return { kind: 'conflict', files, lostRace };
    }
    // The change's own commits stay behind: an earlier attempt may hold a secret, or commits that the user has dropped.
    const made = change.parent === undefined ? finalCommit(git, tree, tip, message) : git.commit(tree, [tip], message);
    return { tip, commit: await made };
  }

  /** A single sealed commit on the tip can land as it is, unless it would have to be signed. */
  private async isAsItLands(head: string, tip: string, message: string): Promise<boolean> {
    const { git } = this.workspace.shared.repository;
    const shown = await git.text('rev-list', '-1', '--no-commit-header', '--format=%P%n%B', head);
    return shown.trim() === `${tip}\n${message}`.trim() && !(await signsCommits(git));
  }

  /** Whether another change has reached one of these files since this one last caught up. */
  private async hasRival(tip: string, files: string[]): Promise<boolean> {
    const input = [tip, `^${this.change.onto}`, '--', ...files.filter((file) => !file.includes('\n')), ''].join('\n');
    const args = ['--literal-pathspecs', 'rev-list', '-1', '--grep=^Cadre-Change: ', '--stdin'];
    return (await this.workspace.shared.repository.git.run(args, { input })).stdout.length > 0;
  }
}
