import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from './errors';

/** About three seconds in all. */
const PAUSES_MS = [10, 50, 100, 200, 400, 800, 1600];

/** Windows refuses to move or delete what a virus scanner, an indexer or a program that is just ending has open. */
export function isBusy(error: unknown): boolean {
  const code = codeOf(error);
  return code === 'EBUSY' || (process.platform === 'win32' && (code === 'EPERM' || code === 'EACCES'));
}

/** For clearing up, which must not fail the work before it. */
export async function unlessBusy(work: Promise<unknown>): Promise<void> {
  await work.catch((error: unknown) => {
    if (!isBusy(error)) throw error;
  });
}

/** As `fs.rename`, but waits a little for what is busy. */
export async function rename(from: string, to: string): Promise<void> {
  for (const pause of PAUSES_MS) {
    try {
      await fs.rename(from, to);
      return;
    } catch (error) {
      if (!isBusy(error)) throw error;
    }
    await sleep(pause);
  }
  await fs.rename(from, to);
}
