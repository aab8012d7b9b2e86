import fs from 'node:fs/promises';
import path from 'node:path';
import { unlessMissing } from '../../store/files';

/** The folders of a workspace folder's state, and of Cadre's home, by what a person would call them. */
const PLACES = {
  worktrees: ['worktrees'],
  installs: ['installs'],
  snapshots: ['objects'],
  chats: ['transcripts', 'agents'],
  runs: ['runs'],
  'kept files': ['kept'],
  journal: ['journal.jsonl', 'history'],
  "sandboxes' package caches": ['../../cache'],
};

/** What takes the space, the largest first. */
export async function usageOf(stateDir: string): Promise<{ what: string; bytes: number }[]> {
  const usage = Object.entries(PLACES).map(async ([what, places]) => ({
    what,
    bytes: await sizeOf(places.map((place) => path.join(stateDir, place))),
  }));
  return (await Promise.all(usage)).sort((a, b) => b.bytes - a.bytes);
}

/** Of these files and folders, with all under them. No link is followed. */
export async function sizeOf(places: string[]): Promise<number> {
  let bytes = 0;
  for (const place of places) {
    const stats = await unlessMissing(fs.lstat(place), undefined);
    const [listing] = await Promise.allSettled([stats?.isDirectory() ? fs.readdir(place) : []]);
    const inside = listing.status === 'fulfilled' ? listing.value.map((name) => path.join(place, name)) : [];
    bytes += (stats?.isFile() ? stats.size : 0) + (await sizeOf(inside));
  }
  return bytes;
}
