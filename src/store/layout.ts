import { createHash } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';

export const PRIVATE_DIR = { recursive: true, mode: 0o700 };
export const PRIVATE_FILE = 0o600;

export function cadreHome(env: NodeJS.ProcessEnv): string {
  const chosen = env.CADRE_HOME?.replace(/^~(?=$|[\\/])/, os.homedir());
  return chosen ? path.resolve(chosen) : path.join(os.homedir(), '.cadre');
}

/** Where a workspace folder's state lives. `folder` has its symlinks resolved, so each folder has one place. */
export function stateDirOf(home: string, folder: string): string {
  const name = path
    .basename(folder)
    .replace(/[^\w.-]+/g, '_')
    .slice(0, 32);
  return path.join(home, 'folders', `${name}-${createHash('sha256').update(folder).digest('hex').slice(0, 12)}`);
}
