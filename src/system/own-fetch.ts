// The build puts this `fetch` in the place of the global one, in Cadre's code and in every library that it bundles.
import type { Dispatcher } from 'undici';

/** Each bundle has a copy of this module, so what they share is kept on the global object. */
const ROUTE = Symbol.for('cadre.route');
const shared: typeof globalThis & { [ROUTE]?: () => Promise<Dispatcher> } = globalThis;

/** Gives each later request of Cadre's this dispatcher. Those of other code in the process are left alone. */
export function setRoute(dispatcher: () => Promise<Dispatcher>): void {
  shared[ROUTE] = dispatcher;
}

const ownFetch: typeof shared.fetch = async (input, init) =>
  shared.fetch(input, Object.assign({ dispatcher: await shared[ROUTE]?.() }, init));

/** Stands for `globalThis` in `globalThis.fetch`. */
export const ownGlobals = { fetch: ownFetch };
export { ownFetch as fetch };
