/** A stand-in for the plain object that `make` returns. `make` is called when something first reads a property. */
export function onFirstUse<T extends object>(make: () => T): T {
  const target = {};
  let isFilled = false;
  const filled = (): object => {
    if (!isFilled) Object.assign(target, make());
    isFilled = true;
    return target;
  };
  return new Proxy(target as T, {
    // Resolving a promise with it reads `then`, which does not count as a use.
    get: (_target, key): unknown => (key === 'then' ? undefined : Reflect.get(filled(), key)),
    has: (_target, key) => key in filled(),
    preventExtensions: () => Reflect.preventExtensions(filled()),
    ownKeys: () => Reflect.ownKeys(filled()),
    getOwnPropertyDescriptor: (_target, key) => Reflect.getOwnPropertyDescriptor(filled(), key),
  });
}
