import type { Disposable } from './disposable';

export class Emitter<T = void> {
  /** Replaced and never changed, so that a listener may come or go during `emit`. */
  private listeners: readonly { listener: (value: T) => void }[] = [];

  get isHeard(): boolean {
    return this.listeners.length > 0;
  }

  on(listener: (value: T) => void): Disposable {
    const entry = { listener };
    this.listeners = [...this.listeners, entry];
    return { dispose: () => void (this.listeners = this.listeners.filter((other) => other !== entry)) };
  }

  emit(value: T): void {
    for (const { listener } of this.listeners) listener(value);
  }
}
