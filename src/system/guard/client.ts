import fs from 'node:fs/promises';
import type { Processes } from '../child';
import { spawnInTerminal } from '../terminal/spawn';
import { noteRunning } from './leftovers';
import { GuardLink } from './link';
import { newTag } from './tags';

/** Each start opens three connections, and macOS lets only 128 wait to be accepted. */
const STARTS_AT_ONCE = 32;

export interface GuardedProcesses extends Processes {
  /** Starts the guard now, so that it boots while the caller prepares its first program. */
  prepare(): void;
}

/**
 * Starts programs through a guard process that runs `guardScript`. The guard itself starts on first use. With `stateDir`,
 * `endLeftovers` can find them should this process be killed.
 */
export function createProcesses(guardScript: string, stateDir?: string): GuardedProcesses {
  const commonTag = newTag();
  let note: string | undefined;
  const links = new Set<GuardLink>();
  const lanes: Promise<unknown>[] = [];
  let starts = 0;
  let disposal: Promise<void> | undefined;

  function currentLink(): GuardLink {
    if (disposal) throw new Error('No program can be started: Cadre is shutting down.');
    for (const link of links) if (link.alive) return link;
    if (stateDir !== undefined) note ??= noteRunning(stateDir, commonTag);
    const link = new GuardLink(guardScript, commonTag);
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
    if (note !== undefined) await fs.rm(note, { force: true });
  }

  return {
    spawn: (launch) => start((link) => link.spawn(launch)),
    spawnInTerminal: (launch, size, onOutput) => start((link) => spawnInTerminal(link, launch, size, onOutput)),
    prepare: () => void start(() => Promise.resolve()).catch(() => undefined),
    dispose: () => (disposal ??= closeLinks()),
  };
}
