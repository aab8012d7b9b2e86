import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { PRIVATE_DIR, PRIVATE_FILE } from '../store/layout';
import { codeOf } from '../system/errors';

// A folder belongs to whoever made the highest-numbered file in `owners/`, for as long as the socket named in that
// file answers. Taking over means creating the next number, which only one process can do; so nobody ever has to
// delete a stale lock, and no process id is trusted.

export interface Claim {
  /** 0 when the folder never had an owner. */
  generation: number;
  address?: string;
}

function ownersDir(stateDir: string): string {
  return path.join(stateDir, 'owners');
}

async function generations(stateDir: string): Promise<number[]> {
  await fs.mkdir(ownersDir(stateDir), PRIVATE_DIR);
  return (await fs.readdir(ownersDir(stateDir))).filter((name) => /^\d+$/.test(name)).map(Number);
}

export async function latestClaim(stateDir: string): Promise<Claim> {
  const generation = Math.max(0, ...(await generations(stateDir)));
  if (generation === 0) return { generation };
  try {
    return {
      generation,
      address: (await fs.readFile(path.join(ownersDir(stateDir), String(generation)), 'utf8')) || undefined,
    };
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return latestClaim(stateDir);
    throw error;
  }
}

/** Tries to take over from an owner that has died. `address` must already be listening. */
export async function succeed(stateDir: string, dead: Claim, address: string): Promise<boolean> {
  const mine = dead.generation + 1;
  const fileOf = (generation: number): string => path.join(ownersDir(stateDir), String(generation));
  const draft = path.join(ownersDir(stateDir), `draft-${randomUUID()}`);
  await fs.writeFile(draft, address, { mode: PRIVATE_FILE });
  try {
    await fs.link(draft, fileOf(mine));
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  } finally {
    await fs.rm(draft);
  }
  // A slow process may have recreated a number that a later owner had already cleared away.
  const all = await generations(stateDir);
  if (all.some((generation) => generation > mine)) return false;
  await Promise.all(all.filter((generation) => generation < mine).map((old) => fs.rm(fileOf(old), { force: true })));
  if (dead.address?.endsWith('.sock') && process.platform !== 'win32') await fs.rm(dead.address, { force: true });
  return true;
}
