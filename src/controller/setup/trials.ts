import type { Candidate } from '../../changes/set-up/detect';
import type { Client } from '../client';
import type { LandingLines } from './folder-file';
import type { Trial } from './landing-lines';

export type Tried = LandingLines & Trial;

/** Tries the candidates that a person has agreed to, until one passes and is saved. Gives each trial, with that one last. */
export async function tryInOrder(
  client: Client,
  candidates: Candidate[],
  watcher: { signal: AbortSignal; onStart(lines: LandingLines): void; onEnd?(tried: Tried): void },
): Promise<Tried[]> {
  const trials: Tried[] = [];
  for (const candidate of candidates) {
    const lines = { setup: candidate.setup.line, verify: candidate.verify.line };
    if (trials.some((trial) => !trial.passed && trial.inSetup && trial.setup === lines.setup)) continue;
    watcher.signal.throwIfAborted();
    watcher.onStart(lines);
    const tried = { ...lines, ...(await client.call('set_up_folder', lines, watcher.signal)) };
    trials.push(tried);
    watcher.onEnd?.(tried);
    if (tried.passed) break;
  }
  return trials;
}

export function shownAsOne({ setup, verify }: LandingLines): string {
  return setup === '' ? verify : `${setup}, then ${verify}`;
}
