import { setTimeout as sleep } from 'node:timers/promises';
import type { Git } from './git';
import { isInQueue, type Change } from './state';

/** After this long, an author no longer holds others up. It may be waiting for a person, for example. */
const PATIENCE_MS = 900_000;
const POLL_MS = 200;

/**
 * Lines up the changes that compete for the same files. While an author repairs a conflict, later changes to those files
 * wait, so it cannot lose again and again, and each change is repaired once.
 */
export class Repairs {
  /** First come, first served. */
  private readonly line = new Map<Change, Set<string>>();

  /** `targetOf` names the branch that a change is merged into next. */
  constructor(private readonly targetOf: (change: Change) => string) {}

  /** Gives it a place, or adds files to the one that it has. */
  reserve(change: Change, files: string[]): void {
    this.line.set(change, new Set([...(this.line.get(change) ?? []), ...files]));
  }

  release(change: Change): void {
    this.line.delete(change);
  }

  /** Whether it has to wait for another change. If so, it has a place from now on. */
  async mustWait(git: Git, change: Change): Promise<boolean> {
    if (this.ahead(change).length === 0) return false;
    const own = await git.changedPaths(change.base, change.head);
    const contested = own.filter((file) => this.ahead(change).some((files) => files.has(file)));
    if (contested.length > 0) this.reserve(change, contested);
    return contested.length > 0;
  }

  async awaitTurn(change: Change, signal: AbortSignal): Promise<void> {
    const own = [...(this.line.get(change) ?? [])];
    while (this.ahead(change).some((files) => own.some((file) => files.has(file))))
      await sleep(POLL_MS, undefined, { signal });
  }

  /** The files of those that come before it for the same branch. */
  private ahead(change: Change): Set<string>[] {
    const found: Set<string>[] = [];
    for (const [other, files] of this.line) {
      if (other === change) break;
      const isBeingRepaired =
        (other.status === 'returned' || other.status === 'working') && Date.now() - other.at < PATIENCE_MS;
      if (!isBeingRepaired && !isInQueue(other)) this.line.delete(other);
      else if (this.targetOf(other) === this.targetOf(change)) found.push(files);
    }
    return found;
  }
}
