import { spawn } from './host';
import type { hostRepository } from './landing';
import type { Repository } from './repository';
import type { Step } from './workspace';

type Hosted = Awaited<ReturnType<typeof hostRepository>>;

/** Scripts an EA that answers `request` by starting these workers, each of which follows its steps. */
export function plan(repository: Repository, request: string, workers: Record<string, Step[]>, more = {}) {
  const names = Object.keys(workers);
  repository.script({
    [request]: names.map((name) => spawn(name, `Job of ${name}.`, more)),
    ...Object.fromEntries(names.map((name) => [`Job of ${name}.`, workers[name]])),
  });
}

/** Sends a request as `cadre ask` does, and gives the goal's id. */
export async function begin(cadre: Hosted, text: string, options = {}) {
  const { id, name, thread } = await cadre.call('open_goal', { text, ...options });
  await cadre.call('send_on_thread', { name, thread, text });
  return id;
}

/** As `begin`, but gives the result. */
export async function pursue(cadre: Hosted, text: string, options = {}) {
  return cadre.call('await_goal', { goal: await begin(cadre, text, options) });
}

export const filesOn = (repository: Repository, ref: string) => repository.lines('ls-tree', '-r', '--name-only', ref);

/** Fails where `a` and `b` are both there, unless `mended` is too. */
export const CLASH = 'if [ -e a ] && [ -e b ] && [ ! -e mended ]; then echo "a and b clash"; exit 3; fi; echo fine';

export const costs = (amount: number): Step => ({
  update: { sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount, currency: 'USD' } },
});
/** The tool call is where a turn is cut off, and the wait lets the cancellation arrive. */
export const overspends = (amount: number): Step[] => [costs(amount), { read: 'README.md' }, { waitFor: 'allowed' }];
