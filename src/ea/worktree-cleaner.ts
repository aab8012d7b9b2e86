import { isAtWork, isLive } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import { isClosed, type Change } from '../changes/state';
import { Admission } from '../system/admission';

/** Removes the worktrees that are no longer needed. */
export class WorktreeCleaner {
  private readonly sweeping = new Admission();
  private isSweepDue = false;
  /** On stored state that nobody hosts, nothing happens by itself. */
  private isOn = false;

  /** `isClaimed`: whether somebody may still work on a change without being asked to. */
  constructor(
    private readonly org: Org,
    private readonly isClaimed: (change: Change) => boolean,
  ) {
    org.onVacated.on(() => this.sweepSoon());
    org.changes.onChange.on((change) => isClosed(change) && change.hasWorktree && this.sweepSoon());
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

  /** Seals the work that its author has left, and removes the worktrees of closed changes, or with `all` of any. */
  sweep({ all = false } = {}): Promise<void> {
    return this.sweeping.run(async () => {
      this.isSweepDue = false;
      // Newest first, so that a child goes before the parent that it holds up.
      for (const change of this.org.changes.all.reverse())
        await this.tidy(change, all).catch((error: unknown) => this.org.services.onError(error));
    });
  }

  private async tidy(change: Change, all: boolean): Promise<void> {
    const { org } = this;
    const isOrphaned = (): boolean =>
      (change.status === 'working' || change.status === 'returned') && !this.isClaimed(change);
    const isSpare = (): boolean => change.hasWorktree && (all || (isClosed(change) && !this.isInUse(change)));
    if (!isOrphaned() && !isSpare()) return;
    const workspace = await org.changes.workspaceOf(change);
    await Promise.all(this.membersIn(change).map(({ session }) => session.ended));
    await workspace.turn.run(async () => {
      if (isOrphaned()) await workspace.abandon('Its author was ended before it had finished.');
      if (isSpare()) await workspace.refresh();
      if (isSpare()) await workspace.clear();
    });
  }

  private isInUse(change: Change): boolean {
    const { org } = this;
    const needsIt = ({ agent, busy, session, closed }: Member): boolean =>
      isLive(agent) && (isAtWork(org.state, agent) || (!closed && (busy || session.conversation !== undefined)));
    return (
      this.membersIn(change).some(needsIt) ||
      org.changes.all.some((other) => other.parent === change.id && !isClosed(other))
    );
  }

  private membersIn(change: Change): Member[] {
    const { org } = this;
    return org.agents.map((agent) => org.member(agent)).filter(({ workplace }) => workplace === change);
  }
}
