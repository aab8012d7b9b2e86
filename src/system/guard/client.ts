import type { Processes } from '../child';
import { spawnInTerminal } from '../terminal/spawn';
import { GuardLink } from './link';

/** Each start opens three connections, and macOS lets only 128 wait to be accepted. */
const STARTS_AT_ONCE = 32;

/** Starts programs through a guard process that runs `guardScript`. The guard itself starts on first use. */
export function createProcesses(guardScript: string): Processes {
  const links = new Set<GuardLink>();
  const lanes: Promise<unknown>[] = [];
  let starts = 0;
  let disposal: Promise<void> | undefined;

  function currentLink(): GuardLink {
    if (disposal) throw new Error('No program can be started: Cadre is shutting down.');
    for (const link of links) if (link.alive) return link;
    const link = new GuardLink(guardScript);
    links.add(link);
    void link.done.then(() => links.delete(link));
    return link;
  }

  function start<T>(begin: (link: GuardLink) => Promise<T>): Promise<T> {
    const lane = starts++ % STARTS_AT_ONCE;
    const started = Promise.resolve(lanes[lane]).then(() => begin(currentLink()));
    lanes[lane] = Promise.allSettled([started]).then(() => undefined);
    return started;
  }

  async function closeLinks(): Promise<void> {
    await Promise.all(lanes);
    await Promise.all([...links].map((link) => link.close()));
  }

  return {
    spawn: (launch) => start((link) => link.spawn(launch)),
    spawnInTerminal: (launch, size, onOutput) => start((link) => spawnInTerminal(link, launch, size, onOutput)),
    dispose: () => (disposal ??= closeLinks()),
  };
}
