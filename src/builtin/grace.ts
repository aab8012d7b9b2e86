import { settlesWithin, unlessAborted } from '../system/abort';

const GRACE_MS = 3000;

/** Waits for a plugin's work. After a cancel, the plugin gets a moment to finish, and Cadre then stops waiting. */
export async function withGrace<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  const boxed = work.then((value) => ({ value }));
  const done = await unlessAborted(boxed, signal);
  if (done) return done.value;
  return (await settlesWithin(work, GRACE_MS)) ? work : undefined;
}
