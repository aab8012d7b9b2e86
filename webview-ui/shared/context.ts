import { createContext, use, type Context } from 'react';

/** A context that has no default, and the hook that reads it. */
export function requiredContext<T>(name: string): [Context<T | undefined>, () => T] {
  const context = createContext<T | undefined>(undefined);
  function useValue(): T {
    const value = use(context);
    if (value === undefined) throw new Error(`This part of the page has no ${name} around it.`);
    return value;
  }
  return [context, useValue];
}
