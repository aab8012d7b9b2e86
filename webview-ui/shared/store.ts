/** A value that lives outside React, in the shape that `useSyncExternalStore` takes. */
export class Store<T> {
  private readonly listeners = new Set<() => void>();

  constructor(private value: T) {}

  readonly get = (): T => this.value;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  update(change: (value: T) => T): void {
    this.value = change(this.value);
    for (const listener of this.listeners) listener();
  }
}
