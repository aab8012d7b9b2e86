import { Deferred } from '../../system/deferred';
import type { UsersHooks } from '../commits/hook-files';
import { runHooks } from '../commits/hooks';
import { commitMessage, draftMessage } from '../commits/message';
import { finalCommit } from '../commits/signing';
import { blockedFor, isDueToLand, precondition, withholding } from '../conditions';
import type { GoalBranch } from '../goals/branch';
import { isOnBranch, missingFor, revisionOf } from '../goals/membership';
import type { Stack } from '../goals/state';
import { bridgeTo, hasHadFilesOf, readCommit } from '../history';
import { merge } from '../merge';
import { awaitsOpinion } from '../opinions/due';
import { hasWork, holdOf, isClosed, isNamed, type Change, type Rules } from '../state';
import type { Verdict } from '../verdict';
import type { Watcher } from '../verifier';
import { listed } from '../wording';
import type { ChangeWorkspace } from '../workspace';
import type { Top } from './speculation';

/** It leaves the queue, to enter again once an earlier change to its files has been repaired. */
export const YIELDS = blockedFor('It waits for an earlier change to the same files.');
/** A program that writes without end would otherwise hold the queue for ever. What it wrote since stays in its worktree. */
export const LATE_EDITS_BORNE = 3;

interface Terms {
  /** Its author can have another turn. */
  mayReturn: boolean;
  /** It had passed already, so a conflict now is no fault of its author's. */
  wasWaiting: boolean;
}

/** What a change's commit is made on. */
interface Floor {
  tip: string;
  /** The unlanded changes that `tip` has. */
  below: Change[];
  /** Its goal's branch as it stands, if the change is for that. */
  stack: Stack | undefined;
  signs: boolean;
}

/** A change as one commit. */
export interface Step {
  commit: string;
  /** What the commit was made from. */
  head: string;
  revision: string;
  /** The goal's changes that it lies on. */
  others: string[];
  /** It lies on all that it builds on. */
  isWhole: boolean;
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
export class ChangeJob {
  readonly change: Change;
  isDecided = false;
  /** It shares no verification. */
  isAlone = false;
  private readonly decision = new Deferred<Verdict>();
  /** The user has not approved it. */
  private readonly isByItself: boolean;
  /** The commit that was last found fit to be built. It was sealed just before it entered the queue. */
  private head: string;
  private lateEdits = 0;

  constructor(
    private readonly workspace: ChangeWorkspace,
    private readonly terms: Terms,
  ) {
    this.change = workspace.change;
    this.head = this.change.head;
    this.isByItself = this.change.approval === undefined;
  }

  get verdict(): Promise<Verdict> {
    return this.decision.promise;
  }

  get rules(): Rules {
    const { rules } = this.workspace;
    return this.change.parent === undefined ? rules : { ...rules, verify: [] };
  }

  get goalBranch(): GoalBranch | undefined {
    return isDueToLand(this.workspace) ? undefined : this.workspace.goalBranch;
  }

  /** The same for changes that go to the same branch once they have passed the same tests. */
  get batchKey(): string | undefined {
    const { change, rules } = this;
    const target = isDueToLand(this.workspace) ? change.ref : this.goalBranch?.ref;
    const isHeld = (holdOf(change) !== undefined && !isNamed(change)) || awaitsOpinion(this.workspace);
    return this.isAlone || isHeld || target === undefined ? undefined : JSON.stringify([target, rules]);
  }

  /** Whether waiting for another change could save a run of the tests. */
  expects({ status, parent, ref, goal }: Change): boolean {
    const { change } = this;
    const isForSameBranch = parent === undefined && ref === change.ref && (!this.goalBranch || goal === change.goal);
    return (
      this.isByItself &&
      this.rules.verify.length > 0 &&
      isForSameBranch &&
      (status === 'working' || status === 'queued')
    );
  }

  decide(verdict: Verdict): void {
    this.isDecided = true;
    this.decision.resolve(verdict);
  }

  /** Gives the verdict if it cannot go on, whatever it is merged with. */
  async prepare(usersTip: string, hooks: UsersHooks | undefined, watcher: Watcher): Promise<Verdict | undefined> {
    const { workspace, change } = this;
    if (change.status !== 'verifying') await workspace.setStatus('verifying');
    await workspace.takeAmendment();
    return (await this.refusal()) ?? (hooks && this.hooksVerdict(hooks, usersTip, watcher));
  }

  async build(floor: Floor): Promise<Step | Verdict> {
    const { workspace, change, goalBranch: branch } = this;
    const { shared } = workspace;
    const mayWait = this.isByItself && (branch ?? isDueToLand(workspace));
    if (mayWait && (await shared.repairs.mustWait(shared.repository.git, change))) return YIELDS;
    const { below, stack } = floor;
    const others = stack ? below.flatMap((other) => (other === change ? [] : other.id)) : [];
    if (branch && stack && isOnBranch(change, branch.goal)) {
      const joined = { branch: branch.target.branch, others };
      return { kind: 'pending', verified: stack.evidence !== undefined, reason: change.oldTests?.flag, joined };
    }
    const missing = stack ? await missingFor(change, below, shared) : [];
    // Without them it could fail, and its author would be sent to mend what is not broken.
    const awaited = missing.flatMap((work) => (work.isStacked ? work.id : []));
    if (awaited.length > 0)
      return {
        kind: 'pending',
        verified: false,
        reason: `It builds on ${listed(awaited)}, and is verified once that is ready.`,
      };
    const made = { head: change.head, revision: revisionOf(change), others, isWhole: missing.length === 0 };
    const commit = await this.commitOn(floor);
    return typeof commit === 'string' ? { ...made, commit } : { ...commit, others };
  }

  /** Its commit on top of a batch that has yet to pass. Nothing if the two conflict. */
  async preview({ commit: tip, below }: Top): Promise<string | undefined> {
    const commit = await this.commitOn({ tip, below, stack: undefined, signs: false });
    return typeof commit === 'string' ? commit : undefined;
  }

  /** Whether what was built is still all of its work. */
  async isCurrent(): Promise<boolean> {
    if (this.lateEdits >= LATE_EDITS_BORNE) return true;
    const { unresolved, failure } = await this.workspace.trySeal({ again: true });
    const isCurrent = !unresolved && failure === undefined && this.change.head === this.head;
    if (!isCurrent) this.lateEdits++;
    return isCurrent;
  }

  /** For a change that has passed: whether the branch may move to it, and its verdict unless that is to land. */
  async standing(
    verified: boolean,
    onGoal: { isWhole: boolean } | undefined,
  ): Promise<{ moves: boolean; verdict?: Verdict }> {
    const verdict = await withholding(this.workspace, verified);
    if (!onGoal) return { moves: !verdict, verdict };
    // The settings have changed meanwhile, and it is for the user's branch after all.
    if (verdict?.kind !== 'pending') return { moves: false };
    return { moves: onGoal.isWhole && holdOf(this.change) === undefined && !awaitsOpinion(this.workspace), verdict };
  }

  private get mayReturn(): boolean {
    return this.isByItself && this.terms.mayReturn;
  }

  private async refusal(): Promise<Verdict | undefined> {
    const { workspace, change } = this;
    const isAsSealed = change.head === this.head && this.lateEdits === 0;
    const verdict = isAsSealed ? undefined : await sealedVerdict(workspace, { again: true });
    this.head = change.head;
    return verdict ?? precondition(workspace, this.mayReturn);
  }

  private async hooksVerdict(hooks: UsersHooks, usersTip: string, watcher: Watcher): Promise<Verdict | undefined> {
    const { workspace, change } = this;
    const draft = draftMessage(change);
    const failure = await runHooks(workspace, hooks, usersTip, watcher);
    // What a hook has written is looked at as what its author wrote was.
    if (!failure) return change.head === this.head ? undefined : this.refusal();
    const verdict = { kind: 'failed', ...failure, baseFails: false } as const;
    if (failure.hook !== 'commit-msg' || failure.advice !== undefined) return verdict;
    if (change.commitMessage === undefined && !change.byCommand && this.mayReturn) return verdict;
    const reason = `It needs a commit message from you: cadre land ${change.id} --message TEXT. "${draft.split('\n', 1)[0] ?? ''}" was refused.\n${failure.evidence}`;
    return { kind: 'blocked', reason, lasts: () => Promise.resolve(draftMessage(change) === draft) };
  }

  private async commitOn({ tip, below, stack, signs }: Floor): Promise<string | (Verdict & { kind: 'conflict' })> {
    const { change } = this;
    const { repository, state } = this.workspace.shared;
    const { git } = repository;
    const [head, message] = [change.head, commitMessage(change)];
    const bridge = await bridgeTo(git, state, change, tip, below);
    // A single sealed commit on the tip can land as it is.
    if (bridge === tip && !signs && (await this.isAsItLands(head, tip, message))) return head;
    const { tree, conflicts: files } = await merge(git, bridge, head);
    if (files.length > 0) {
      const lostRace = (stack !== undefined && this.terms.wasWaiting) || (await this.hasRival(tip, files));
      return { kind: 'conflict', files, lostRace };
    }
    // The change's own commits stay behind: an earlier attempt may hold a secret, or commits that the user has dropped.
    return finalCommit(git, tree, tip, message, signs && change.parent === undefined);
  }

  private async isAsItLands(head: string, tip: string, message: string): Promise<boolean> {
    const commit = await readCommit(this.workspace.shared.repository.git, head);
    return String(commit.parents) === tip && commit.message.trim() === message.trim();
  }

  /** Whether another change has reached one of these files since this one last caught up. */
  private async hasRival(tip: string, files: string[]): Promise<boolean> {
    const input = [tip, `^${this.change.onto}`, '--', ...files.filter((file) => !file.includes('\n')), ''].join('\n');
    const args = ['--literal-pathspecs', 'rev-list', '-1', '--grep=^Cadre-Change: ', '--stdin'];
    return (await this.workspace.shared.repository.git.run(args, { input })).stdout.length > 0;
  }
}
