import { setImmediate } from 'node:timers/promises';
import type { Member } from '../agents/member';
import { GitError, type Git } from '../changes/git';
import { takeSnapshot } from '../changes/snapshots';
import type { Change } from '../changes/state';
import type { SnapshotEntry } from '../chat/entry';
import { Refusal } from '../operations/refusal';
import { isInside } from '../system/paths';

/** A graph of thousands of quick commands would otherwise spend more time in git than in its work. */
const COMMAND_BURST = 20;
const COMMAND_PAUSE_MS = 1000;
/** A command that changed nothing counts as this many, since the snapshot before it still holds. */
const IDLE_COMMAND_WEIGHT = 10;

/** Keeps the files as each turn found and left them, with a line in the agent's chat. */
export class Snapshots {
  private readonly latest = new WeakMap<Member, SnapshotEntry & { n: number }>();
  private readonly warned = new WeakSet<Member>();
  private readonly underWay = new Map<string, Promise<string>>();
  private readonly next = new Map<string, Promise<string>>();
  private commandsPaidUntil = 0;

  /** Whether this turn gets snapshots. */
  admits({ org, session }: Member): boolean {
    if (!org.services.settings.current.landing.snapshots) return false;
    if (!session.knownBackend?.runsCommand) return true;
    if (this.commandsPaidUntil > Date.now() + (COMMAND_BURST - 1) * COMMAND_PAUSE_MS) return false;
    this.charge(1);
    return true;
  }

  /**
   * It shows only if the files have changed since the last. A failure is told once, and stops nothing.
   * Says whether the turn has changed a file.
   */
  async take(member: Member, moment: 'before' | 'after'): Promise<boolean> {
    try {
      const place = await placeOf(member);
      if (!place) return false;
      const { git, change } = place;
      const tree = (moment === 'before' && place.pristine) || (await this.capture(place));
      const last = this.latest.get(member);
      const earlier = last?.change === change?.id ? last?.tree : undefined;
      if (member.closed || (moment === 'before' && tree === earlier)) return false;
      if (tree === earlier && member.session.knownBackend?.runsCommand) this.charge(IDLE_COMMAND_WEIGHT - 1);
      if (tree === earlier) {
        if (last?.moment === 'before') this.retire(member, last.n);
        return false;
      }
      const files = moment === 'after' && earlier ? (await git.changedPaths(earlier, tree)).length : 0;
      this.add(member, { kind: 'snapshot', moment, tree, files, change: change?.id, onto: change?.onto });
      if (files > 0 && earlier && !change)
        member.org.onCheckoutEdited.emit({ agent: member.agent, from: earlier, to: tree });
      return files > 0;
    } catch (error) {
      // Nobody waits for it any more.
      if (member.closed) return false;
      if (!(error instanceof Refusal || error instanceof GitError)) member.org.services.onError(error);
      else if (!this.warned.has(member)) member.chat.notice('warning', `No snapshot was taken. ${error.message}`);
      this.warned.add(member);
      return false;
    }
  }

  add(member: Member, entry: SnapshotEntry): void {
    this.latest.set(member, { ...entry, n: member.chat.add({ ...entry, at: Date.now(), text: '' }) });
  }

  /** Hides the one before a turn that changed nothing. The next turn then gets its own. */
  private retire(member: Member, n: number): void {
    this.latest.delete(member);
    member.chat.transcript.set(n, { isIdle: true });
  }

  /** One at a time in each place. All who ask before the next one has begun share it. */
  private capture({ git, prefix }: Place): Promise<string> {
    const { underWay, next } = this;
    const waiting = next.get(git.cwd);
    if (waiting) return waiting;
    const tree: Promise<string> = Promise.allSettled([underWay.get(git.cwd), setImmediate()])
      .then(() => {
        next.delete(git.cwd);
        underWay.set(git.cwd, tree);
        return takeSnapshot(git, prefix);
      })
      .finally(() => underWay.delete(git.cwd));
    next.set(git.cwd, tree);
    return tree;
  }

  /** No command waits longer for its next snapshot than one that changed nothing weighs. */
  private charge(commands: number): void {
    const now = Date.now();
    const limit = now + (COMMAND_BURST + IDLE_COMMAND_WEIGHT) * COMMAND_PAUSE_MS;
    this.commandsPaidUntil = Math.min(limit, Math.max(this.commandsPaidUntil, now) + commands * COMMAND_PAUSE_MS);
  }
}

async function placeOf({ org, workplace: change, change: own, workdir }: Member): Promise<Place | undefined> {
  if (!change && !isInside(org.services.folder, workdir)) return undefined;
  const repository = await org.changes.repository();
  if (typeof repository === 'string') return undefined;
  if (!change) return { git: repository.aside, prefix: repository.prefix };
  const { worktree } = await org.changes.workspaceOf(change);
  const pristine =
    worktree.isPristine && change === own ? await repository.git.treeOf(await worktree.head()) : undefined;
  return { git: worktree.aside, prefix: '', change, pristine };
}

interface Place {
  git: Git;
  prefix: string;
  change?: Change;
  /** The tree of a worktree in which nobody has worked yet. */
  pristine?: string;
}
