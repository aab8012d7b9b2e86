export interface Disposable {
  dispose(): void;
}

/** Owns resources, and disposes of them newest first. */
export class Disposables implements Disposable {
  private readonly owned: Disposable[] = [];

  add<T extends Disposable>(resource: T): T {
    this.owned.push(resource);
    return resource;
  }

  dispose(): void {
    for (const resource of this.owned.splice(0).reverse()) resource.dispose();
  }
}
