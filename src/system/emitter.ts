import type { Disposable } from './disposable';

export class Emitter<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  get isHeard(): boolean {
    return this.listeners.size > 0;
  }

  on(listener: (value: T) => void): Disposable {
    this.listeners.add(listener);
    return { dispose: () => this.listeners.delete(listener) };
  }

  emit(value: T): void {
    for (const listener of [...this.listeners]) listener(value);
  }
}
