import { isAtWork, isLive } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import { clear } from '../changes/clearing';
import { isClosed, type Change } from '../changes/state';
import type { ChangeWorkspace } from '../changes/workspace';
import { Admission } from '../system/admission';
import { Disposables } from '../system/disposable';

/** How many worktrees are cleared together, which saves git commands. */
const AT_ONCE = 16;

/** Removes the worktrees and branches that are no longer needed. */
export class WorktreeCleaner {
  private readonly sweeping = new Admission();
  private isSweepDue = false;
  /** A command that only reads the stored state starts no work by itself. */
  private isOn = false;

  /** `isClaimed`: whether somebody may still work on a change without being asked to. */
  constructor(
    private readonly org: Org,
    private readonly isClaimed: (change: Change) => boolean,
  ) {
    org.onVacated.on(() => this.sweepSoon());
    org.changes.onChange.on((change) => isClosed(change) && !change.isCleared && this.sweepSoon());
  }

  start(): void {
    this.isOn = true;
    this.sweepSoon();
  }

  /** Sweeps a last time, once the agents are gone. */
  async finish(gone: Promise<unknown>): Promise<void> {
    const wasOn = this.isOn;
    this.isOn = false;
    await gone;
    if (wasOn) await this.sweep();
  }

  private sweepSoon(): void {
    if (!this.isOn || this.isSweepDue || this.org.changes.state.changes.size === 0) return;
    this.isSweepDue = true;
    this.org.changes.inBackground(() => this.sweep());
  }

  /** Seals the work that its author has left, and clears closed changes. With `all`, open ones lose their worktrees too. */
  sweep({ all = false } = {}): Promise<void> {
    return this.sweeping.run(async () => {
      this.isSweepDue = false;
      // Newest first, so that a child goes before the parent that it holds up.
      const changes = this.org.changes.active.reverse();
      for (let at = 0; at < changes.length; at += AT_ONCE) {
        const turns = new Disposables();
        await this.tidy(changes.slice(at, at + AT_ONCE), all, turns)
          .catch((error: unknown) => this.org.services.onError(error))
          .finally(() => turns.dispose());
      }
    });
  }

  /** No author can take a turn in a worktree that is about to be removed, until `turns` is disposed of. */
  private async tidy(changes: Change[], all: boolean, turns: Disposables): Promise<void> {
    const { org } = this;
    const spare: ChangeWorkspace[] = [];
    for (const change of changes) {
      const isOrphaned = (): boolean =>
        (change.status === 'working' || change.status === 'returned') &&
        !this.isClaimed(change) &&
        !org.runners.jobs.on(change.id);
      const isSpare = (): boolean =>
        isClosed(change) ? !change.isCleared && (all || !this.isInUse(change)) : all && change.hasWorktree;
      if (!isOrphaned() && !isSpare()) continue;
      const workspace = await org.changes.workspaceOf(change);
      await Promise.all(this.membersIn(change).map(({ session }) => session.ended));
      // To avoid a deadlock, this waits for one lock only while it holds no other.
      if (!workspace.turn.isFree) {
        await clear(spare.splice(0));
        turns.dispose();
      }
      const turn = await workspace.turn.enter();
      if (turn) turns.add(turn);
      try {
        if (isOrphaned()) await workspace.abandon('Its author was ended before it had finished.');
        if (isSpare()) await workspace.refresh();
        if (isSpare()) spare.push(workspace);
      } catch (error) {
        org.services.onError(error);
      }
    }
    await clear(spare);
  }

  private isInUse(change: Change): boolean {
    const { org } = this;
    const needsIt = ({ agent, busy, session, closed }: Member): boolean =>
      isLive(agent) && (isAtWork(org.state, agent) || (!closed && (busy || session.conversation !== undefined)));
    return (
      this.membersIn(change).some(needsIt) ||
      org.changes.active.some((other) => other.parent === change.id && !isClosed(other))
    );
  }

  private membersIn(change: Change): Member[] {
    return this.org.presentMembers.filter(({ workplace }) => workplace === change);
  }
}
