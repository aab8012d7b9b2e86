import { setTimeout as sleep } from 'node:timers/promises';
import { isClosed, type Change } from '../changes/state';
import { Admission } from '../system/admission';
import { isLive } from './hierarchy';
import type { Member } from './member';
import type { Org } from './org';
import { isAtWork } from './reports';

const LOOK_MS = 1500;
/** In a large repository, looking may take no more than a sixth of the time. */
const REST_FACTOR = 5;

/** Looks after the worktrees: warns of conflicts while agents work, and removes what is no longer needed. */
export class WorktreeCleaner {
  private readonly sweeping = new Admission();
  private isSweepDue = false;
  private isLooking = false;
  /** On stored state that nobody hosts, nothing happens by itself. */
  private isOn = false;

  constructor(private readonly org: Org) {}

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

  /** For each event about a change. */
  follow(change: Change): void {
    if (isClosed(change) && change.hasWorktree) this.sweepSoon();
    if (Date.now() - change.at < LOOK_MS) this.look();
  }

  /** Keeps looking for as long as some change is being worked on. */
  private look(): void {
    const { changes, services } = this.org;
    if (!this.isOn || this.isLooking || !services.attended) return;
    this.isLooking = true;
    changes.inBackground(async (signal) => {
      try {
        let [rest, isActive] = [LOOK_MS, true];
        while (isActive) {
          await sleep(rest, undefined, { signal, ref: false });
          const began = Date.now();
          const open = changes.all.filter(
            (change) => !isClosed(change) && change.status !== 'failed' && change.status !== 'stopped',
          );
          const ids = await changes.conflictDetector.round(
            await Promise.all(open.map((change) => changes.workspaceOf(change))),
          );
          for (const id of ids) changes.onChange.emit(changes.get(id));
          rest = Math.max(LOOK_MS, REST_FACTOR * (Date.now() - began));
          isActive = changes.all.some(
            ({ status, at }) => at >= began || (status === 'working' && this.isAnyoneAtWork()),
          );
        }
      } finally {
        this.isLooking = false;
      }
    });
  }

  sweepSoon(): void {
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
      (change.status === 'working' || change.status === 'returned') && !org.landings.isClaimed(change);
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

  private isAnyoneAtWork(): boolean {
    const { org } = this;
    return org.agents.some((agent) => org.member(agent).busy);
  }
}
