// Tells whether anything has touched a worktree's copy of an install. It goes by each file's ctime, which every write,
// rename and link renews, and which no program can set. Only on Linux is that quick enough to be worth asking.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { outputOf } from '../../system/output-of';
import type { Worktree } from '../worktree';
import type { Copier } from './folders';
import { placeIn, type Output } from './output';

/** The install's key, the time at which its copy was complete, and the inodes of the entries. */
const NOTE = 'cadre-install';
/** The kernel's clock for files advances in ticks of up to 10 ms. */
const TICK_MS = 12;
const TIMEOUT_MS = 60_000;

export function installOf(worktree: Worktree): string | undefined {
  return worktree.note(NOTE)?.[0];
}

export async function noteInstall(worktree: Worktree, key: string, output: Output): Promise<void> {
  // The time comes from the worktree's own disk, whose clock may be a server's.
  const clock = path.join(worktree.own, 'installed');
  await fs.promises.mkdir(worktree.own, { recursive: true });
  await fs.promises.writeFile(clock, '');
  const time = String((await fs.promises.stat(clock, { bigint: true })).ctimeNs);
  await worktree.writeNote(NOTE, [key, `${time.slice(0, -9)}.${time.slice(-9)}`, ...inodesOf(worktree, output)]);
  await sleep(TICK_MS);
}

export async function isUntouched(worktree: Worktree, output: Output, finder: Copier): Promise<boolean> {
  const [, time = '', ...inodes] = worktree.note(NOTE) ?? [];
  const hasFineClock = process.platform === 'linux' && !time.endsWith('0000');
  if (!hasFineClock || inodes.length === 0 || String(inodes) !== String(inodesOf(worktree, output))) return false;
  const args = [...output.entries.map((entry) => placeIn(worktree, entry)), '-newerct', `@${time}`, '-print', '-quit'];
  const { code, stdout } = await outputOf(
    finder,
    { command: 'find', args, cwd: '/', env: { PATH: process.env.PATH ?? '' } },
    TIMEOUT_MS,
  );
  return code === 0 && stdout === '';
}

/** A folder above an entry may have been swapped for another, which leaves the entry's own time as it was. */
function inodesOf(worktree: Worktree, { entries }: Output): string[] {
  return entries.map((entry) =>
    fs.existsSync(path.dirname(placeIn(worktree, entry)))
      ? String(fs.lstatSync(placeIn(worktree, entry), { bigint: true, throwIfNoEntry: false })?.ino)
      : 'none',
  );
}
