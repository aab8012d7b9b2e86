import type { Disposable } from './disposable';

/** Hands out slots, first come first served. With no arguments it is a lock. */
export class Admission {
  private working = 0;
  private readonly waiting = new Set<(slot: Disposable) => void>();

  /** `lent`: how many of those at work only wait for others, and so do not count. */
  constructor(
    private readonly capacity: () => number = () => 1,
    private readonly lent: () => number = () => 0,
  ) {}

  /** How many slots are taken. */
  get used(): number {
    return this.working;
  }

  /** Whether `enter` would not have to wait. */
  get isFree(): boolean {
    return this.waiting.size === 0 && this.hasRoom(this.capacity());
  }

  /** Resolves to the slot, or to nothing if `signal` aborts first. */
  enter(signal?: AbortSignal): Promise<Disposable | undefined> {
    if (!signal?.aborted && this.isFree) return Promise.resolve(this.take());
    return new Promise((resolve) => {
      const settle = (slot?: Disposable): void => {
        this.waiting.delete(settle);
        signal?.removeEventListener('abort', giveUp);
        resolve(slot);
      };
      const giveUp = (): void => settle();
      if (signal?.aborted) {
        giveUp();
        return;
      }
      signal?.addEventListener('abort', giveUp);
      this.waiting.add(settle);
      this.admit();
    });
  }

  /** Holds a slot while `work` runs. Rejects if `signal` aborts before there is one. */
  async run<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const slot = await this.enter(signal);
    try {
      signal?.throwIfAborted();
      return await work();
    } finally {
      slot?.dispose();
    }
  }

  /** Call it also when the capacity may have grown. */
  admit(): void {
    if (this.waiting.size === 0) return;
    const capacity = this.capacity();
    for (const settle of this.waiting) {
      if (!this.hasRoom(capacity)) return;
      settle(this.take());
    }
  }

  private hasRoom(capacity: number): boolean {
    return this.working < capacity || this.working < capacity + this.lent();
  }

  private take(): Disposable {
    let isHeld = true;
    this.working++;
    return {
      dispose: () => {
        if (!isHeld) return;
        isHeld = false;
        this.working--;
        this.admit();
      },
    };
  }
}
