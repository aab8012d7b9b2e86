import fs from 'node:fs/promises';
import path from 'node:path';
import type { Org } from '../../agents/org';
import { objectsIn } from '../../changes/repository';
import { unlessMissing } from '../../store/files';
import { deleteUnusedObjects } from './objects';
import { sizeOf } from './usage';

export const DAY_MS = 86_400_000;
/** Past this, the objects that no snapshot needs are deleted once they are a day old. */
const OBJECTS_BYTES = 100_000_000;
const PACKAGE_CACHE_MS = 30 * DAY_MS;

/** Deletes what Cadre can make again, and nothing of a person's work or history. */
export async function cleanCaches(org: Org): Promise<void> {
  const { stateDir } = org.services;
  if ((await sizeOf([objectsIn(stateDir)])) > OBJECTS_BYTES) await deleteUnusedObjects(org, Date.now() - DAY_MS);
  const caches = path.resolve(stateDir, '../../cache');
  for (const name of await unlessMissing(fs.readdir(caches), [])) {
    const folder = path.join(caches, name);
    if (Date.now() - (await fs.lstat(folder)).mtimeMs < PACKAGE_CACHE_MS) continue;
    await makeWritable(folder);
    await fs.rm(folder, { recursive: true, force: true });
  }
}

/** Go makes the folders of its modules read-only. */
async function makeWritable(folder: string): Promise<void> {
  await fs.chmod(folder, 0o700);
  for (const entry of await fs.readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await makeWritable(path.join(folder, entry.name));
}
