import type { Disposable } from '../system/disposable';

/** The one queue for turns, first come first served. A parent that waits for its children holds no slot. */
export class Admission {
  private working = 0;
  private readonly waiting = new Set<(slot: Disposable) => void>();

  /** `lent`: how many of those at work only wait for others, and so do not count. */
  constructor(
    private readonly capacity: () => number,
    private readonly lent: () => number,
  ) {}

  /** Resolves to the slot, or to nothing if `signal` aborts first. */
  enter(signal: AbortSignal): Promise<Disposable | undefined> {
    return new Promise((resolve) => {
      const settle = (slot?: Disposable): void => {
        this.waiting.delete(settle);
        signal.removeEventListener('abort', giveUp);
        resolve(slot);
      };
      const giveUp = (): void => settle();
      if (signal.aborted) {
        giveUp();
        return;
      }
      signal.addEventListener('abort', giveUp);
      this.waiting.add(settle);
      this.admit();
    });
  }

  /** Call it also when the capacity may have grown. */
  admit(): void {
    if (this.waiting.size === 0) return;
    const capacity = this.capacity();
    for (const settle of this.waiting) {
      if (this.working >= capacity && this.working >= capacity + this.lent()) return;
      this.working++;
      settle({
        dispose: () => {
          this.working--;
          this.admit();
        },
      });
    }
  }
}
