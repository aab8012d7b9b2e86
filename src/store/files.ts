import fs from 'node:fs/promises';
import path from 'node:path';
import { codeOf } from '../system/errors';
import { rename } from '../system/rename';
import { PRIVATE_FILE } from './layout';

export async function unlessMissing<T>(reading: Promise<T>, otherwise: T): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return otherwise;
    throw error;
  }
}

export function readIfPresent(file: string): Promise<Buffer> {
  return unlessMissing(fs.readFile(file), Buffer.alloc(0));
}

/** Whenever the process or the machine stops, the file is either as it was or whole. */
export async function replaceFile(file: string, bytes: Buffer): Promise<void> {
  const draft = path.join(path.dirname(file), `draft${path.extname(file)}`);
  try {
    await fs.writeFile(draft, bytes, { mode: PRIVATE_FILE, flush: true });
    await rename(draft, file);
  } finally {
    await fs.rm(draft, { force: true });
  }
  await syncFolder(path.dirname(file));
}

/** A new name survives a power cut only once its folder is synced. Windows cannot open a folder. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await fs.open(folder, 'r');
  await handle.sync().finally(() => handle.close());
}
